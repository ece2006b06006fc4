"""Adding, reading and changing memories with mem0's own clients."""

import asyncio
import json
import uuid

import pytest
from django.core.management import call_command

from integrations.mem0 import reading
from memory.models import Account
from tests.integrations.mem0.helpers import Missing, Refused, add, event, learn, listed, texts
from tests.support.agents import ok
from tests.support.mem0_clients import AsyncMemoryClient, client_for, keyed
from tests.support.runs import set_policy


def test_a_memory_is_added_read_found_updated_and_deleted(client, agent):
    id = add(client, "Keeps bees", agent_id="coach", metadata={"topic": "hobby"}, timestamp=1700000000)
    add(client, "Lives in Lisbon")

    got = client.get(id)
    assert (got["user_id"], got["agent_id"], got["run_id"]) == ("ada", "coach", None)
    assert (got["metadata"], got["created_at"]) == ({"topic": "hobby"}, "2023-11-14T22:13:20Z")
    assert (agent.read(id).labels, agent.read(id).trust) == (["agent_id:coach"], "explicit")
    assert texts(client.search("bees", filters={"user_id": "ada"}, top_k=1)) == ["Keeps bees"]

    updated = client.update(id, text="Keeps hens", expiration_date="2999-01-31")
    assert (updated["metadata"], updated["expiration_date"]) == ({"topic": "hobby"}, "2999-01-31")
    assert client.update(id, expiration_date=None)["expiration_date"] is None
    story = [(each["event"], each["old_memory"], each["new_memory"]) for each in client.history(id)]
    assert story[:2] == [("ADD", None, "Keeps bees"), ("UPDATE", "Keeps bees", "Keeps hens")]

    client.delete(id, delete_linked=True)
    for call in (client.get, client.history, client.delete, lambda id: client.update(id, text="Keeps geese")):
        with pytest.raises(Missing):
            call(id)
    assert listed(client) == ["Lives in Lisbon"]


def test_the_async_client_makes_every_call(agent, live_url, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    ada = {"user_id": "ada"}

    async def story():
        async with AsyncMemoryClient(api_key=agent.key, host=f"{live_url}/mem0") as client:
            said = [{"role": "user", "content": text} for text in ("Keeps bees", "Rows", "Sings", "Paints")]
            bees, rows, sings, _ = (each["id"] for each in (await client.add(said, infer=False, **ada))["results"])
            await client.add("Skis", user_id="bob", infer=False)
            await client.update(bees, text="Keeps hens")
            await client.batch_update([{"memory_id": rows, "text": "Sails"}])
            assert (await client.get(rows))["memory"] == "Sails"
            assert len(await client.history(bees)) == 2
            assert texts(await client.search("hens", filters=ada, top_k=1)) == ["Keeps hens"]
            await client.delete(rows)
            await client.batch_delete([{"memory_id": sings}])
            assert texts(await client.get_all(filters=ada, page=2, page_size=1)) == ["Paints"]
            await client.delete_all(filters=ada)
            assert [user["name"] for user in (await client.users())["results"]] == ["bob"]
            await client.delete_users(user_id="bob")
            assert (await client.users())["count"] == 0

    asyncio.run(story())


def test_a_conversation_is_saved_without_its_system_prompt_and_listed_in_pages(client):
    roles = ["system", "user", "assistant", "tool", "user"]
    client.add([{"role": role, "content": f"{role} {n}"} for n, role in enumerate(roles)], user_id="ada", infer=False)
    add(client, "over", expiration_date="2020-01-01")

    first, second = (client.get_all(filters={"user_id": "ada"}, page=n, page_size=2) for n in (1, 2))

    assert (texts(first), texts(second), first["count"]) == (["user 1", "assistant 2"], ["user 4"], 3)
    assert (first["previous"], second["next"]) == (None, None)
    assert first["next"].endswith("/mem0/v3/memories/?page=2&page_size=2")
    assert "over" in texts(client.get_all(filters={"user_id": "ada"}, show_expired=True))


def test_filters_choose_the_same_memories_in_lists_and_searches(client):
    add(client, "a", agent_id="x", metadata={"n": 1, "tags": ["red"], "at": {"city": "Oslo"}}, timestamp=1700000000)
    add(client, "b", agent_id="y", run_id="7", metadata={"n": 2.5})
    add(client, "c", metadata={"n": True})
    add(client, "d", user_id="bob", agent_id="x")
    cases = [
        ({"agent_id": "x"}, "a"),
        ({"agent_id": "*"}, "ab"),
        ({"run_id": 7}, "b"),
        ({"agent_id": {"in": ["x", "y"]}}, "ab"),
        ({"agent_id": {"ne": "x"}}, "bc"),
        ({"OR": [{"agent_id": "x"}, {"run_id": "7"}]}, "ab"),
        ({"NOT": [{"agent_id": "x"}, {"run_id": "7"}]}, "c"),
        ({"metadata": {"n": 1}}, "a"),
        ({"metadata": {"n": {"gt": 1, "lte": 3}}}, "b"),
        ({"metadata": {"tags": "red", "at": {"city": {"icontains": "OS"}}}}, "a"),
        ({"created_at": {"lte": "2023-11-14"}}, "a"),
        ({"created_at": {"gt": "2023-11-14"}}, "bc"),
        ({"keywords": "C"}, "c"),
    ]

    for condition, expected in cases:
        filters = {"AND": [{"user_id": "ada"}, condition]}
        assert "".join(texts(client.get_all(filters=filters))) == expected, condition
        assert "".join(sorted(texts(client.search("a b c", filters=filters)))) == expected, condition


def test_a_search_looks_past_better_results_that_its_filter_drops_and_stops_at_its_threshold(client, monkeypatch):
    monkeypatch.setattr(reading, "MARGIN", 1)
    client.add([{"role": "user", "content": f"Keeps {n} bees"} for n in range(5)], user_id="ada", infer=False)
    add(client, "Files taxes in April", metadata={"topic": "money"})
    ada = {"user_id": "ada"}

    assert texts(client.search("bees", filters=ada, metadata={"topic": "money"}, top_k=1)) == ["Files taxes in April"]
    scores = [result["score"] for result in client.search("bees", filters=ada)["results"]]
    assert len(texts(client.search("bees", filters=ada, threshold=scores[4]))) == 5 < len(scores)


def test_an_inferring_add_goes_through_learning_or_says_why_not(client, agent, connect, outsider, learning):
    set_policy(agent, learning="disabled")
    with keyed(client, "k"), pytest.raises(Refused, match="learning is disabled"):
        client.add("I am a beekeeper.", user_id="ada", agent_id="chef")
    assert not Account.objects.filter(namespace__name=agent.namespace).exists()
    set_policy(agent, learning="automatic")

    with keyed(client, "k"):
        options = {"user_id": "ada", "agent_id": "chef", "metadata": {"channel": "chat"}}
        queued, again = (client.add("I am a beekeeper.", **options) for _ in range(2))
    assert queued == again
    assert queued["status"] == ok(event(client, queued)).status == "PENDING"
    learn(agent)

    done = ok(event(client, queued))
    assert done.status == "SUCCEEDED"
    assert texts(done) == listed(client, agent_id="chef")
    assert agent.read(done.results[0].id).trust == "automatic"
    assert client.get(done.results[0].id)["metadata"] == {"channel": "chat"}
    for stranger in (outsider, agent.with_key(account="bob")):
        assert event(connect(stranger), queued).status_code == 404
    client.delete(done.results[0].id)
    client.add("I am a beekeeper.", user_id="ada", agent_id="chef")
    learn(agent)
    assert listed(client) == ok(event(client, queued)).results == []


def test_a_change_of_mind_needs_no_review_even_in_another_run(client, agent):
    set_policy(agent, learning="automatic")
    for run, said in enumerate(["I live in Tartu.", "I have moved to Graz."]):
        client.add(said, user_id="ada", run_id=f"run-{run}")
        learn(agent)

        assert listed(client) == [said]


def test_a_batch_spans_users_and_with_a_bad_item_changes_nothing(client):
    ids = [add(client, "a"), add(client, "b", "bob")]
    changes = [{"memory_id": id, "text": "new"} for id in ids]

    with pytest.raises(Missing, match=r"memories\.2"):
        client.batch_delete([{"memory_id": id} for id in (*ids, str(uuid.uuid4()))])
    with pytest.raises(Refused, match="credentials"):
        client.batch_update([changes[0], changes[1] | {"text": f"ghp_{'a1B2c3D4e' * 4}"}])
    assert listed(client) + listed(client, "bob") == ["a", "b"]

    client.batch_update(changes)
    assert listed(client) + listed(client, "bob") == ["new", "new"]
    client.batch_delete([{"memory_id": id} for id in ids])
    assert listed(client) + listed(client, "bob") == []


def test_imported_ids_and_dates_go_on_working(client, agent, tmp_path):
    id, file = str(uuid.uuid4()), tmp_path / "mem0.json"
    row = {"id": id, "memory": "Keeps bees", "user_id": "ada", "agent_id": "x", "categories": ["hobbies"]}
    row |= {"created_at": "2024-01-02T03:04:05Z", "updated_at": "2024-02-02T03:04:05Z"}
    file.write_text(json.dumps({"results": [row]}))
    call_command("import", str(file), namespace=agent.namespace)

    assert client.get(id).items() >= row.items()
    assert client.get_all(filters={"user_id": "ada", "agent_id": "x"}, categories=["hobbies"])["results"][0]["id"] == id
    assert client.update(id, text="Keeps hens")["id"] == id
    with keyed(client, "k"):
        assert client.delete(id) == client.delete(id)
    assert agent.list() == []


def test_what_is_not_supported_says_so(client, agent, live_url):
    set_policy(agent, learning="automatic")
    calls = [
        ("does not support this call", lambda: client.feedback("id", "POSITIVE")),
        ("does not support this call", lambda: client.project.get()),
        ("does not support this call", lambda: client.get_profile("ada")),
        ("custom_instructions", lambda: client.add("a", user_id="ada", custom_instructions="b")),
        ("expiration_date", lambda: client.add("a", user_id="ada", expiration_date="2999-01-01")),
        ("user_id: this is required", lambda: client.add("a", agent_id="x", infer=False)),
        ("timestamp", lambda: add(client, "a", timestamp=10**18)),
        ("reference_date", lambda: client.search("a", filters={"user_id": "ada"}, reference_date="today")),
        ("deduced_memories", lambda: client.add("a", user_id="ada", deduced_memories=["b"])),
    ]

    for cause, call in calls:
        with pytest.raises(Refused, match=cause):
            call()
    with pytest.raises(ValueError, match="not a key of this service"):
        client_for(live_url, "kw_wrong")


def test_an_end_at_the_calendars_first_moment_spoils_no_list(client):
    id = add(client, "Long over", expiration_date="0001-01-01T00:00:00Z")

    assert client.get(id)["expiration_date"] == "0001-01-01"
    assert texts(client.get_all(filters={"user_id": "ada"}, show_expired=True)) == ["Long over"]
