"""PostgreSQL takes 65,535 parameters in a statement. Nothing that grows with an account may count against that."""

import os
from itertools import pairwise
from uuid import UUID, uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.commits import dependencies
from memory.commits.preview import preview_forget
from memory.models import Dependency, Memory, Namespace, Revision, Tombstone
from tests.memory.helpers import account_of, ref_of
from tests.support import large
from tests.support.agents import refused

TOO_MANY = 70_000
GROW = {
    "revisions": large.revise,
    "dependents": large.derive,
    "a chain": lambda *given: large.derive(*given, chain=True),
}


@pytest.mark.parametrize(
    ("how", "count"),
    [
        ("revisions", 6700),
        ("dependents", 300),
        ("a chain", 300),
        pytest.param("a chain", TOO_MANY, marks=pytest.mark.long),
    ],
)
def test_a_forget_of_any_size_takes_all_that_its_preview_shows(agent, neighbour, how, count):
    root = agent.save("keeps bees")
    agent.save("keeps hens")
    neighbour.save("keeps bees")
    GROW[how](agent, root.memory, count)
    preview = preview_forget(account_of(agent), [UUID(root.memory)])
    assert preview.removed["revisions"] == count + 1

    forgotten = agent.forget(root.memory)

    assert {root.memory, *forgotten.also_forgotten} == {str(held.memory.id) for held in preview.memories}
    assert Revision.objects.filter(account=ref_of(agent)).count() == 1
    # For each text as a value, and as a sentence of a message.
    assert Tombstone.objects.filter(account=ref_of(agent)).count() == 2 * (count + 1)
    assert (agent.list(), neighbour.list()) == (["keeps hens"], ["keeps bees"])
    last = f"{'Note' if how == 'revisions' else 'Derived'} number {count}"
    refused(agent.commit("save", text=last, trust="automatic"), 409, "value_forgotten")


@pytest.mark.parametrize("count", [300, pytest.param(TOO_MANY, marks=pytest.mark.long)])
def test_a_correction_makes_any_number_of_dependents_stale(agent, count):
    root = agent.save("keeps bees")
    large.derive(agent, root.memory, count)

    agent.replace(root, "keeps wasps")

    assert agent.list() == ["keeps wasps"]
    assert Memory.objects.filter(account=ref_of(agent), state="stale").count() == count


@pytest.mark.long
def test_a_list_of_any_length_and_type_can_be_looked_for(agent):
    saved = agent.save("keeps bees", labels=["pets"])
    agent.save("keeps hens")
    revision = Revision.objects.get(memory_id=saved.memory)
    ids, digests = [uuid4() for _ in range(TOO_MANY)], [os.urandom(17) for _ in range(TOO_MANY)]
    own = Revision.objects.filter(account=ref_of(agent))
    words = [f'"word", {{{n}}}' for n in range(TOO_MANY)]

    for lookup, others, value in (
        ("memory__in", ids, revision.memory_id),
        ("memory_id__in", ids, saved.memory),
        ("id__in", range(-TOO_MANY, 0), revision.id),
        ("value_digest__in", digests, bytes(revision.value_digest)),
        ("label_digests__holds_any", digests, bytes(revision.label_digests[0])),
    ):
        assert list(own.filter(**{lookup: [*others, value]})) == [revision], lookup
        assert own.exclude(**{lookup: [*others, value]}).get() != revision, lookup
    assert list(Memory.objects.in_bulk([*ids, revision.memory_id])) == [revision.memory_id]
    assert Namespace.objects.get(name__in=[*words, agent.namespace]).name == agent.namespace
    assert not own.filter(kind__in=[*words, "fact" + " " * 16 + "cut short"]).exists()
    assert not own.filter(label_digests__holds_any=[]).exists()


def test_the_statements_of_a_walk_do_not_grow_with_its_depth(agent):
    root = agent.save("keeps bees")
    large.derive(agent, root.memory, 300, chain=True)

    with CaptureQueriesContext(connection) as statements:
        found = dependencies.dependents(ref_of(agent), [UUID(root.memory)], ever=True)

    assert (len(found), len(statements)) == (300, dependencies.ASKED_STEPS + 1)


def test_a_walk_finds_what_can_be_reached_in_any_graph(agent):
    ids = [UUID(each.memory) for each in agent.save_all(f"note {n}" for n in range(12))]
    ref, pairs = ref_of(agent), st.tuples(st.sampled_from(ids), st.sampled_from(ids))

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(st.lists(pairs, max_size=16), st.integers(0, 11))
    def walk(edges, depth):
        edges = [*edges, *pairwise(ids[: depth + 1])]
        Dependency.objects.filter(account=ref).delete()
        own = {"account_id": ref, "generation": 1, "revision": 1}
        Dependency.objects.bulk_create(Dependency(**own, part_id=part, memory_id=id) for part, id in edges)
        reached = {ids[0]}
        for _ in ids:
            reached |= {id for part, id in edges if part in reached}

        assert sorted(dependencies.dependents(ref, ids[:1], ever=False)) == sorted(reached - {ids[0]})

    walk()
