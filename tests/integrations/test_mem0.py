import asyncio
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from threading import Barrier

import pytest
from django.core.management import call_command

from integrations.mem0 import clearing, reading, shapes
from memory.accounts import Address
from memory.jobs.running import drain
from tests.memory.learning.conftest import model  # noqa: F401
from tests.support.agents import ok
from tests.support.mem0_clients import AsyncMemoryClient, client_for, exceptions, keyed
from tests.support.runs import set_policy

SAID = {"I am a beekeeper.": "Is a beekeeper", "I live in Lisbon.": "Lives in Lisbon"}
Refused, Missing, Denied = exceptions.ValidationError, exceptions.MemoryNotFoundError, exceptions.AuthenticationError


@pytest.fixture
def connect(live_url):
    made = []

    def connect(agent):
        made.append(client_for(live_url, agent.key))
        return made[-1]

    yield connect
    for client in made:
        client.client.close()


@pytest.fixture
def client(connect, agent):
    """With no more than the default scopes."""
    return connect(agent.with_key())


@pytest.fixture
def learning(model):  # noqa: F811
    def propose(request):
        said = next(each for each in SAID if each in json.dumps(request["messages"][-1]))
        return {"proposals": [{"decision": "save", "text": SAID[said], "kind": "fact", "quote": said}]}

    model.default = propose


def add(client, text, user_id="ada", **options):
    return client.add(text, user_id=user_id, infer=False, **options)["results"][0]["id"]


def texts(answer):
    return [result["memory"] for result in answer["results"]]


def listed(client, user_id="ada", **filters):
    return texts(client.get_all(filters={"user_id": user_id, **filters}))


def learn(agent):
    drain(account_id=Address.named(agent.namespace, agent.account).ref)


def event(client, answer):
    return client.client.get(f"/v1/event/{answer['event_id']}/")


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


def test_a_retry_with_its_key_undoes_nothing_that_came_after(client):
    def call(key, method, *args, **options):
        with keyed(client, key):
            return method(*args, **options)

    id = call("add", add, client, "Keeps bees")
    call("update", client.update, id, text="Keeps hens")
    client.update(id, text="Keeps geese")
    assert call("update", client.update, id, text="Keeps hens")["memory"] == "Keeps geese"

    assert call("delete", client.delete, id) == call("delete", client.delete, id)
    assert call("add", add, client, "Keeps bees") == id
    with pytest.raises(Refused, match="different request"):
        call("add", add, client, [{"role": "user", "content": text} for text in ("Keeps bees", "Rows")])
    assert listed(client) == []

    add(client, "Before")
    call("clear", client.delete_all, user_id="ada")
    add(client, "After")
    call("clear", client.delete_all, user_id="ada")
    assert listed(client) == ["After"]


def test_updates_that_race_all_succeed(client):
    id, barrier = add(client, "0"), Barrier(4)

    def update(n):
        barrier.wait()
        client.update(id, text=f"text {n}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update, range(4)))

    assert len(client.history(id)) == 5


@pytest.mark.parametrize("sealed", [False, True])
def test_an_add_is_refused_after_an_erasure_that_it_came_before(client, agent, sealed):
    with keyed(client, "k"):
        id = add(client, "Keeps bees")
        ok(agent.post("/erasures", "e", sealed=sealed))
        with pytest.raises(exceptions.MemoryError, match="erased"):
            add(client, "Keeps bees")
    with pytest.raises(Missing):
        client.get(id)
    if sealed:
        with pytest.raises(exceptions.MemoryError, match="sealed"):
            add(client, "Rows")
    else:
        add(client, "Rows")
        assert listed(client) == ["Rows"]


def test_no_key_reaches_further_than_it_may(client, connect, agent, outsider):
    id = add(client, "Keeps bees", agent_id="x")
    bound, reader = connect(agent.with_key(account="bob")), connect(agent.with_key(["read"]))

    for stranger in (bound, connect(outsider)):
        for call in (stranger.get, stranger.history, stranger.delete, lambda id, s=stranger: s.update(id, text="x")):
            with keyed(stranger, "k"), pytest.raises(Missing):
                call(id)
        assert stranger.users()["results"] == []
    for limited in (bound, reader):
        with pytest.raises(Denied):
            add(limited, "x")
        with pytest.raises(Denied):
            limited.delete_users(user_id="ada")
    with pytest.raises(Denied):
        listed(bound)
    assert connect(agent.with_key(["write"])).update(id, metadata={"a": 1}) == {"id": id}

    add(bound, "Skis", user_id=None, agent_id="x")
    assert agent.on("bob").list() == texts(bound.get_all()) == ["Skis"]
    bound.delete_users(agent_id="x")
    assert (agent.on("bob").list(), listed(reader)) == ([], ["Keeps bees"])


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
        ("show_expired", lambda: client.search("a", filters={"user_id": "ada"}, show_expired=True)),
    ]

    for cause, call in calls:
        with pytest.raises(Refused, match=cause):
            call()
    with pytest.raises(ValueError, match="not a key of this service"):
        client_for(live_url, "kw_wrong")
