import asyncio
import random
from typing import TypedDict

import pytest
from keepwell_client import OutcomeUnknown, PartitionErased, ValueForgotten
from keepwell_client.langgraph import KeepwellStore
from langgraph.graph import START, StateGraph
from langgraph.store.base import (
    BaseStore,
    GetOp,
    InvalidNamespaceError,
    ListNamespacesOp,
    MatchCondition,
    PutOp,
    SearchOp,
)
from langgraph.store.memory import InMemoryStore

from tests.client.proxy import cut, lose

PARTS = ["foo", "foobar", "Foo", "é/%"]
FILTERS = [None, {"n": 1}, {"n": {"$gte": 1, "$lt": 3}}, {"n": {"$ne": 2}}, {"in": {"tags": ["a"]}}, {"none": None}]
HOME = ("users", "ada")


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


@pytest.fixture
def store(kw):
    return KeepwellStore(kw, account=1)


def operation(pick, namespaces):
    namespace, key = pick.choice(namespaces), pick.choice("ab")
    path = tuple(pick.choice([part, part, "*"]) for part in namespace)
    conditions = [MatchCondition("prefix", path[: pick.randint(1, 3)]), MatchCondition("suffix", path[-1:])]
    value = {"n": pick.randrange(4), "in": {"tags": pick.sample("ab", pick.randrange(3))}}
    return pick.choice(
        [
            *[PutOp(namespace, key, value, index=pick.choice([None, False, ["in.tags[*]"]]))] * 3,
            PutOp(namespace, key, None),
            GetOp(namespace, key),
            *[SearchOp(namespace[: pick.randrange(4)], pick.choice(FILTERS), 99, query=pick.choice([None, "a"]))] * 2,
            ListNamespacesOp(
                tuple(pick.sample(conditions, pick.randrange(3))), pick.choice([None, 1, 2]), 3, pick.randrange(2)
            ),
        ]
    )


def comparable(result):
    if isinstance(result, list):
        return result if result and isinstance(result[0], tuple) else sorted(map(comparable, result))
    return result and (result.namespace, result.key, result.value)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 12))])
def test_it_answers_as_the_in_memory_store_does(kw, seed):
    pick, ours, theirs = random.Random(seed), KeepwellStore(kw, "ada"), InMemoryStore()
    namespaces = [tuple(pick.choices(PARTS, k=pick.randint(1, 3))) for _ in range(6)]
    found = 0
    for _ in range(50):
        ops = [operation(pick, namespaces) for _ in range(pick.randint(1, 3))]
        # InMemoryStore goes on listing a namespace that is empty or was merely read, so give it a fresh start.
        items, theirs = theirs.search((), limit=999), InMemoryStore()
        theirs.batch([PutOp(item.namespace, item.key, item.value) for item in items])
        ops.sort(key=lambda op: not isinstance(op, ListNamespacesOp))

        expected = theirs.batch(ops)

        assert list(map(comparable, ours.batch(ops))) == list(map(comparable, expected)), ops
        found += sum(map(bool, expected))
    assert found > 10


def test_namespaces_match_by_whole_parts_and_name_the_account(kw, store):
    for namespace in [(*HOME, "foo"), (*HOME, "foobar"), ("users", "adam", "foo")]:
        store.put(namespace, "k", {"text": "Keeps bees"})

    assert [item.namespace for item in store.search((*HOME, "foo"), query="bees")] == [(*HOME, "foo")]
    assert [len(list(kw.list_memories(account))) for account in ("ada", "adam")] == [2, 1]
    assert [item.namespace[2] for item in store.search(HOME, offset=1, limit=1)] == ["foobar"]
    for across_accounts in (lambda: store.search(("users",)), lambda: store.list_namespaces(prefix=("users", "*"))):
        with pytest.raises(InvalidNamespaceError):
            across_accounts()


def test_a_graph_remembers_between_invocations(store):
    class State(TypedDict, total=False):
        said: str
        known: list[str]

    def recall(state: State, *, store: BaseStore):
        return {"known": [item.value["text"] for item in store.search(HOME, query=state["said"], limit=1)]}

    def keep(state: State, *, store: BaseStore):
        store.put(HOME, state["said"], {"text": state["said"]}, index=["text"])

    graph = StateGraph(State).add_sequence([recall, keep]).add_edge(START, "recall").compile(store=store)

    assert graph.invoke({"said": "I keep bees"})["known"] == []
    graph.invoke({"said": "I live in Lisbon"})
    assert asyncio.run(graph.ainvoke({"said": "Which city is my home?"}))["known"] == ["I live in Lisbon"]
    assert asyncio.run(store.aget(HOME, "I keep bees")).value == {"text": "I keep bees"}


@pytest.mark.parametrize("fault", [cut, lose])
def test_a_redelivered_put_does_not_undo_a_delete(store, flaky, proxy, fault):
    proxy.on("/commits", fault)
    with pytest.raises(OutcomeUnknown) as raised:
        KeepwellStore(flaky, 1).put(HOME, "hobby", {"text": "Keeps bees"})
    store.put(HOME, "hobby", {"text": "Keeps bees"})
    store.put(HOME, "music", {"text": "Likes jazz"})
    assert store.get(HOME, "hobby")
    store.delete(HOME, "hobby")

    if fault is cut:
        assert raised.value.reconcile().current.status == "forgotten"
    else:
        with pytest.raises(ValueForgotten):
            raised.value.reconcile()

    assert [item.key for item in store.search(HOME, query="bees")] == ["music"]


@pytest.mark.parametrize(("rival", "left"), [(None, None), ({"n": 2}, {"n": 3})])
def test_an_overtaken_put_wins_over_a_put_but_not_over_a_delete(store, flaky, proxy, rival, left):
    store.put(HOME, "k", {"n": 1})
    proxy.on("/commits", lambda forward: store.batch([PutOp(HOME, "k", rival)]) and forward())

    KeepwellStore(flaky, 1).put(HOME, "k", {"n": 3})

    assert getattr(store.get(HOME, "k"), "value", None) == left


def test_first_puts_that_race_leave_one_item(kw, store, flaky, proxy):
    proxy.on("/commits", lambda forward: store.batch([PutOp(HOME, "k", {"n": 1})]) and forward())
    KeepwellStore(flaky, 1).put(HOME, "k", {"n": 2})

    assert [item.value for item in store.search(HOME)] == [{"n": 2}]
    store.delete(HOME, "k")
    assert list(kw.list_memories("ada")) == []


def test_a_put_that_an_erasure_overtakes_is_refused(kw, store, flaky, proxy):
    store.put(HOME, "old", {"text": "Keeps bees"})
    store.put(("users", "bob"), "old", {"text": "Likes jazz"})
    proxy.on("/commits", lambda forward: kw.erase("ada", sealed=False) and forward())

    with pytest.raises(PartitionErased):
        KeepwellStore(flaky, 1).put(HOME, "new", {"text": "Keeps hens"})

    assert (store.search(HOME), len(store.search(("users", "bob")))) == ([], 1)


def test_a_correction_through_another_door_replaces_the_value(kw, store):
    store.put(HOME, "home", {"city": "Berlin"})
    (memory,) = kw.list_memories("ada")

    kw.replace("ada", memory.id, 1, "Lives in Lisbon")

    assert store.get(HOME, "home").value == {"text": "Lives in Lisbon"}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"text": "Shopping:\nquinoa"}, "Shopping:\nquinoa"),
        ({"note": 'Said "да"\tC:\\temp 東京\x00'}, 'note: Said "да"\tC:\\temp 東京\x00'),
        (
            {"home": {"city": "Oslo", "floor": 2}, "pets": ["Rex", "Mia"], "car": None},
            "home city: Oslo; home floor: 2; pets: Rex; Mia",
        ),
        ({"vegan": False, "memory": "Cooks daily"}, "Cooks daily; vegan: false"),
        ({"content": '{"city": "K\\u00f6ln"}'}, "city: Köln"),
        ({"text": "[sic] {"}, "[sic] {"),
        ({"text": " "}, '{"text": " "}'),
    ],
)
def test_an_items_text_is_its_words_and_its_value_is_as_it_was_put(kw, store, value, text):
    store.put(HOME, "k", value)

    assert ([memory.text for memory in kw.list_memories("ada")], store.get(HOME, "k").value) == ([text], value)


@pytest.mark.parametrize("index", [None, ["list"], ["list.items"], ["{list,other}"]])
def test_a_word_after_a_line_break_is_found_and_what_is_not_indexed_is_not(kw, store, index):
    store.put(HOME, "k", {"list": {"items": ["Shopping:\nquinoa\nгречка\t味噌"]}, "shop": "Fenwick"}, index=index)

    words = ["quinoa", "гречка", "味噌", "nquinoa", "Fenwick"]
    found = [word for word in words if kw.recall("ada", word, mode="keyword").results]

    assert found == ["quinoa", "гречка", "味噌", *([] if index else ["Fenwick"])]


def test_filters_join_conditions_and_follow_paths(store):
    store.put(HOME, "a", {"n": 1, "at": {"city": "Oslo"}, "on": "2026-01-05", "tags": ["x"]})
    store.put(HOME, "b", {"n": 2, "at": {"city": "Graz"}, "on": "2026-03-01"})
    store.put(HOME, "c", {"n": 3, "at.city": "Oslo"})
    cases = [
        ({"$or": [{"n": 1}, {"n": 3}]}, "ac"),
        ({"$and": [{"n": {"$gt": 1}}, {"$or": [{"at.city": "Graz"}, {"n": 1}]}]}, "b"),
        ({"at.city": "Oslo"}, "ac"),
        ({"at.city": {"$ne": "Oslo"}, "n": {"$lt": "3"}}, "b"),
        ({"at": {"city": {"$in": ["Graz", "Faro"]}}}, "b"),
        ({"n": {"$nin": [1, 2]}}, "c"),
        ({"on": {"$gte": "2026-02-01"}}, "b"),
        ({"tags[0]": "x", "tags.0": "x", "tags.1": None}, "a"),
        ({"tags": {"$eq": ("x",)}}, "a"),
    ]

    for wanted, keys in cases:
        assert "".join(item.key for item in store.search(HOME, filter=wanted)) == keys, wanted


def test_a_filter_that_cannot_be_read_raises_even_if_there_is_nothing_to_match(store):
    unreadable = [
        {"$not": {"n": 1}},
        {"$or": []},
        {"$and": {"n": 1}},
        {"$or": [{"n": {"$regex": "a"}}]},
        {"at": {"city": {"$exists": True}}},
        {"n": {"$in": "ab"}},
        {"n": {"$gt": None}},
        {"n": {"$gt": 1, "m": 2}},
        {"tags[*]": "x"},
    ]

    for wanted in unreadable:
        with pytest.raises(ValueError, match="filter: "):
            store.search(HOME, filter=wanted)


def test_a_query_may_be_a_whole_conversation(store):
    store.put(HOME, "k", {"text": "Keeps bees"})

    assert store.search(HOME, query=f"{' ' * 40_000}bees")[0].score
