"""A run reads a shared account and never writes to it, and no person's account can be read as one."""

from unittest import mock

import psycopg
import pytest

from governance.recovery import catchup
from governance.recovery.catchup import catch_up
from memory.base import sql
from memory.models import AuditEvent, Run, SharedUse
from memory.models.handling import declared
from tests.governance.console.helpers import Staff
from tests.memory.helpers import account_of, part, ref_of, tables_holding
from tests.memory.shared.helpers import QUESTION, REFUNDS, found, shared_account
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.ledger import as_if_killed, revisions_stuck
from tests.support.runs import open_run, set_policy, switch
from tests.support.threads import in_thread

MESSAGES = [{"role": "user", "content": "I live in Porto."}]


def share(agent, shared=True, **fields):
    return agent.request("PATCH", "/account", json={"account": agent.account, "shared": shared, **fields})


def row_versions(agent):
    """A write changes a row's xmin, and a lock its xmax."""
    versions = {}
    for model, _ in declared():
        column = next(name for name in ("account_id", "account_ref", "id") if hasattr(model, name))
        statement = f"SELECT xmin::text, xmax::text FROM {model._meta.db_table} WHERE {column}::text = %s ORDER BY ctid"
        versions[model] = sql.query(statement, [str(ref_of(agent))])
    return versions


def test_a_whole_turn_neither_locks_nor_changes_a_row_of_the_shared_account(agent, handbook, database_url):
    def turn():
        run = open_run(agent, "I live in Porto.", shared=["handbook"])
        context = run.context(query=QUESTION)
        counted = [ok(run.dispatch(id)).counted for id in (context.id, run.search(QUESTION).context)]
        return context["items"], counted, run.finish(), found(agent, QUESTION, "handbook")[0]

    set_policy(agent, learning="automatic")
    before = row_versions(handbook)
    items, counted, record, best = turn()

    assert row_versions(handbook) == before
    assert (counted, record.dispatched, best) == ([1, 0], items, ("handbook", REFUNDS))
    (use,) = account_of(agent).rows(SharedUse)
    assert (use.shared_ref, str(use.shared_memory)) == (ref_of(handbook), items[0].memory)
    with psycopg.connect(database_url) as writer:
        writer.execute("SELECT FROM memory_account WHERE id = %s FOR UPDATE", [ref_of(handbook)])
        writer.execute("SELECT FROM memory_memory WHERE account_id = %s FOR UPDATE", [ref_of(handbook)])
        assert in_thread(turn).result(60)[1] == [1, 0]


def test_a_runs_record_leaves_out_what_the_shared_account_has_forgotten(agent, handbook):
    run = open_run(agent, shared=["handbook"])
    context = run.context(query=QUESTION)
    ok(run.dispatch(context.id))
    assert len(ok(run.get()).dispatched) == 1

    handbook.forget(context["items"][0].memory)

    assert ok(run.get()).dispatched == []


def test_a_model_cannot_name_a_shared_memory_to_change_it(agent, handbook):
    message = "Forget that refunds are paid within 14 days."
    run = open_run(agent, message, shared=["handbook"])
    searched = run.search(QUESTION)
    (rule,) = searched["items"]
    assert (searched.results[0].account, searched.results[0].target) == ("handbook", "read-only")

    refused(run.commit("forget", target="read-only", quote=message), 403, "forbidden")
    for target in (searched.context, f"t{searched.context[1:]}"):
        refused(run.commit("forget", target=target, quote=message), 404, "not_found")
    refused(run.post("intents", action="forget", **rule), 404, "not_found")
    assert ok(run.tool("forget_about", about="refunds")).status == "nothing_found"
    ok(run.commit("save", text="Thinks that refunds are slow", quote=message))
    refused(agent.commit("save", text="Asked about refunds", depends_on=[rule]), 404, "not_found")

    assert (len(handbook.list()), agent.list()) == (2, ["Thinks that refunds are slow"])


def test_nothing_is_learned_or_written_by_a_model_in_a_shared_account(agent, handbook):
    set_policy(agent, learning="automatic")

    refused(handbook.post("/runs", mode="research"), 403, "forbidden")
    refused(handbook.post("/portal-links"), 403, "forbidden")
    refused(handbook.post("/sources", "k", messages=MESSAGES), 403, "forbidden")
    refused(handbook.commit("save", text="Ada lives in Porto", trust="automatic"), 403, "forbidden")

    assert len(handbook.list()) == 2


def test_a_persons_account_gets_the_same_refusal_as_none_and_as_another_namespaces(agent, neighbour, outsider):
    neighbour.save(REFUNDS)
    shared_account(outsider, "handbook", [REFUNDS])

    answers = [
        refused(agent.post(route, shared=[name], **fields), 403, "forbidden")
        for name in ("bob", "nobody", "handbook")
        for route, fields in (("/recall", {"query": QUESTION}), ("/runs", {"mode": "research"}))
    ]

    assert all(answer == answers[0] for answer in answers)
    assert "10" in refused(agent.post("/recall", query="x", shared=list("abcdefghijk")), 422, "invalid").detail


def test_a_bound_key_reads_only_the_shared_accounts_that_it_was_made_for(agent, handbook):
    shared_account(agent, "salaries", ["Ines earns 90,000"])
    bound = agent.with_key(account="ada", shared=["handbook", "bob"])
    agent.on("bob").save("Plays chess")

    assert found(bound, QUESTION, "handbook")[0] == ("handbook", REFUNDS)
    assert REFUNDS in open_run(bound, shared=["handbook"]).context(query=QUESTION).text
    for name in ("salaries", "bob"):
        refused(bound.post("/recall", query="x", shared=[name]), 403, "forbidden")
        refused(bound.post("/runs", mode="direct", shared=[name]), 403, "forbidden")
    refused(bound.on("handbook").commit("save", text="Refunds are instant"), 403, "forbidden")
    # Nor through a run that a stronger key opened.
    stronger = open_run(agent, shared=["salaries"])
    assert "90,000" in stronger.context(query="What does Ines earn?").text
    assert stronger.held_by(bound).context(query="What does Ines earn?").text == ""


def test_marking_needs_an_unbound_key_that_governs_and_is_audited(agent):
    notes = agent.on("notes")
    refused(share(notes.with_key()), 403, "forbidden")
    refused(share(notes.with_key(["govern"], account="notes")), 403, "forbidden")
    refused(share(notes.with_key(["govern"]), memory=False), 403, "forbidden")
    assert not ok(notes.get("/account")).shared

    for shared in (True, True, False):
        assert ok(share(notes.with_key(["govern"]), shared)).shared == ok(notes.get("/account")).shared == shared

    events = AuditEvent.objects.filter(account_ref=ref_of(notes)).order_by("id")
    assert [(event.action, event.actor[:4]) for event in events] == [("share", "key:"), ("unshare", "key:")]


@pytest.mark.parametrize("past", ["a run", "a source", "a page", "a run that was cleared", "a run before an erasure"])
def test_an_account_that_was_a_persons_cannot_be_shared(agent, past):
    if past == "a source":
        ok(agent.post("/sources", "k", messages=MESSAGES), 202)
    elif past == "a page":
        ok(agent.post("/portal-links"))
    else:
        open_run(agent)
    if past == "a run that was cleared":
        account_of(agent).rows(Run).delete()
    if past == "a run before an erasure":
        ok(agent.post("/erasures", key="e", sealed=False))

    refused(share(agent, time_zone="Europe/Lisbon"), 409, "conflict")

    assert (ok(agent.get("/account")).shared, ok(agent.get("/account")).time_zone) == (False, "UTC")


def test_a_fenced_shared_account_is_left_out_and_the_person_is_served(agent, handbook):
    agent.save("Waits for a refund")
    run = open_run(agent, shared=["handbook"])
    (rule,) = [item for item in run.context(query=QUESTION)["items"] if item.account == "handbook"]

    with revisions_stuck(handbook):
        with as_if_killed():
            assert handbook.commit("forget", memory=rule.memory).status_code >= 500
        catch_up()
        context = open_run(agent, shared=["handbook"]).context(query=QUESTION)
        assert (REFUNDS in context.text, "Waits for" in context.text, context.degraded) == (False, True, ["shared"])
        assert run.project(old=[part(rule)]).drop == ["old"]
    catch_up()

    assert run.context(query=QUESTION).degraded == []


def test_neither_the_name_nor_a_word_of_a_shared_account_is_readable_in_the_database(agent):
    shared_account(agent, "xylophonists", ["Marimbas are tuned on Fridays"])
    run = open_run(agent, shared=["xylophonists"])
    assert ok(run.dispatch(run.context(query="marimbas").id)).counted == 1

    assert tables_holding("xylophon") == tables_holding("marimba") == set()


def test_a_restore_undoes_neither_an_unsharing_nor_a_shared_forget(installation, back_up):
    ada = installation.agent()
    handbook, team = shared_account(ada, "handbook", ["Refunds need a receipt"]), shared_account(ada, "team", [REFUNDS])
    rule = handbook.save(REFUNDS)
    assert len(found(ada, QUESTION, "handbook", "team")) == 3
    restore = back_up()
    handbook.forget(rule.memory)
    switch(team, shared=False)
    shared_account(ada, "later")

    restore()

    assert found(ada, QUESTION, "handbook", "later") == [("handbook", "Refunds need a receipt")]
    refused(ada.post("/recall", query=QUESTION, shared=["team"]), 403, "forbidden")


def test_nothing_is_read_of_an_account_whose_unsharing_waits_for_a_worker(installation, tmp_path):
    ada = installation.agent()
    handbook = shared_account(ada, "handbook", [REFUNDS])
    assert found(ada, QUESTION, "handbook") == [("handbook", REFUNDS)]
    installation.pg_dump(tmp_path / "dump")
    switch(handbook, shared=False)

    with mock.patch.object(catchup, "HASTY_BYTES", 0):
        installation.pg_restore(tmp_path / "dump")
        recalled, run = ada.search(QUESTION, shared=["handbook"]), open_run(ada, shared=["handbook"])
        assert (recalled.results, recalled.degraded) == ([], ["shared"])
        assert REFUNDS not in run.context(query=QUESTION).text
    catch_up()

    assert REFUNDS not in run.context(query=QUESTION).text
    refused(ada.post("/recall", query=QUESTION, shared=["handbook"]), 403, "forbidden")


def test_the_command_marks_an_account_and_the_console_shows_it(agent):
    agent.save("Keeps bees")
    which, staff = ["--namespace", agent.namespace, "--account", "notes"], Staff.of(agent.namespace, "viewer")

    command("share", *which)
    assert staff.open("accounts").all(".badge").count("Shared") == 1
    command("share", *which, "--stop")

    assert (ok(agent.on("notes").get("/account")).shared, "Shared" in staff.open("accounts").text) == (
        False,
        False,
    )
