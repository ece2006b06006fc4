import numpy as np
import pytest

from memory.base.caches import IdleCache
from memory.language.embedders.base import unit_rows
from memory.recall import index as module
from memory.recall.matrix import RESCORED, Matrix
from tests.governance.erasing import erase
from tests.memory.helpers import ref_of
from tests.support.agents import ok

LONG = "The committee went over the budget. " * 60 + "\n\nShe sells honey at the market."


def scores(agent):
    return {result.id: result.score for result in agent.search("beekeeping", limit=100).results}


def scores_from_pgvector(agent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "indexes", IdleCache(2**24, lambda index: index.bytes))
        patch.setattr(module, "Matrix", lambda dimension, room: None)
        found = scores(agent)
        assert module.indexes.get(ref_of(agent)).matrix is None
    return pytest.approx(found, abs=0.0002)


def test_vectors_in_the_process_follow_changes_and_score_as_pgvector_does(agent):
    bees, tram, long = agent.save_all(["keeps bees", "drives a tram", LONG])
    agent.recall("bees")
    matrix = module.indexes.get(ref_of(agent)).matrix

    for change in (
        lambda: None,
        lambda: agent.replace(tram, "builds hives"),
        lambda: agent.save_all([f"note {n}" for n in range(15)], kind="episode", thread="t"),
        lambda: agent.replace(long, labels=["minutes"]),
        lambda: agent.forget(bees.memory),
    ):
        change()
        assert scores(agent) == scores_from_pgvector(agent)

    assert module.indexes.get(ref_of(agent)).matrix is matrix
    packed, _, owners = matrix.rows()
    assert set(owners[packed.any(axis=1)]) == set(range(1, 18))


@pytest.mark.parametrize("dimension", [7, 384, 1537])
def test_the_nearest_are_scored_exactly_and_the_rest_nearly(dimension):
    random = np.random.default_rng(dimension)
    query, *others = vectors = unit_rows(random.normal(0.2, size=(3000, dimension)))
    matrix = Matrix(dimension, room=10)
    matrix.add({position: row[None] for position, row in enumerate(others)})

    found, exact = matrix.rows().similarities(query, len(others)), vectors[1:] @ query

    nearest = np.argsort(-exact)[: RESCORED - 28]
    assert abs(found - exact)[nearest].max() < (0.0001 if dimension > 7 else 0.0005)
    assert abs(found - exact).max() < 0.01
    assert abs((found - exact).mean()) < 0.001


def test_vectors_that_do_not_fit_stay_in_pgvector(agent, monkeypatch):
    monkeypatch.setattr(module, "indexes", IdleCache(10_000, lambda index: index.bytes))
    agent.save_all(["keeps bees", "drives a tram"])

    assert agent.recall("bees") == ["keeps bees", "drives a tram"]
    assert module.indexes.get(ref_of(agent)).matrix is None


def test_a_warm_replica_at_once_stops_using_what_another_forgot_or_erased(agent, neighbour, new_replica):
    replica = new_replica()
    replica.start()
    here, there = agent, agent.through(replica)
    neighbour.save("keeps bees")
    for writer, reader in ((here, there), (there, here)):
        bees, invoice, tram = writer.save_all(["keeps bees", "invoice 4471", "drives a tram"])
        ok(writer.commit("link", memory=bees.memory, to=invoice.memory))
        ok(writer.commit("link", memory=invoice.memory, to=tram.memory))
        assert writer.recall("bees") == reader.recall("bees") == ["keeps bees", "invoice 4471", "drives a tram"]
        assert reader.search("bees", explain=True).results[2].explain.path

        writer.forget(invoice.memory)

        results = reader.search("bees", explain=True).results
        assert [(each.text, each.explain.path) for each in results] == [("keeps bees", []), ("drives a tram", [])]
        erase(writer)
        assert reader.recall("bees") == []
    assert module.indexes.get(ref_of(agent)) is None
    assert neighbour.recall("bees") == ["keeps bees"]
