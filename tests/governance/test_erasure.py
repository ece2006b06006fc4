import io
import json
import uuid

import pytest
from django.core.management import CommandError
from django.db import connection, transaction

from governance import stores
from governance.administration.healing import revive
from governance.erasure.requests import request_erasure
from governance.models import Erasure
from memory.access.accounts import Address
from memory.base.errors import PartitionErased, Unavailable
from memory.commits.actors import Actor
from memory.commits.commands import Save
from memory.commits.transaction import commit
from memory.job_kinds import EMBED
from memory.jobs.queueing import enqueue
from memory.models import Job, Memory, Receipt, Revision, Vector
from memory.vault.keys import get_vault
from tests.governance.erasing import command, counts, erase, fill, finish, trigger
from tests.memory.helpers import account_of, now, ref_of
from tests.memory.jobs.helpers import job, run_now
from tests.support.agents import ok, refused

FILLED = {
    "account keys": 1,
    "account name": 1,
    "dependencies": 1,
    "revisions": 3,
    "vectors": 2,
    "memories": 3,
    "receipts": 5,
    "tombstones": 2,
    "retired leaves": 1,
    "earlier vectors": 1,
}


@pytest.mark.parametrize("rows_at_once", [1, 2, 2000])
def test_erasure_leaves_only_stubs_and_spares_the_neighbours(agent, neighbour, outsider, monkeypatch, rows_at_once):
    monkeypatch.setattr(stores, "ROWS_AT_ONCE", rows_at_once)
    for each in (agent, neighbour, outsider):
        fill(each)
    enqueue(EMBED, account_of(agent))

    report = erase(agent)

    assert (report.status, counts(report, "removed")) == ("verified", FILLED | {"jobs": 1})
    assert {store.remaining for store in report.stores} == {0}
    left = {table.model for table in stores.tables() if table.model.objects.filter(account_id=ref_of(agent)).exists()}
    assert left == {Receipt}
    for stub in Receipt.objects.filter(account_id=ref_of(agent)).values():
        assert {name for name, value in stub.items() if value} == {"id", "account_id", "generation", "key_hash"}
    assert account_of(agent).ciphertext is None
    assert agent.list() == agent.recall("bees") == []
    assert neighbour.recall("bees")[0] == outsider.recall("bees")[0] == "keeps many bees"


def test_rows_from_before_the_erasure_can_no_longer_be_opened(agent, neighbour):
    ours, theirs = (Revision.objects.get(memory_id=each.save("keeps bees").memory) for each in (agent, neighbour))

    erase(agent)
    agent.save("plays the oboe")

    assert theirs.content.text == "keeps bees"
    with pytest.raises(Unavailable, match="not in the vault"):
        _ = ours.content


@pytest.mark.parametrize("used", [True, False])
def test_a_seal_refuses_everything_and_no_call_lifts_it(agent, used):
    if used:
        fill(agent)

    assert erase(agent, sealed=True).status == "verified"
    again = erase(agent, sealed=False)

    assert (again.status, again.sealed) == ("verified", True)
    for response in (agent.commit("save", text="bees"), agent.get("/memories"), agent.post("/recall", query="bees")):
        refused(response, 410, "partition_erased")


def test_after_an_unsealed_erasure_new_writes_work_and_old_work_is_refused(agent):
    fill(agent)
    issued, old = now(), account_of(agent)
    actor = Actor(Address.named(agent.namespace, agent.account), "a run", generation=old.generation)

    erase(agent)
    agent.save("plays the oboe")

    refused(agent.commit("save", key="first", text="keeps bees"), 410, "partition_erased")
    refused(agent.commit("save", text="keeps bees", issued_at=issued), 410, "partition_erased")
    with pytest.raises(PartitionErased):
        commit(actor, "late", Save(action="save", text="keeps bees"))
    run_now(id=(id := enqueue(EMBED, old)))
    assert job(id).state == "cancelled"
    assert agent.list() == ["plays the oboe"]


def test_a_repeated_key_gets_its_report_and_erases_nothing_more(agent, neighbour):
    fill(agent)
    report = erase(agent, key="k", reference="DSR-1")
    agent.save("plays the oboe")

    assert erase(agent, key="k", reference="DSR-1") == report
    refused(agent.post("/erasures", "k", sealed=True, reference="DSR-1"), 422, "idempotency_key_reused")
    refused(agent.post("/erasures", "k", sealed=False), 422, "idempotency_key_reused")
    assert agent.list() == ["plays the oboe"]
    assert erase(neighbour, key="k", reference="DSR-1").id != report.id


def test_a_dry_run_counts_what_would_go_and_changes_nothing(agent, neighbour):
    fill(agent)

    assert counts(ok(agent.post("/erasures", sealed=True, dry_run=True)), "remaining") == FILLED
    assert counts(ok(neighbour.post("/erasures", sealed=True, dry_run=True)), "remaining") == {}
    assert "3  revisions" in command("erase", "--namespace", agent.namespace, "--account", "ada", "--dry-run")

    assert len(agent.list()) == 2
    assert ok(agent.get("/erasures")).results == []


def test_bad_requests_erase_nothing(agent):
    agent.save("keeps bees")

    refused(agent.post("/erasures", sealed=True), 400, "idempotency_key_missing")
    for body in ({}, {"sealed": "yes"}, {"sealed": True, "account": ""}, {"sealed": True, "reference": "a\0b"}):
        refused(agent.post("/erasures", "k", **body), 422, "invalid")
    refused(agent.with_key().post("/erasures", "k", sealed=True), 403, "forbidden")

    assert agent.list() == ["keeps bees"]


def test_reports_are_found_by_a_name_that_is_no_longer_stored_and_only_in_their_namespace(agent, outsider):
    fill(agent)
    reports = [erase(agent), erase(agent)]

    assert ok(agent.get("/erasures")).results == reports
    assert ok(outsider.get("/erasures")).results == []
    refused(outsider.request("GET", f"/erasures/{reports[0].id}"), 404, "not_found")


def test_the_command_wants_a_choice_of_seal_and_the_name_typed_again(agent, monkeypatch):
    fill(agent)
    arguments = ["erase", "--namespace", agent.namespace, "--account", "ada"]
    monkeypatch.setattr("sys.stdin", io.StringIO("Ada\nada\n"))

    with pytest.raises(CommandError, match="Choose --sealed"):
        command(*arguments)
    with pytest.raises(CommandError, match="nothing was erased"):
        command(*arguments, "--sealed")
    assert len(agent.list()) == 2
    report = json.loads(command(*arguments, "--sealed"))

    assert (report["status"], report["sealed"], report["requested_by"]) == ("verified", True, "command line")


def test_a_table_that_may_not_be_deleted_from_fails_the_request_before_anything_changes(agent):
    fill(agent)
    address, role = Address.named(agent.namespace, "ada"), f"role_{uuid.uuid4().hex}"

    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"CREATE ROLE {role}")
        cursor.execute(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
        cursor.execute(f"REVOKE DELETE ON memory_vector FROM {role}")
        cursor.execute(f"SET LOCAL ROLE {role}")
        with pytest.raises(Unavailable, match=r"Nothing was erased.*memory_vector"):
            request_erasure(address, "k", sealed=True, actor="test")
        transaction.set_rollback(True)

    assert counts(erase(agent), "removed") == FILLED
    assert Erasure.objects.filter(account_ref=address.ref).count() == 1


def test_a_vault_that_cannot_delete_fails_the_request_before_anything_changes(agent, monkeypatch):
    fill(agent)
    monkeypatch.setattr(get_vault().store, "delete", lambda name: None)

    assert "Nothing was erased" in refused(agent.post("/erasures", "k", sealed=True), 503, "unavailable").detail

    assert len(agent.list()) == 2
    agent.save("plays the oboe")


def test_a_store_that_is_not_empty_is_reported_and_the_account_stays_fenced(agent):
    fill(agent)
    with trigger("BEFORE DELETE ON memory_tombstone", f"OLD.account_id = '{ref_of(agent)}'", "RETURN NULL"):
        failed = erase(agent)

    assert (failed.status, counts(failed, "remaining")) == ("failed", {"tombstones": 2})
    refused(agent.commit("save", text="bees"), 410, "partition_erased")
    assert finish(agent, failed).status == "failed"
    revive(Job.objects.filter(pointer__erasure=failed.id))
    mended = finish(agent, failed)
    assert (mended.status, counts(mended, "removed")) == ("verified", FILLED)
    assert not any(model.objects.filter(account_id=ref_of(agent)).exists() for model in (Memory, Vector))


def test_a_late_request_does_not_erase_what_was_written_after_a_later_erasure(agent):
    issued_at = now()
    ok(agent.post("/erasures", "later", sealed=False))
    agent.save("starts again")

    refused(agent.post("/erasures", "late", sealed=False, issued_at=issued_at), 410, "partition_erased")

    assert agent.list() == ["starts again"]
    assert ok(agent.post("/erasures", "late seal", sealed=True, issued_at=issued_at)).sealed
