import json
import os
import signal
from datetime import timedelta

import pytest
import time_machine
from django.core.management import CommandError
from django.test import override_settings
from django.utils import timezone

from governance.administration.healing import revive
from governance.status import status
from memory.job_kinds import CLEAR_SOURCES
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.learning import job as learning_job
from memory.learning.chunks import CHUNK_CHARACTERS
from memory.learning.proposers import prompt
from memory.models import CachedChunk, Job, SourceMessage
from tests.memory.learning.helpers import (
    BEES,
    CELLO,
    KEEPS_BEES,
    NOTHING,
    PLAYS_CELLO,
    candidates,
    hand_in,
    job_of,
    kept,
    learn,
    outcomes,
    propose,
    proposing,
    read,
    retry,
    shown,
    waiting,
    work,
)
from tests.support.agents import refused
from tests.support.installation import command
from tests.support.model_server import ModelServer, Reply
from tests.support.runs import set_policy
from tests.support.servers import Service, processes, wait_until
from tests.support.stack import QUICK

FILLER = " So it goes." * (CHUNK_CHARACTERS // 20)
TWO_CHUNKS = (BEES + FILLER, CELLO + FILLER)


def asked_about(model):
    return [shown(request)["messages"][0][:11] for request in model.requests]


def test_a_resent_transcript_pays_only_for_its_new_turns(agent, model):
    model.default = NOTHING
    first = learn(agent, BEES, key="k")

    assert hand_in(agent, BEES, key="k").id == first.id
    assert learn(agent, BEES).reason == "nothing_new"
    longer = learn(agent, BEES, {"role": "assistant", "content": "Lovely."}, CELLO)

    assert (longer.counts.messages, longer.counts.repeated) == (1, 1)
    assert [shown(request)["messages"] for request in model.requests] == [[BEES], [CELLO]]


def test_a_retry_pays_only_for_unfinished_chunks(agent, model):
    model.play(proposing(KEEPS_BEES), "Unusable", proposing(PLAYS_CELLO))
    source = learn(agent, *TWO_CHUNKS)
    assert (source.status, agent.list()) == ("pending", ["Keeps bees"])

    retry(agent)

    assert asked_about(model) == [BEES[:11], CELLO[:11], CELLO[:11]]
    assert outcomes(read(agent, source)) == [("activated", None)] * 2


@pytest.mark.parametrize(("raised", "calls"), [("VERSION", 1), ("CACHE_VERSION", 2)])
def test_an_answer_outlives_a_crash_and_a_reworded_prompt(agent, model, monkeypatch, raised, calls):
    model.default = proposing(KEEPS_BEES)
    with monkeypatch.context() as patch:
        patch.setattr(learning_job, "settle", lambda *_: 1 / 0)
        assert learn(agent, BEES).status == "pending"
    monkeypatch.setattr(prompt, raised, 2)

    retry(agent)

    assert (agent.list(), len(model.requests)) == (["Keeps bees"], calls)


def test_a_slow_model_gets_on_although_a_forget_emptied_the_cache(agent, model):
    stated = agent.save("Keeps bees")
    source = hand_in(agent, *TWO_CHUNKS)
    agent.forget(stated.memory)
    model.play(proposing(KEEPS_BEES), NOTHING)

    with override_settings(JOB_BUDGET_SECONDS=0):
        work(agent)

    assert (read(agent, source).status, asked_about(model)) == ("done", [BEES[:11], CELLO[:11]])


def test_a_dead_job_keeps_its_source_until_a_person_drives_it(agent, model):
    model.play("Unusable", "Unusable", proposing(KEEPS_BEES))
    with override_settings(JOB_ATTEMPTS=2):
        source = learn(agent, BEES)
        retry(agent)
    assert (read(agent, source).status, retry(agent)) == ("dead", 0)

    revive(Job.objects.filter(id=job_of(source).id))
    work(agent)

    assert (read(agent, source).status, agent.list()) == ("done", ["Keeps bees"])


def test_what_expires_goes_and_an_unread_source_is_reported_as_lost(installation):
    agent = installation.agent()
    set_policy(agent, learning="shadow", source_days=100, candidate_days=100)
    done, unread = propose(agent, KEEPS_BEES, key="k"), hand_in(agent, CELLO)
    [candidate] = candidates(agent)
    set_policy(agent, source_days=200)
    hand_in(agent.on("bob"), CELLO)
    assert json.loads(command("status", "--json"))["sources"] == {"pending": 2, "lost": 0}
    assert read(agent, done).expires_at

    with time_machine.travel(timezone.now() + timedelta(days=101)):
        drain(id=enqueue(CLEAR_SOURCES))

        assert (read(agent, unread).status, read(agent, unread).reason) == ("dead", "lost")
        assert status()["sources"] == {"pending": 1, "lost": 1}
        with pytest.raises(CommandError, match="Sources lost in the last day: 1"):
            command("status")
        assert (kept(agent, SourceMessage), kept(agent, CachedChunk), waiting(agent)) == (0, 0, [])
        assert kept(agent.on("bob"), SourceMessage) == 1
        refused(agent.commit("confirm", candidate=candidate.id), 409, "conflict")
        assert agent.search("x").freshness.pending_sources == 0
        refused(agent.get(f"/sources/{done.id}"), 404, "not_found")
        again = propose(agent, KEEPS_BEES, key="k")
        assert (again.id, again.status, again.reason) == (done.id, "skipped", "already_handled")
        assert kept(agent, SourceMessage) == 0
        assert hand_in(agent, CELLO).status == "pending"


def test_a_source_stops_at_its_most_proposals_says_so_and_goes_on_when_sent_again(agent, monkeypatch):
    monkeypatch.setattr("memory.learning.chunks.CHUNK_CHARACTERS", 20)
    monkeypatch.setattr(learning_job, "PROPOSALS_A_SOURCE", 2)
    set_policy(agent, learning="shadow")
    said = ["I live in Faro.", "I am vegetarian.", "I prefer tea."]

    first, second = learn(agent, *said), learn(agent, *said)

    assert (first.status, first.reason, first.counts.proposed) == ("done", "too_many_proposals", 2)
    assert (second.status, second.reason, second.counts.repeated) == ("done", None, 2)
    assert waiting(agent) == said


@pytest.mark.long
def test_a_real_worker_that_is_killed_in_a_call_loses_and_doubles_nothing(installation):
    agent = installation.agent()
    set_policy(agent, learning="automatic")
    with ModelServer() as model:
        model.play(proposing(KEEPS_BEES), Reply(hang=True), proposing(PLAYS_CELLO))
        env = QUICK | model.environment()
        with Service(installation.home.path, env, database_url=installation.database_url) as service:
            source = hand_in(agent.through(service), *TWO_CHUNKS)
            wait_until(lambda: len(model.requests) == 2)

            for pid in processes(service, "worker"):
                os.kill(pid, signal.SIGKILL)

            wait_until(lambda: read(agent, source).status == "done")
    assert agent.list() == ["Keeps bees", "Plays the cello"]
    assert asked_about(model) == [BEES[:11], CELLO[:11], CELLO[:11]]
