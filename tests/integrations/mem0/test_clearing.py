"""delete_all, delete_users and reset."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from integrations.mem0 import clearing, shapes
from tests.integrations.mem0.helpers import Refused, add, event, learn, listed, texts
from tests.support.agents import ok


def test_delete_all_cancels_the_learning_that_it_names(client, agent, learning):
    cancelled = client.add("I am a beekeeper.", user_id="ada", run_id="1")
    spared = client.add("I live in Lisbon.", user_id="ada", run_id="2")

    client.delete_all(user_id="ada", run_id="1")
    learn(agent)

    assert (ok(event(client, cancelled)).status, ok(event(client, cancelled)).reason) == ("FAILED", "deleted")
    assert listed(client) == texts(ok(event(client, spared))) != []


def test_delete_all_removes_what_it_names_and_never_seals(client, agent):
    add(client, "a", agent_id="x", expiration_date="2020-01-01")
    add(client, "b", agent_id="xy", metadata={"old": True})
    add(client, "c")
    add(client, "d", user_id="bob", agent_id="x")

    client.delete_all(user_id="ada", agent_id="x")
    assert agent.list(status="all") == ["b", "c"]
    client.delete_all(filters={"user_id": "ada", "metadata": {"old": True}})
    assert listed(client) == ["c"]
    client.delete_all(user_id="ada")
    assert (listed(client), listed(client, "bob")) == ([], ["d"])

    add(client, "c")
    assert listed(client) == ["c"]


def test_a_filter_that_cannot_be_read_deletes_nothing(client):
    add(client, "a", agent_id="x")
    conditions = [
        *({"agent_id": value} for value in (None, "", [], {}, {"like": "x"}, {"nin": []}, {"ne": None}, True)),
        *({name: []} for name in ("AND", "OR", "NOT")),
        {"AND": [{}]},
        {"agnet_id": "x"},
        {"metadata": {}},
        {"metadata": {"a": {}}},
        {"created_at": {"gte": date(2020, 1, 1)}},
        {"created_at": {"gte": "yesterday"}},
        {"AND": [{"user_id": "bob"}]},
    ]
    calls = [
        *({"user_id": "ada", "filters": condition} for condition in [*conditions, {}, "agent_id=x"]),
        *({"filters": {"user_id": value}} for value in ("*", None, ["ada", "bob"], {"ne": "bob"})),
        {"filters": {"OR": [{"user_id": "ada"}, {"agent_id": "x"}]}},
        {"filters": {"NOT": {"user_id": "bob"}}},
        {},
        {"agent_id": "x"},
        {"user_id": "*"},
        {"user_id": "ada", "agent_id": ""},
        {"user_id": "ada", "category": "x"},
    ]

    for options in calls:
        with pytest.raises(Refused):
            client.delete_all(**options)
    with pytest.raises(Refused, match="spans several users"):
        client.delete_users(agent_id="x")

    assert listed(client) == ["a"]


def test_delete_all_spares_a_memory_that_leaves_its_filter_meanwhile(client, agent, monkeypatch):
    moved = add(client, "a", agent_id="x")
    add(client, "b", agent_id="x")
    named = clearing._named

    def list_then_move(selection, wanted):
        found = named(selection, wanted)
        if selection.ids is None:
            with ThreadPoolExecutor() as pool:
                ok(pool.submit(agent.commit, "replace", memory=moved, revision=1, labels=[]).result())
        return found

    monkeypatch.setattr(clearing, "_named", list_then_move)

    assert client.delete_all(user_id="ada", agent_id="x")["deleted"] == 1
    assert listed(client) == ["a"]


def test_large_calls_are_bounded_and_say_so(client, monkeypatch):
    monkeypatch.setattr(clearing, "AT_ONCE", 2)
    monkeypatch.setattr(shapes, "BATCH", 1)
    for text, user_id in zip("abcd", ["ada", "ada", "ada", "bob"], strict=True):
        add(client, text, user_id)

    with pytest.raises(Refused, match="There are 2 users"):
        client.reset()
    with pytest.raises(Refused, match="2 memories were deleted, and more remain"):
        client.delete_all(user_id="ada")

    assert listed(client) == ["c"]
    assert client.delete_all(user_id="ada")["deleted"] == 1


def test_users_are_listed_and_deleted_by_their_exact_names(client, connect, outsider):
    names = ["team", "team/ünï ?#%2F", "Team"]
    for name in names:
        add(client, "a", name)
    add(connect(outsider), "b", "team")

    client.delete_users(user_id=names[1])
    assert [user["name"] for user in client.users()["results"]] == ["team", "Team"]
    client.reset()

    assert (client.users()["results"], outsider.on("team").list()) == ([], ["b"])
