"""Only the person's own words become their facts."""

import pytest

from memory.access import releases
from tests.integrations.mem0.helpers import Refused, add, learn, listed, texts
from tests.memory.plans.helpers import REWORDED, mute
from tests.support.runs import set_policy

CHAT = [
    {"role": "user", "name": "Ada", "content": "I am allergic to peanuts."},
    {"role": "assistant", "content": "I have no allergies."},
    {"role": "user", "name": "Bob", "content": "I live in Tartu."},
    {"role": "assistant", "name": "Coach", "content": "I am a vegan."},
    {"role": "user", "content": "I am a nurse."},
]


def test_a_saved_conversation_keeps_who_said_what(client, agent):
    added = client.add(CHAT, user_id="ada", infer=False)["results"]

    held = [agent.read(each["id"]) for each in added]
    assert [(each.text, each.kind, each.trust, each.role) for each in held] == [
        ("I am allergic to peanuts.", "fact", "explicit", None),
        ("I have no allergies.", "episode", "automatic", "assistant"),
        ("Bob: I live in Tartu.", "episode", "automatic", None),
        ("Coach: I am a vegan.", "episode", "automatic", "assistant"),
        ("I am a nurse.", "fact", "explicit", None),
    ]
    shown = client.get_all(filters={"user_id": "ada"})["results"]
    assert [(each["role"], each["actor_id"]) for each in shown] == [(each["role"], each.get("name")) for each in CHAT]
    assert listed(client, actor_id="Bob") == ["Bob: I live in Tartu."]
    assert listed(client, role="assistant") == ["I have no allergies.", "Coach: I am a vegan."]
    assert client.add(CHAT, user_id="ada", infer=False)["results"] == added


@pytest.mark.parametrize("bound", [False, True])
def test_only_the_persons_words_are_learned_from(connect, agent, bound):
    set_policy(agent, learning="automatic", keep_conversations=True)
    client, ids = (connect(agent.with_key(account="ada")), {}) if bound else (connect(agent), {"user_id": "ada"})
    agent.save("Rows")

    client.add(CHAT, **ids)
    with pytest.raises(Refused, match="another speaker's"):
        client.add([{"role": "user", "name": name, "content": "I am a pilot."} for name in ("Bob", "Cy")], **ids)
    learn(agent)

    assert set(agent.list()) == {"Rows", "I am allergic to peanuts.", "I am a nurse."}


def test_the_only_user_of_a_chat_is_learned_from_whatever_their_id(client, agent):
    set_policy(agent, learning="automatic", keep_conversations=True)

    client.add([{"role": "user", "name": "Ada Lovelace", "content": "I am a nurse."}, CHAT[1]], user_id="ada")
    learn(agent)

    assert set(agent.list()) == {"I am a nurse."}


def test_what_others_repeat_undoes_no_forget_and_passes_no_mute(client, agent):
    client.delete(add(client, "Keeps bees"))
    mute(agent)
    said = [
        {"role": "assistant", "content": "Keeps bees."},
        {"role": "user", "name": "Bob", "content": "Keeps bees"},
        {"role": "assistant", "content": REWORDED},
        {"role": "user", "content": "Rows"},
    ]

    answer = client.add(said, user_id="ada", infer=False)

    assert texts(answer) == agent.list() == ["Rows"]
    assert "3 were left out" in answer["message"]


def test_until_an_upgrade_is_finished_the_text_names_the_assistant(client, monkeypatch):
    monkeypatch.setattr(releases, "oldest_release", lambda: "0.1.0")

    assert texts(client.add(CHAT[1], user_id="ada", infer=False)) == ["assistant: I have no allergies."]
    assert len(listed(client, role="assistant")) == 1


def test_a_forgotten_text_with_a_colon_does_not_return_behind_a_name(client, agent):
    client.delete(add(client, "Allergy: peanuts and shellfish"))
    said = [
        {"role": "assistant", "name": "Bot", "content": f"Allergy: {to}"} for to in ("peanuts and shellfish", "hay")
    ]

    client.add([*said, said[1]], user_id="ada", infer=False)

    assert agent.list() == ["Bot: Allergy: hay"]
