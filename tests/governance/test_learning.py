import json

import pytest

from governance.learning.counts import Counting
from memory.access.accounts import namespace_named
from memory.base.errors import Invalid, NotFound
from memory.models import Tombstone
from tests.memory.learning import conftest
from tests.memory.learning.helpers import (
    BEES,
    CELLO,
    KEEPS_BEES,
    PLAYS_CELLO,
    candidates,
    decide,
    job_of,
    kept,
    learn,
    outcomes,
    proposal,
    propose,
    proposing,
    read,
    waiting,
    work,
)
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.model_server import Reply
from tests.support.runs import set_policy

model = conftest.model

SCRIPTED = "model:scripted:2"
CHESS = "I collect chess sets."
COLLECTS = proposal("Collects chess sets", CHESS, "defer")


def operate(agent, action, *options):
    return command("learning", action, "--namespace", agent.namespace, *options)


def test_counts_tell_what_became_of_each_proposers_work(agent, neighbour, outsider, model):
    model.play(proposing(KEEPS_BEES, PLAYS_CELLO, COLLECTS, proposal("Owns a yacht", "never said this")))
    source = learn(agent, BEES, CELLO, CHESS)
    decide(agent, "confirm", candidates(agent)[0])
    agent.forget(source.outcomes[0].memory)
    agent.forget(agent.save("Was never learned").memory)
    propose(neighbour, COLLECTS, proposer="v2")
    decide(neighbour, "reject", candidates(neighbour)[0])

    report = ok(agent.request("GET", "/learning"))

    host, scripted = ({name: count for name, count in each.items() if count} for each in report.proposers)
    held = {"held": 1, "held_by_reason": {"deferred": 1}}
    assert host == {"proposer": "host:v2", "proposed": 1, "rejected": 1, **held}
    assert scripted == {"proposer": SCRIPTED, "proposed": 4, "activated": 2, "accepted": 1, "forgotten": 1, **held} | {
        "discarded": 1,
        "discarded_by_reason": {"not_quoted": 1},
    }
    assert (report.total.proposed, ok(neighbour.get("/learning")).total.proposed) == (5, 1)
    assert json.loads(operate(agent, "counts", "--json")) == {agent.namespace: report}
    assert f"{SCRIPTED}: 4 proposed, 2 activated" in operate(agent, "counts")
    by_day = Counting(namespace_named(agent.namespace), days=3).by_day()
    assert (len(by_day), sum(counts.proposed for counts in by_day.values())) == (3, 5)
    assert ok(outsider.request("GET", "/learning")).proposers == []


def test_counts_need_govern_and_a_bound_key_sees_its_own_account(agent, neighbour, model):
    propose(agent, KEEPS_BEES)
    propose(neighbour, KEEPS_BEES, PLAYS_CELLO)
    bound = agent.with_key(["govern"], account="ada")

    assert ok(bound.request("GET", "/learning")).total.proposed == 1
    refused(bound.on("bob").get("/learning"), 403, "forbidden")
    refused(agent.with_key().get("/learning"), 403, "forbidden")
    refused(agent.get("/learning", days=0), 422, "invalid")


def test_learning_again_uses_the_cache_and_adds_nothing_twice(agent, model):
    model.play(proposing(KEEPS_BEES, COLLECTS))
    source = learn(agent, BEES, CHESS)

    assert "queued: 1." in operate(agent, "again")
    assert "queued: 0." in operate(agent, "again")
    assert agent.search("x").freshness.pending_sources == 1
    work(agent)

    assert outcomes(read(agent, source)) == [("discarded", "known"), ("folded", None)]
    assert (len(model.requests), agent.list(), candidates(agent)[0].repeats) == (1, ["Keeps bees"], 0)
    assert agent.search("x").freshness.pending_sources == 0


def test_learning_afresh_adds_only_what_was_missed_however_it_is_worded(agent, neighbour, model):
    reworded = [KEEPS_BEES | {"text": "Is an apiarist"}, COLLECTS | {"text": "Is a collector of chessmen"}]
    model.play(proposing(KEEPS_BEES, COLLECTS), proposing(*reworded, PLAYS_CELLO))
    learn(agent, BEES, CELLO, CHESS)
    hosts = propose(neighbour, KEEPS_BEES)

    assert "queued: 0." in operate(agent, "again", "--since", "2999-01-01")
    assert "queued: 1." in operate(agent, "again", "--fresh", "--proposer", SCRIPTED)
    assert "queued: 1." in operate(agent, "again", "--fresh", "--account", "bob")
    work(agent)
    work(neighbour)

    assert (agent.list(), waiting(agent)) == (["Keeps bees", "Plays the cello"], ["Collects chess sets"])
    assert outcomes(read(neighbour, hosts)) == [("discarded", "known")]


def test_learning_again_takes_over_from_a_dead_job(agent, model):
    model.play(Reply(status=413), proposing(KEEPS_BEES))
    source = learn(agent, BEES)
    dead = job_of(source)
    assert source.status == "dead"

    operate(agent, "again")
    work(agent)

    dead.refresh_from_db()
    assert (dead.state, agent.list(), agent.search("x").freshness.pending_sources) == ("cancelled", ["Keeps bees"], 0)


def test_withdrawing_takes_what_nobody_confirmed_and_blocks_nothing(agent, neighbour, outsider, model):
    set_policy(outsider, learning="automatic")
    model.default = proposing(KEEPS_BEES, PLAYS_CELLO, COLLECTS)
    bees, cello, _ = learn(agent, BEES, CELLO, CHESS).outcomes
    learn(outsider, BEES)
    propose(neighbour, KEEPS_BEES, COLLECTS)
    ok(agent.commit("confirm", memory=cello.memory, revision=1))
    agent.save("Has honey to spare", depends_on=[{"memory": bees.memory, "revision": 1}])

    dry = operate(agent, "withdraw", "--proposer", SCRIPTED)
    assert (len(agent.list()), len(waiting(agent))) == (3, 1)
    done = operate(agent, "withdraw", "--proposer", SCRIPTED, "--yes")

    assert dry.splitlines()[1:] == done.splitlines()[1:]
    assert [line.rpartition(" ")[2] for line in done.splitlines()[1:]] == ["1"] * 5
    assert (agent.list(), waiting(agent), kept(agent, Tombstone)) == (["Plays the cello"], [], 0)
    assert (neighbour.list(), outsider.list(), len(waiting(neighbour))) == (["Keeps bees"], ["Keeps bees"], 1)
    total = ok(agent.get("/learning")).total
    assert (total.withdrawn, total.forgotten) == (1, 0)

    model.default = proposing(KEEPS_BEES)
    operate(agent, "again", "--account", "ada")
    work(agent)
    assert (agent.list(), waiting(agent)) == (["Plays the cello", "Keeps bees"], [])


def test_what_is_forgotten_by_description_counts_against_its_proposer(agent, model):
    model.default = proposing(KEEPS_BEES, PLAYS_CELLO)
    learn(agent, BEES, CELLO)

    ok(agent.commit("forget_about", plan=ok(agent.post("/forget-plans", about="bees")).id))

    total = ok(agent.get("/learning")).total
    assert (total.activated, total.forgotten) == (2, 1)


def test_the_command_names_what_is_wrong(agent):
    with pytest.raises(Invalid, match="disabled"):
        operate(agent, "again")
    with pytest.raises(Invalid, match="since"):
        operate(agent, "again", "--since", "Friday")
    with pytest.raises(Invalid, match="proposer"):
        operate(agent, "withdraw", "--proposer", "", "--yes")
    with pytest.raises(NotFound, match="namespace"):
        command("learning", "counts", "--namespace", "no such")


def test_what_is_forgotten_after_it_was_withdrawn_is_not_proposed_again(agent, model):
    model.default = proposing(KEEPS_BEES)
    (bees,) = learn(agent, BEES).outcomes
    operate(agent, "withdraw", "--proposer", SCRIPTED, "--yes")

    agent.forget(bees.memory)
    operate(agent, "again")
    work(agent)

    assert agent.list() == candidates(agent) == []
