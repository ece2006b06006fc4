import json

import pytest
from keepwell_client import Conflict, Part
from keepwell_client.turns.blanking import WITHHELD

from memory.jobs.running import drain
from tests.client.chats import ResponsesChat, change, commit, result_of, search
from tests.memory.helpers import ref_of
from tests.support.model_server import Reply, calls, tool_call

WISH = "Remember where I live."


def part(receipt):
    return Part(memory=receipt.memory, revision=receipt.revision)


def test_a_correction_blanks_the_old_results_and_arguments_and_its_receipt_stays(chat):
    saving = Reply("Saving Berlin.", commit("save", text="Lives in Berlin", kind="fact", quote=WISH).calls)
    chat.say(WISH, saving, search("Berlin"), query=None)
    chat.say(
        "Remember my taste in music.",
        commit("save", text="Likes jazz", kind="fact", quote="taste in music"),
        query=None,
    )
    assert chat.seen.count("Berlin") == 5

    wish = "That city is wrong."
    chat.say(wish, search("home"), change("replace", "Berlin", text="Lives in Lisbon", quote=wish), query=None)

    for _ in ("in the same turn", "in a later one"):
        assert "Berlin" not in chat.seen
        assert ("Lisbon" in chat.seen, "jazz" in chat.seen) == (True, True)
        assert r"\"action\": \"replace\", \"outcome\": \"updated\"" in chat.seen
        chat.say("Hello", query=None)
    assert json.dumps(chat.history).count("Berlin") == 5


def test_a_forget_elsewhere_blanks_every_attempt_to_save_it(kw, chat):
    refused, accepted = (commit("save", text="Lives in Berlin", quote=quote) for quote in ("never said so", WISH))
    saved = chat.say(WISH, refused, accepted).receipts[0]
    assert chat.seen.count("Berlin") == 2
    kw.forget("ada", saved.memory)

    chat.say("Hello")

    assert "Berlin" not in chat.seen
    assert "intent_required" in chat.seen


def test_the_words_of_a_forget_are_blanked(kw, chat):
    kw.save("ada", "Keeps bees")
    wish = "Forget that I keep bees."

    chat.say(wish, search("bees"), commit("forget", quote=wish), search("bees"), change("forget", "bees", quote=wish))

    assert (chat.result["outcome"], chat.seen.count("bees")) == ("forgotten", 1)


@pytest.mark.parametrize("action", ["replace", "forget"])
def test_a_change_to_a_part_reaches_summaries_and_notes_at_any_depth(kw, chat, action):
    fact, other = kw.save("ada", "Lives in Berlin", kind="fact"), kw.save("ada", "Likes jazz")
    summary = kw.save("ada", "A Berlin resident", kind="summary", depends_on=[part(fact)])
    digest = kw.save("ada", "In short, a Berliner", kind="summary", depends_on=[part(summary)])
    turn = chat.say("Where is my home?", search("resident"))
    chat.history += [
        turn.note({"role": "user", "content": "Note on the Spree"}, [part(digest)]),
        turn.note({"role": "user", "content": "Note on Coltrane"}, [part(other)]),
        turn.note({"role": "assistant", "content": "You live near the Reichstag."}),
    ]
    chat.say("Where is my home?")
    assert all(word in chat.seen for word in ("Berliner", "Spree", "Reichstag", "Coltrane"))

    changes = {"text": "Lives in Lisbon"} if action == "replace" else {}
    kw.commit("ada", action, memory=fact.memory, revision=1, **changes)
    chat.say("Where is my home?")

    assert [word for word in ("Berlin", "Spree", "Reichstag", "Coltrane") if word in chat.seen] == ["Coltrane"]
    with pytest.raises(Conflict):
        kw.save("ada", "A late summary", kind="summary", depends_on=[part(fact)])


@pytest.mark.parametrize("damage", [None, "text", {"depends_on": [{"memory": "x", "revision": 1}]}])
def test_a_result_whose_mark_was_lost_or_damaged_is_not_trusted(kw, chat, damage):
    kw.save("ada", "Keeps bees", kind="fact")
    chat.say("Hello", search("hobby"), query=None)
    assert "bees" in chat.seen

    def spoil(fields):
        return fields | {"keepwell": damage} if "keepwell" in fields else fields

    chat.history = json.loads(json.dumps(chat.history), object_hook=spoil)
    chat.say("Hello", query=None)

    assert "bees" not in chat.seen


@pytest.mark.parametrize("options", [{"account": "bob"}, {"read_labels": ["work"]}])
def test_what_the_run_could_not_be_given_is_dropped(kw, chat, options):
    kw.save("ada", "Keeps bees", labels=["home"])
    chat.say("Hello", search("hobby"))
    assert "bees" in chat.seen

    chat.say("Hello", **options)

    assert "bees" not in chat.seen


def test_a_call_that_the_host_never_answered_gets_a_result(chat):
    chat.say("Hello", Reply(calls=[tool_call("weather", {"city": "Porto"}), *search("tea").calls]))

    assert ("no_result" in chat.seen, "Porto" in chat.seen, "nothing_found" in chat.seen) == (True, True, True)


def test_the_persons_message_goes_with_what_was_learned_from_it(kw, chat, agent):
    kw.change_namespace(learning="automatic")
    chat.marking = True
    chat.say("I am allergic to peanuts.", "No satay, then.")
    chat.say("I live in Leeds. Can you find a plumber?", "There are many in Leeds.")
    drain(account_id=ref_of(agent), handler="learn")
    chat.say("Hello", query=None, budget=0)
    assert chat.seen.count("Leeds") == 2

    (learned,) = [memory for memory in kw.list_memories("ada") if "Leeds" in memory.text]
    kw.forget("ada", learned.id)
    chat.say("Hello", "Good day.", query=None, budget=0)
    chat.say("Hello", query=None, budget=0)

    assert [word for word in ("Leeds", "peanuts", "satay", "Good day") if word in chat.seen] == [
        *("peanuts", "satay", "Good day")
    ]


def test_the_person_may_say_a_forgotten_thing_again_and_its_echo_goes_after_the_turn(kw, model):
    wish = "I live in Leeds."
    with ResponsesChat(kw, model, marking=True) as chat:
        kw.forget("ada", chat.say(wish, commit("save", text="Lives in Leeds", quote=wish)).receipts[0].memory)

        chat.say(wish, "Leeds is lovely.")
        assert chat.seen.count("Leeds") == 1

        chat.say("Hello")
        assert "Leeds" not in chat.seen


def test_a_forgotten_sentence_drops_only_its_own_accounts_messages_that_hold_it(kw):
    wish = "I live in Leeds."
    with kw.turn("ada", f"{wish} I like jazz.") as turn:
        turn.execute_openai({"tool_calls": commit("save", text="Lives in Leeds", quote=wish).calls})
    said = {"same": "Hi! i live in leeds", "other": "I like jazz."}

    def dropped(account):
        return kw.project(kw.open_run(account).id, {}, said=said).drop

    assert dropped("ada") == []
    kw.forget("ada", turn.receipts[0].memory)
    kw.forget("bob", kw.save("bob", "Keeps bees").memory)

    assert (dropped("ada"), dropped("bob")) == (["same"], [])


@pytest.mark.long
def test_a_long_history_of_odd_messages_is_checked_in_batches(kw):
    wish = "I live in Leeds."
    with kw.turn("ada", wish) as turn:
        turn.execute_openai({"tool_calls": commit("save", text="Lives in Leeds", quote=wish).calls})
    kw.forget("ada", turn.receipts[0].memory)
    odd = ["half \ud83d a pair", "a \x00 byte", " ", *(letter * 250_000 for letter in "abcd")]

    with kw.turn("ada", "Hello") as turn:
        request = turn.for_responses([{"role": "user", "content": text} for text in [*odd, wish, "Hello"]])

    assert ([item["content"] for item in request["input"]], turn.problem) == ([*odd, WITHHELD, "Hello"], None)


def test_a_plan_reaches_the_model_only_in_its_own_turn_and_until_it_is_carried_out(kw, chat):
    kw.save("ada", "Sam has the car")
    look = calls("forget_about", about="SAM")
    chat.say("Forget my ex.", look)
    assert chat.result["going"]["memories"][0]["text"] == "Sam has the car"
    chat.say("Wait a moment.")
    assert "within_limit" not in chat.seen
    assert "SAM" not in chat.seen

    turn = chat.say("Yes.", look, lambda request: calls("forget_about", plan=result_of(request)["plan"], quote="Yes."))

    assert (chat.result["status"], [receipt.action for receipt in turn.receipts]) == ("forgotten", ["forget_about"])
    assert "has the car" not in chat.seen
    assert "SAM" not in chat.seen
    assert list(kw.list_memories("ada")) == []
