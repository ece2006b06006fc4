from datetime import timedelta
from unittest.mock import patch

import pytest
import time_machine
from django.utils import timezone

from memory.base import sql
from memory.models import Use
from memory.runs.turns import Turn
from tests.memory.helpers import part
from tests.support.agents import ok, refused
from tests.support.runs import open_run
from tests.support.servers import wait_until
from tests.support.threads import in_thread, together

CHANGES = {
    "replace": lambda agent, saved: agent.replace(saved, "likes coffee"),
    "supersede": lambda agent, saved: agent.supersede(saved, "likes coffee"),
    "forget": lambda agent, saved: agent.forget(saved.memory),
}


def test_use_is_counted_at_dispatch_and_once_a_run(agent):
    saved = agent.save("likes tea")
    run = open_run(agent)
    context, found = run.context(), run.search("tea")
    agent.recall("tea")
    run.project(note=[part(saved)])
    assert (agent.read(saved.memory).uses, ok(run.get()).dispatched) == (0, [])

    assert ok(run.dispatch([context.id, found.context], "d1")) == {"counted": 1, "replayed": False}
    assert ok(run.dispatch([context.id, found.context], "d1")) == {"counted": 1, "replayed": True}
    assert ok(run.dispatch(context.id, "d2")).counted == 0

    assert (agent.read(saved.memory).uses, ok(run.get()).dispatched) == (1, [part(saved)])
    refused(run.dispatch([], "d2"), 422, "idempotency_key_reused")
    refused(run.post("dispatches", context=context.id), 400, "idempotency_key_missing")
    later = open_run(agent)
    refused(later.dispatch(context.id), 404, "not_found")
    together(*[lambda: ok(later.dispatch(later.context().id))] * 3)
    assert agent.read(saved.memory).uses == 2


@pytest.mark.parametrize("change", CHANGES)
def test_what_changed_is_refused_at_dispatch_and_dropped_by_projection(agent, neighbour, change):
    tea, jazz, foreign = agent.save("likes tea"), agent.save("likes jazz"), neighbour.save("likes tea")
    derived = agent.save("would like a teapot", depends_on=[part(tea)])
    run = open_run(agent)
    context, found = run.context(), run.search("tea")
    items = {"tea": [part(jazz), part(tea)], "derived": [part(derived)], "jazz": [part(jazz)], "plain": []}
    assert run.project(**items, foreign=[part(foreign)]) == {"keep": list(items), "drop": ["foreign"]}

    CHANGES[change](agent, tea)

    for id in (context.id, found.context):
        stale = refused(run.dispatch(id, "d"), 409, "context_stale").stale
        assert {each.memory for each in stale} == {tea.memory, derived.memory}
    assert agent.read(jazz.memory).uses == 0
    assert run.project(**items) == {"keep": ["jazz", "plain"], "drop": ["tea", "derived"]}
    assert not ok(run.dispatch(run.context().id, "d")).replayed


def test_a_context_goes_stale_when_a_memory_in_it_expires(agent):
    end = timezone.now() + timedelta(minutes=5)
    agent.save("is fasting", valid_until=end.isoformat())
    run = open_run(agent)
    context = run.context()
    assert "until " in context.text

    with time_machine.travel(end + timedelta(seconds=1)):
        refused(run.dispatch(context.id), 409, "context_stale")


def test_a_dispatch_that_races_a_forget_comes_before_it_or_is_refused(agent):
    kept = agent.save("likes jazz")
    for n in range(12):
        saved, run = agent.save(f"likes tea number {n}"), open_run(agent)
        context, uses = run.context(), agent.read(kept.memory).uses

        sent, _ = together(lambda r=run, c=context: r.dispatch(c.id), lambda s=saved: agent.forget(s.memory))

        went = sent.status_code == 200 or not refused(sent, 409, "context_stale")
        assert agent.read(kept.memory).uses == uses + went
        assert ok(run.get()).dispatched == [part(kept)] * went
        assert not Use.objects.filter(memory_id=saved.memory).exists()
        refused(agent.get(f"/memories/{saved.memory}"), 404, "not_found")


def test_a_forget_waits_for_a_dispatch_that_has_passed_its_check(agent):
    saved, run = agent.save("likes tea"), open_run(agent)
    context, owners, forgets = run.context(), Turn.owners, []
    blocked_by_me = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"

    def then_forget(turn, parts):
        good = owners(turn, parts)
        forgets.append(in_thread(lambda: agent.forget(saved.memory)))
        wait_until(lambda: sql.query(blocked_by_me, []))
        return good

    with patch.object(Turn, "owners", then_forget):
        assert ok(run.dispatch(context.id)).counted == 1

    assert forgets[0].result(30).outcome == "forgotten"
    assert ok(run.get()).dispatched == []
