"""Transactions that never finish: a withdrawal that got as far as the ledger, and a process that stops in one."""

import threading
from contextlib import contextmanager
from unittest import mock

import pytest
from django.db import OperationalError

from governance.recovery.catchup import catch_up
from memory.access.locking import LockedAccount
from memory.commits.forget import ForgetEntry
from memory.job_kinds import TIDY
from memory.jobs import schedule
from memory.models import Job, Schedule
from tests.support.agents import ok, refused
from tests.support.ledger import as_if_killed
from tests.support.threads import in_thread


def forget_as_far_as_the_ledger(agent, **fields):
    with mock.patch.object(ForgetEntry, "apply", side_effect=OperationalError), as_if_killed():
        refused(agent.commit("forget", "f", **fields), 503, "unavailable")


def test_a_forget_that_was_answered_with_a_conflict_is_not_finished_later(agent):
    saved = agent.save("Lives in Lisbon")
    forget_as_far_as_the_ledger(agent, memory=saved.memory, revision=1)
    agent.replace(saved, "Lives in Faro")
    refused(agent.commit("forget", "f", memory=saved.memory, revision=1), 409, "conflict")

    assert catch_up() == 1

    assert agent.list() == ["Lives in Faro"]


def test_what_a_late_forget_took_stays_forgotten_after_a_restore(installation, tmp_path):
    agent = installation.agent()
    saved = agent.save("Lives in Lisbon")
    agent.save("Keeps bees")
    installation.pg_dump(tmp_path / "dump")
    forget_as_far_as_the_ledger(agent, memory=saved.memory)
    agent.replace(saved, "Lives in Faro")
    assert ok(agent.commit("save", "again", text="Lives in Faro")).memory == saved.memory
    catch_up()
    assert ok(agent.commit("forget", "f", memory=saved.memory)).replayed

    installation.pg_restore(tmp_path / "dump")

    assert ok(agent.commit("save", "again", text="Lives in Faro")).current.status == "forgotten"
    refused(agent.commit("save", text="Lives in Faro", trust="automatic"), 409, "value_forgotten")
    assert agent.list() == ["Keeps bees"]


def test_a_late_forget_spares_the_same_text_that_was_saved_apart_after_it(agent):
    forget_as_far_as_the_ledger(agent, memory=agent.save("Lives in Lisbon").memory)
    later = agent.save("Lives in Lisbon", labels=["work"])

    catch_up()

    assert [each.id for each in ok(agent.get("/memories")).results] == [later.memory]


@contextmanager
def stopped_at(owner, name, call):
    """Runs the call in a thread that stops before `owner.name`, as a paused process would. Yields its future."""
    original, reached, resume = getattr(owner, name), threading.Event(), threading.Event()

    def stop(*arguments, **options):
        if not reached.is_set():
            reached.set()
            resume.wait(60)
        return original(*arguments, **options)

    with mock.patch.object(owner, name, stop):
        future = in_thread(call)
        try:
            assert reached.wait(30)
            yield future
        finally:
            resume.set()
            future.exception(30)


@pytest.fixture
def impatient(settings):
    """Undone by the test once the transaction that is to be abandoned has begun."""
    usual, settings.IDLE_TRANSACTION_SECONDS = settings.IDLE_TRANSACTION_SECONDS, 0.5
    return lambda: setattr(settings, "IDLE_TRANSACTION_SECONDS", usual)


def test_a_stopped_writer_loses_the_account_and_is_told_to_try_again(agent, impatient):
    with stopped_at(LockedAccount, "check_issued", lambda: agent.commit("save", "k", text="Keeps bees")) as stopped:
        impatient()
        agent.save("Lives in Faro")

    refused(stopped.result(), 503, "unavailable")
    assert not ok(agent.commit("save", "k", text="Keeps bees")).replayed
    assert agent.list() == ["Lives in Faro", "Keeps bees"]


def test_a_stopped_scheduler_does_not_hold_up_the_others(installation, impatient):
    with stopped_at(schedule, "enqueue_unless_under_way", schedule.enqueue_recurring):
        impatient()
        in_thread(schedule.enqueue_recurring).result(10)
        assert Job.objects.filter(handler=TIDY.name).count() == 1
        assert Schedule.objects.count() == Job.objects.count()
