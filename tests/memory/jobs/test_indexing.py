import pytest
from django.test import override_settings

from memory.job_kinds import AUDIT, REINDEX
from memory.jobs.leases import claim
from memory.jobs.queueing import enqueue
from memory.jobs.running import run
from memory.models import Account, Dependency, Deployment, Job, Link, Memory, Vector
from memory.upkeep import index_audit, indexing
from tests.memory.helpers import ref_of
from tests.memory.jobs.helpers import job, run_now
from tests.support.agents import ok


@pytest.fixture(autouse=True)
def only_this_namespace(agent, monkeypatch, settings):
    """A pass over every account would change those of other tests."""
    settings.MAINTENANCE_REST = 0
    every = indexing.each_account

    def ours(work):
        return (account for account in every(work) if account.namespace.name == agent.namespace)

    for module in (index_audit, indexing):
        monkeypatch.setattr(module, "each_account", ours)
    space = Deployment.objects.get().space
    yield
    Deployment.objects.update(space=space)
    Job.objects.filter(account__in=Account.objects.filter(namespace__name=agent.namespace)).delete()


def owe(agent, embedder, *texts):
    embedder.mode = "failing"
    receipts = agent.save_all(texts)
    embedder.mode = "working"
    return receipts


def pay(agent):
    return run_now(account_id=ref_of(agent))


def unindexed(agent):
    return agent.search("anything").freshness.unindexed


def on_texts(embedder, effect):
    """Calls `effect` with each list of memories that the endpoint is about to answer for."""

    def rewrite(items):
        inputs = embedder.requests[-1]["input"]
        return [] if inputs != ["space"] and effect(inputs) == "refuse" else items

    embedder.rewrite = rewrite


def test_owed_vectors_are_reported_until_a_job_has_paid(agent, embedder):
    owe(agent, embedder, "keeps bees", "plays the oboe")
    assert unindexed(agent) == 2

    assert pay(agent) == 1

    assert unindexed(agent) == 0
    assert agent.recall("woodwind", mode="vector")[0] == "plays the oboe"


def test_an_outage_that_begins_during_the_last_attempt_only_pauses(agent, embedder, settings):
    settings.JOB_ATTEMPTS = 1
    owe(agent, embedder, "keeps bees")
    embedder.rewrite = lambda items: setattr(embedder, "mode", "failing") or items

    assert [pay(agent) for _ in range(3)] == [1, 1, 1]

    paused = Job.objects.get(account_id=ref_of(agent))
    assert (paused.state, paused.attempts) == ("queued", 0)
    embedder.mode, embedder.rewrite = "working", list
    pay(agent)
    assert unindexed(agent) == 0


def test_a_text_that_the_embedder_refuses_holds_up_no_other_and_no_audit_revives_it(agent, embedder, settings):
    settings.JOB_ATTEMPTS = 2
    owe(agent, embedder, "poison", *(f"fact {n}" for n in range(35)))
    on_texts(embedder, lambda inputs: "poison" in inputs and "refuse")

    assert [pay(agent) for _ in range(3)] == [1, 1, 0]
    run_now(id=enqueue(AUDIT))

    assert unindexed(agent) == 1
    dead = Job.objects.get(account_id=ref_of(agent))
    assert dead.state == "dead"
    assert "no vector for 1 " in dead.cause


def test_the_batch_mates_of_a_refused_text_get_their_vectors_and_nobody_waits(agent, neighbour, embedder, monkeypatch):
    neighbour.save("plays the oboe")
    embedder.refuse = lambda request: "poison" in request["input"] and 500

    with override_settings(EMBEDDING_PAUSE_SECONDS=3600):
        agent.save_all(["keeps bees", "poison", "grows quinces"])
        assert neighbour.recall("woodwind", mode="vector") == ["plays the oboe"]
        monkeypatch.setattr(indexing, "time", None)
        pay(agent)

        assert unindexed(agent) == 1
        assert neighbour.recall("woodwind", mode="vector") == ["plays the oboe"]


@pytest.mark.parametrize("change", ["forget", "correct", "erase"])
def test_a_vector_that_arrives_after_its_text_has_gone_is_dropped(agent, embedder, change):
    (saved,) = owe(agent, embedder, "keeps bees")

    def meanwhile(inputs):
        embedder.rewrite = list
        embedder.mode = "failing"
        match change:
            case "forget":
                agent.forget(saved.memory)
            case "correct":
                agent.replace(saved, "plays the oboe")
            case "erase":
                ok(agent.post("/erasures", "erase", sealed=False))

    on_texts(embedder, meanwhile)

    run(claim(account_id=ref_of(agent)))

    assert "keeps bees" not in agent.list()
    assert not Vector.objects.filter(account_id=ref_of(agent)).exists()


@pytest.mark.parametrize("name", ["another-model", "served-whole"])
def test_a_new_model_or_dimension_is_indexed_in_steps_while_recall_works(agent, embedder, monkeypatch, name):
    monkeypatch.setattr(indexing, "EMBEDDED_AT_ONCE", 2)
    agent.save_all(["keeps bees", "grows quinces", "plays the oboe"])
    embedder.dimensions = 128

    with override_settings(EMBEDDING_MODEL=name, JOB_BUDGET_SECONDS=0):
        run_now(id=enqueue(REINDEX))
        for left in (3, 1):
            assert (unindexed(agent), "plays the oboe" in agent.recall("oboe")) == (left, True)
            run(claim(account_id=ref_of(agent)))

        assert unindexed(agent) == 0
        assert agent.recall("woodwind", mode="vector")[0] == "plays the oboe"
    assert [len(row.values) for row in Vector.objects.filter(account_id=ref_of(agent))] == [128] * 3


def test_the_audit_mends_the_index_both_ways(agent, neighbour, embedder, monkeypatch):
    monkeypatch.setattr(index_audit, "MENDED_AT_ONCE", 1)
    *lost, kept, gone = agent.save_all(["keeps bees", "plays the oboe", "grows quinces", "has a cat"])
    stray = Vector.objects.get(memory_id=gone.memory)
    agent.forget(gone.memory)
    stray.save()
    Dependency.objects.create(
        account_id=ref_of(agent), generation=1, memory_id=gone.memory, revision=1, part_id=kept.memory
    )
    links = [
        Link.objects.create(account_id=ref_of(agent), generation=1, memory_id=one.memory, target_id=other.memory)
        for one, other in [(kept, lost[0]), (kept, gone), (gone, lost[0])]
    ]
    Vector.objects.filter(memory_id__in=[each.memory for each in lost]).delete()
    untouched = Vector.objects.get(memory_id=kept.memory)
    owe(neighbour, embedder, "lost its job")
    Job.objects.filter(account_id=ref_of(neighbour)).delete()

    run_now(id=(id := enqueue(AUDIT)))
    pay(agent)
    pay(neighbour)

    assert (job(id).state, job(id).checkpoint["missing"], job(id).checkpoint["strays"]) == ("done", 3, 4)
    live = Memory.objects.filter(account_id=ref_of(agent), state="active").values_list("id", flat=True)
    assert sorted(row.memory_id for row in Vector.objects.filter(account_id=ref_of(agent))) == sorted(live)
    assert Vector.objects.filter(id=untouched.id).exists()
    assert not Dependency.objects.filter(account_id=ref_of(agent)).exists()
    assert list(Link.objects.filter(account_id=ref_of(agent))) == links[:1]
    assert unindexed(agent) == unindexed(neighbour) == 0
