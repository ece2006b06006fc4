from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.utils import timezone

from memory.models import RunMessage
from memory.runs.lifecycle import clear_ended_runs
from tests.governance.erasing import erase
from tests.memory.helpers import now, tables_holding
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.runs import open_run, set_policy
from tests.support.threads import together

ASKED = "Remember that I keep bees."


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def clear():
    clear_ended_runs(SimpleNamespace(give_way=lambda: None))


def has_message(run):
    return RunMessage.objects.filter(run_id=run.id).exists()


def test_reopening_under_one_key_gives_the_same_run_with_a_fresh_token(agent, neighbour):
    agent.save("keeps bees")
    first = open_run(agent, ASKED, key="turn")
    target = first.target("keeps bees")

    again = open_run(agent.with_key(), ASKED, key="turn")

    assert (again.id, again.opened.replayed, first.opened.replayed) == (first.id, True, False)
    assert again.opened.token != first.opened.token
    assert ok(again.commit("replace", target=target, text="keeps many bees", quote=ASKED)).outcome == "updated"
    refused(agent.post("/runs", "turn", mode="direct"), 422, "idempotency_key_reused")
    assert open_run(neighbour, ASKED, key="turn").id != first.id
    assert open_run(agent).id != open_run(agent).id
    assert not agent.save("keeps hens", key="turn").replayed


def test_deliveries_at_once_open_one_run(agent):
    runs = together(*[lambda: open_run(agent, ASKED, key="turn")] * 3)

    assert len({run.id for run in runs}) == 1
    assert sorted(run.opened.replayed for run in runs) == [False, True, True]


def test_a_token_expires_before_its_run_and_reopening_renews_it(agent):
    set_policy(agent, token_seconds=60)
    run = open_run(agent, key="turn")
    run.search("bees")

    with later(seconds=62):
        assert "expired" in refused(run.tool("search_memory", query="bees"), 401, "unauthenticated").detail
        assert open_run(agent, key="turn").search("bees").status == "nothing_found"


def test_finishing_ends_the_run_and_the_first_outcome_stands(agent):
    run = open_run(agent, ASKED)
    context = run.context()
    saved = ok(run.commit("save", "k", text="keeps bees", quote=ASKED))

    finished = run.finish("failed")

    assert (finished.status, [each.memory for each in finished.receipts]) == ("failed", [saved.memory])
    assert run.finish("answered") == finished == ok(run.get())
    for response in (
        run.post("context"),
        run.dispatch(context.id),
        run.post("intents", action="save", text="keeps hens"),
        run.tool("search_memory", query="bees"),
        run.commit("save", text="keeps hens", quote=ASKED),
    ):
        refused(response, 409, "run_ended")
    assert ok(run.commit("save", "k", text="keeps bees", quote=ASKED)).replayed


def test_a_forget_is_found_in_the_receipts_of_a_run_that_died_and_is_not_repeated(agent):
    agent.save("keeps bees")
    run = open_run(agent, "Forget my bees.")
    arguments = {"target": run.target("keeps bees"), "quote": "Forget my bees."}
    forgotten = ok(run.commit("forget", "call-1", **arguments))
    agent.save("keeps bees")

    assert ok(run.commit("forget", "call-1", **arguments)) == forgotten | {"replayed": True}
    with later(hours=2):
        record = ok(run.get())
        refused(run.post("context"), 409, "run_ended")

    assert record.status == "expired"
    assert [(each.key, each.outcome) for each in record.receipts] == [("call-1", "forgotten")]
    assert "bees" not in str(record)
    assert ok(agent.get("/receipts", key="call-1")).memory == forgotten.memory
    assert agent.list() == ["keeps bees"]


def test_the_message_is_encrypted_and_goes_when_its_run_ends_or_expires(agent):
    lasting, finished = open_run(agent, "I keep zqxwasps"), open_run(agent, "I keep zqxwasps")
    set_policy(agent, run_seconds=30)
    expiring = open_run(agent, "I keep zqxwasps")
    assert all(map(has_message, (lasting, finished, expiring)))
    assert tables_holding(agent.namespace)
    assert not tables_holding("zqxwasps")

    finished.finish()
    assert not has_message(finished)
    with later(seconds=31):
        clear()

    assert (has_message(expiring), has_message(lasting)) == (False, True)


def test_an_old_run_is_cleared_and_its_commits_stay(installation, settings):
    agent = installation.agent()
    old = open_run(agent, ASKED, key="turn")
    old.intend("save", text="keeps bees")
    ok(old.commit("save", "k", text="keeps bees"))

    with later(days=settings.RUN_DAYS + 1):
        recent = open_run(agent)
        clear()

        refused(old.get(), 404, "not_found")
        refused(agent.post("/runs", "turn", mode="research", user_message=ASKED), 409, "run_ended")
        assert ok(recent.get()).status == "open"
        assert ok(agent.get("/receipts", key="k")).outcome == "saved"


@pytest.mark.parametrize("sealed", [False, True])
def test_an_erasure_refuses_earlier_runs_and_their_intents(agent, neighbour, outsider, sealed):
    run, beside, before = open_run(agent, ASKED, key="turn"), open_run(neighbour, ASKED), now()
    context = run.context()
    for each in (run, beside):
        each.intend("save", text="keeps bees")

    erase(agent, sealed)

    for response in (
        run.get(),
        run.post("context"),
        run.dispatch(context.id),
        run.post("intents", action="save", text="keeps bees"),
        run.post("finish", outcome="answered"),
        run.tool("search_memory", query="bees"),
        run.commit("save", text="keeps bees"),
        agent.post("/runs", "turn", mode="research", user_message=ASKED),
        agent.post("/runs", mode="research", issued_at=before),
    ):
        refused(response, 410, "partition_erased")
    refused(run.held_by(outsider).get(), 404, "not_found")
    assert (has_message(run), has_message(beside)) == (False, True)
    assert ok(beside.commit("save", text="keeps bees")).outcome == "saved"
    if not sealed:
        fresh = open_run(agent, ASKED)
        refused(fresh.commit("save", text="keeps bees"), 403, "intent_required")
        assert ok(fresh.commit("save", text="keeps bees", quote=ASKED)).outcome == "saved"


def test_a_restore_ends_every_run(installation, tmp_path):
    agent = installation.agent()
    run = open_run(agent, ASKED)
    run.intend("save", text="keeps bees")
    command("backup", tmp_path / "backup")
    ok(run.commit("save", text="keeps bees"))
    unknown = open_run(agent)
    assert has_message(run)

    installation.restore(tmp_path / "backup")

    refused(run.commit("save", text="keeps bees"), 409, "run_ended")
    refused(unknown.tool("search_memory", query="bees"), 401, "unauthenticated")
    assert (ok(run.get()).status, has_message(run)) == ("expired", False)
    assert ok(open_run(agent, ASKED).commit("save", text="keeps bees", quote=ASKED)).outcome == "saved"


def test_a_finish_may_carry_issued_at(agent):
    assert open_run(agent).finish(issued_at=now()).status == "answered"
