import threading
from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

import pytest
import time_machine
from django.utils import timezone

from memory.base import sql
from memory.language.embedders.local import LocalEmbedder
from memory.models import Run as RunRow
from memory.models import RunMessage
from memory.recall.eligibility import Selection
from memory.runs import model_calls
from tests.governance.erasing import erase
from tests.memory.helpers import account_of, part
from tests.memory.shared.helpers import REFUNDS, shared_account
from tests.support.agents import ok, refused
from tests.support.runs import Run, open_run, switch
from tests.support.servers import wait_until
from tests.support.threads import in_thread, together

QUESTION = "What do I like to drink?"
SAID = "I like tea."


def start(agent, key=None, headers=None, **fields):
    return agent.post("/turns", key, headers, **{"mode": "research", "user_message": QUESTION} | fields)


def notes(**receipts):
    return [{"id": id, "depends_on": [part(receipt)]} for id, receipt in receipts.items()]


def named(*receipts):
    return [f"{receipt.memory}.{receipt.revision}" for receipt in receipts]


def save_by_quote(agent):
    return ok(open_run(agent, SAID).commit("save", text="likes tea", quote=SAID))


@contextmanager
def after_each_context(*changes):
    """Makes one change after each context is built, and before it is dispatched."""
    build, left = model_calls.context_for, list(changes)

    def then_change(*arguments):
        context = build(*arguments)
        if left:
            in_thread(left.pop(0)).result(30)
        return context

    with patch.object(model_calls, "context_for", then_change):
        yield
    assert not left


def test_one_request_gives_what_the_four_give(agent):
    tea, jazz = agent.save("likes tea", kind="fact"), agent.save("likes jazz")
    agent.replace(jazz, "likes blues")
    apart = open_run(agent, QUESTION)
    context = apart.context(query=QUESTION, explain=True)

    started = ok(start(agent, history=notes(tea=tea, jazz=jazz), revisions=named(tea, jazz), explain=True))

    assert started.context | {"id": ""} == context | {"id": ""}
    assert (started.keep, started.drop, started.outdated, started.counted) == (["tea"], ["jazz"], named(jazz), 2)
    run = Run(agent, started.run)
    assert ok(run.get()).dispatched == context["items"]
    assert (ok(run.dispatch(started.context.id)).counted, agent.read(tea.memory).uses) == (0, 1)
    assert ok(run.commit("save", text="is thirsty", quote=QUESTION)).outcome == "saved"


def test_without_a_dispatch_no_use_is_counted_and_a_null_query_gives_the_profile(agent):
    tea = agent.save("drinks tea", kind="fact")

    assert "tea" not in ok(start(agent, query=None)).context.text
    started = ok(start(agent, dispatch=False, history=notes(tea=tea)))

    assert (started.context["items"], started.keep, started.counted) == ([part(tea)], ["tea"], 0)
    assert agent.read(tea.memory).uses == 0


def test_a_replay_gives_the_same_run_with_a_new_context_and_counts_use_once(agent):
    tea, jazz = agent.save("likes tea"), agent.save("likes jazz")
    first, second = together(*[lambda: ok(start(agent, "k"))] * 2)
    assert (first.run.id, first.counted + second.counted, "likes tea" in first.context.text) == (second.run.id, 2, True)
    agent.forget(tea.memory)

    again = ok(start(agent, "k", history=notes(tea=tea), budget=900))

    assert (again.run.id, again.run.replayed, again.drop, again.counted) == (first.run.id, True, ["tea"], 0)
    assert (again.context["items"], agent.read(jazz.memory).uses) == ([part(jazz)], 1)
    assert open_run(agent, QUESTION, key="k").id == first.run.id
    refused(start(agent, "k", user_message="Another"), 422, "idempotency_key_reused")
    Run(agent, first.run).finish()
    over = ok(start(agent, "k", history=notes(jazz=jazz)))
    assert (over.run.status, over.context, over.keep, over.drop) == ("answered", None, [], ["jazz"])


def test_a_temporary_or_denied_turn_reads_nothing_and_embeds_nothing(agent):
    tea = agent.save("likes tea")

    with patch.object(LocalEmbedder, "embed", autospec=True, side_effect=LocalEmbedder.embed) as embed:
        assert (ok(start(agent)).counted, embed.call_count) == (1, 1)
        temporary = ok(start(agent, mode="temporary", history=notes(tea=tea)))
        switch(agent, memory=False)
        denied = ok(start(agent, history=notes(tea=tea)))

    for started in (temporary, denied):
        assert (started.run.memory, started.context.text, started.drop, started.counted) == ("denied", "", ["tea"], 0)
    assert (embed.call_count, agent.read(tea.memory).uses) == (1, 1)


def test_a_bad_request_opens_no_run(agent):
    agent.save("likes tea")

    refused(start(agent, history=[{"id": "a"}]), 422, "invalid")
    refused(start(agent, revisions=['"}.1']), 422, "invalid")
    refused(start(agent, headers={"Keepwell-Timeout": "soon"}), 422, "invalid")
    refused(start(agent, shared=["nobody"]), 403, "forbidden")
    refused(start(agent.with_key(["write"])), 403, "forbidden")
    refused(start(agent.with_key(account="bob")), 403, "forbidden")

    assert not account_of(agent).rows(RunRow).exists()


def test_a_forget_before_the_dispatch_is_seen_in_the_context_and_the_history(agent):
    tea, jazz = save_by_quote(agent), agent.save("likes jazz")
    history = [*notes(tea=tea, jazz=jazz), {"id": "said", "depends_on": [], "said": SAID}]
    assert ok(start(agent, history=history, dispatch=False)).drop == []

    with after_each_context(lambda: agent.forget(tea.memory)):
        started = ok(start(agent, history=history, revisions=named(tea, jazz)))

    assert (started.context["items"], started.drop, started.counted) == ([part(jazz)], ["tea", "said"], 1)
    assert ("tea" in started.context.text, started.outdated) == (False, named(tea))


def test_a_forget_since_the_turn_was_issued_takes_its_sentence_from_the_message(agent):
    tea, issued_at, message = save_by_quote(agent), timezone.now().isoformat(), f"{SAID} I row on Sundays."
    agent.forget(tea.memory)

    late = Run(agent, ok(start(agent, user_message=message, issued_at=issued_at)).run)

    assert [row.content["text"] for row in account_of(agent).rows(RunMessage)] == ["I row on Sundays."]
    refused(late.commit("save", text="is a tea drinker", quote=SAID), 403, "intent_required")
    said_again = Run(agent, ok(start(agent, user_message=message)).run)
    assert ok(said_again.commit("save", text="is a tea drinker", quote=SAID)).outcome == "saved"


def test_a_forget_that_overtakes_the_reading_opens_no_second_run(agent):
    tea, jazz, read = agent.save("likes tea"), agent.save("likes jazz"), Selection.read_stamped
    forgets = [lambda: agent.forget(tea.memory)]

    def then_forget(*arguments):
        found = read(*arguments)
        if forgets:
            in_thread(forgets.pop()).result(30)
        return found

    with patch.object(Selection, "read_stamped", then_forget):
        started = ok(start(agent))

    assert (started.context["items"], account_of(agent).rows(RunRow).count()) == ([part(jazz)], 1)


def test_a_forget_waits_for_a_turn_that_has_passed_its_check(agent):
    tea, count, forgets = agent.save("likes tea"), model_calls.count_uses, []
    blocked_by_me = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"

    def forget_first(*arguments):
        forgets.append(in_thread(lambda: agent.forget(tea.memory)))
        wait_until(lambda: sql.query(blocked_by_me, []))
        return count(*arguments)

    with patch.object(model_calls, "count_uses", forget_first):
        started = ok(start(agent))

    assert (started.counted, forgets[0].result(30).outcome) == (1, "forgotten")
    assert ok(Run(agent, started.run).get()).dispatched == []


@pytest.mark.parametrize("through_a_part", [False, True])
def test_a_memory_that_expires_during_the_request_is_not_dispatched(agent, through_a_part):
    end, jazz = timezone.now() + timedelta(minutes=5), agent.save("likes jazz")
    fasting = agent.save("is fasting", valid_until=end.isoformat(), kind="episode" if through_a_part else "fact")
    if through_a_part:
        agent.save("drinks only water", depends_on=[part(fasting)])
    assert len(ok(start(agent, mode="direct", dispatch=False)).context["items"]) == 2

    with time_machine.travel(timezone.now()) as clock, after_each_context(lambda: clock.move_to(end)):
        assert ok(start(agent, mode="direct")).context["items"] == [part(jazz)]


def test_switching_off_or_erasing_during_the_request_stops_it(agent, neighbour):
    agent.save("likes tea"), neighbour.save("likes tea")

    with after_each_context(lambda: switch(agent, memory=False)):
        assert ok(start(agent)).context.text == ""
    with after_each_context(lambda: erase(neighbour)):
        assert start(neighbour, "k").status_code in (410, 503)
    refused(start(neighbour, "k"), 410, "partition_erased")


def test_a_context_that_keeps_going_stale_is_given_up(agent):
    saved = agent.save_all([f"likes tea number {n}" for n in range(model_calls.ROUNDS)])

    with after_each_context(*(lambda each=each: agent.replace(each, labels=["new"]) for each in saved)):
        refused(start(agent, "k"), 503, "unavailable")

    assert [agent.read(each.memory).uses for each in saved] == [0] * len(saved)
    assert ok(start(agent, "k")).counted == len(saved)


def test_a_shared_accounts_forget_is_seen_though_the_persons_account_is_unchanged(agent):
    handbook, tea = shared_account(agent, "handbook", [REFUNDS]), agent.save("likes tea")
    first = ok(start(agent, shared=["handbook"], query=REFUNDS))
    (rule,) = (item for item in first.context["items"] if item.account == "handbook")
    assert first.counted == 2

    with after_each_context(lambda: handbook.forget(rule.memory)):
        started = ok(start(agent, shared=["handbook"], query=REFUNDS))

    assert [item.memory for item in started.context["items"]] == [tea.memory]


def test_the_run_is_opened_while_the_query_is_embedded_and_no_lock_is_held_for_it(agent):
    tea, embed, go_on = agent.save("likes tea"), LocalEmbedder.embed, threading.Event()

    def slowly(*arguments):
        assert go_on.wait(30)
        return embed(*arguments)

    with patch.object(LocalEmbedder, "embed", slowly):
        waiting = in_thread(lambda: ok(start(agent)))
        wait_until(account_of(agent).rows(RunRow).exists)
        agent.forget(tea.memory)
        go_on.set()
        context = waiting.result(30).context

    assert (context.text, context.degraded) == ("", [])


def test_a_late_or_failing_embedder_degrades_the_context(agent, embedder):
    agent.save("likes to drink tea", kind="fact")
    embedder.mode = "hanging"

    context = ok(start(agent, headers={"Keepwell-Timeout": "150"})).context

    assert ("tea" in context.text, context.degraded) == (True, ["vector"])


def test_a_further_call_keeps_a_context_that_stands_and_dispatches_the_searches_that_do(agent):
    agent.save("likes jazz")
    started = ok(start(agent))
    run, held = Run(agent, started.run), started.context.id
    tea = agent.save("drinks tea", kind="fact")
    with_tea = run.search("drinks tea").context
    agent.forget(tea.memory)
    bees = agent.save("keeps bees", kind="fact")
    searches = [with_tea, run.search("keeps bees").context]

    called = ok(run.post("model-calls", context=held, searches=searches, history=notes(tea=tea, bees=bees)))

    assert called == {"context": None, "keep": ["bees"], "drop": ["tea"], "outdated": [], "counted": 1}
    rebuilt = ok(run.post("model-calls", context=with_tea, query="bees"))
    assert ("keeps bees" in rebuilt.context.text, "tea" in rebuilt.context.text, rebuilt.counted) == (True, False, 0)
    refused(open_run(agent).post("model-calls", searches=searches[1:]), 404, "not_found")
    run.finish()
    refused(run.post("model-calls", context=held), 409, "run_ended")
