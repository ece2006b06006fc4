import io
import json
from dataclasses import replace
from uuid import uuid4

import pytest
from django.core.management import CommandError

from governance.access.links import create_link
from governance.erasure import namespace_running
from governance.erasure.namespace_stores import own_tables
from governance.erasure.requests import begin_erasure
from governance.models import Invitation, Membership, Search, Webhook
from integrations.mcp.grants import Grant
from memory.access.accounts import Address
from memory.access.credentials import create_key
from memory.base import sql
from memory.base.errors import PartitionErased
from memory.commits.actors import Actor
from memory.commits.commands import Save
from memory.commits.transaction import commit
from memory.jobs.running import drain
from memory.learning.llm import budget
from memory.models import Account, ApiKey, AuditEvent, ModelCalls, Namespace
from memory.vault.keys import get_vault
from memory.vault.stores import FolderStore
from tests.governance.administration.helpers import as_json, every, finish
from tests.governance.console.helpers import Staff, dead_job, new_client, visit
from tests.governance.erasing import counts, erase, fill, trigger
from tests.governance.test_webhooks import create, run
from tests.memory.helpers import ref_of
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.operators import erase_namespace, namespace_report
from tests.support.runs import open_run, set_policy

ROWS_OF_ACCOUNTS = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = current_schema() AND column_name IN ('account_id', 'account_ref')"""


def left_of(agent):
    """Found without the declarations that an erasure goes by."""
    ref = ref_of(agent)
    rows = {
        str(table): sql.query(f"SELECT count(*) FROM {table} WHERE {column} = %s", [ref])[0][0]
        for table, column in sql.query(ROWS_OF_ACCOUNTS)
    }
    own = Account.objects.values("generation", "sealed", "erasing", "has_key", "ciphertext", "size").get(id=ref)
    return rows, own, [name for name in get_vault().store.list("") if ref.hex in name]


def test_each_account_leaves_what_its_own_erasure_would_and_a_neighbour_survives(agent, neighbour, outsider, operator):
    twin, survivor = outsider, outsider.on("bob")
    for each in (agent, neighbour, twin, survivor):
        fill(each)
        dead_job(each)
    before = left_of(survivor)
    assert before[2]
    erase(twin, sealed=True)

    report = erase_namespace(operator, reference="OFF-77")

    assert (report.status, report.reference, report.accounts) == ("verified", "OFF-77", {"erased": 2, "remaining": 0})
    assert left_of(agent) == left_of(neighbour) == left_of(twin)
    assert left_of(survivor) == before
    assert counts(report, "removed").items() >= {"account keys": 2, "account name": 2, "api keys": 1}.items()
    assert not counts(report, "remaining")
    assert "keeps many bees" in survivor.list()


def test_its_keys_staff_webhooks_and_policy_go_and_another_namespaces_stay(agent, outsider, operator, receiver):
    def held(each):
        tables = (ApiKey, Invitation, Membership, ModelCalls, Webhook)
        return [model.objects.filter(namespace__name=each.namespace).count() for model in tables]

    member = Staff.of(agent.namespace, "admin")
    Membership.objects.create(user=member.user, namespace=Namespace.objects.get(name=outsider.namespace), role="admin")
    for each in (agent, outsider):
        each.save("keeps bees")
        create(each, receiver.url)
        set_policy(each, application_name="Honey Shop")
        ok(each.request("POST", "/invitations", json={"role": "admin"}))
        budget.spend(Namespace.objects.get(name=each.namespace))
    assert held(agent) == [1] * 5

    erase_namespace(operator)
    run()

    assert (held(agent), held(outsider), receiver.received) == ([0] * 5, [1] * 5, [])
    assert Namespace.objects.get(name=agent.namespace).policy == {}
    assert (member.open("jobs").status, replace(member, namespace=outsider.namespace).open("jobs").status) == (404, 200)


def test_every_table_that_points_to_a_namespace_is_emptied_or_known_to_stay(database_url):
    statement = """
        SELECT table_name::text FROM information_schema.columns
        WHERE table_schema = current_schema() AND column_name = 'namespace_id'"""

    staying = {table for (table,) in sql.query(statement)} - {model._meta.db_table for model in own_tables()}

    assert staying == {"memory_account", "memory_auditevent", "governance_erasure", "governance_namespaceerasure"}


def test_a_searchs_key_goes_with_it_or_the_report_fails(agent, operator, monkeypatch):
    agent.save("Owes Ines Marques money")
    search = Search.objects.get(id=ok(agent.request("POST", "/searches", json={"text": "Marques"}), 202).id)
    drain(id=search.job_id)
    name, store, delete = search.key_name, get_vault().store, FolderStore.delete
    assert (store.holds_copy(name), search.results.count()) == (True, 1)
    with monkeypatch.context() as keeping:
        keeping.setattr(FolderStore, "delete", lambda self, each: each == name or delete(self, each))
        assert erase_namespace(operator).status == "failed"

    assert erase_namespace(operator).status == "verified"
    assert not store.holds_copy(name)


def test_a_search_that_passed_over_an_account_during_its_erasure_holds_nothing_up(agent, operator):
    agent.save("Owes Ines Marques money")
    address = Address.of(Namespace.objects.get(name=agent.namespace), agent.account)
    closing = begin_erasure(address, "closing", sealed=True, actor="test")
    search = Search.objects.get(id=ok(agent.request("POST", "/searches", json={"text": "Marques"}), 202).id)
    drain(id=search.job_id)
    drain(id=closing.job)
    assert search.skipped.count() == 1

    report = erase_namespace(operator)

    assert (report.status, counts(report, "removed")["searches"], search.skipped.count()) == ("verified", 1, 0)


def test_an_account_that_the_ledger_brings_back_during_the_last_count_is_erased_too(agent, operator, monkeypatch):
    agent.save("keeps bees")
    count_rows, late = namespace_running.count_rows, [uuid4()]

    def count_beside_a_catch_up(namespace):
        if late:
            Account.objects.create(id=late.pop(), namespace=namespace)
        return count_rows(namespace)

    monkeypatch.setattr(namespace_running, "count_rows", count_beside_a_catch_up)

    assert erase_namespace(operator, 202).status == "running"
    report = finish(operator)

    assert (report.status, report.accounts) == ("verified", {"erased": 2, "remaining": 0})


def test_every_way_in_closes_at_the_fence_before_any_account_is_reached(agent, operator, left_to_a_worker, receiver):
    agent.save("keeps bees")
    namespace = Namespace.objects.get(name=agent.namespace)
    model, admin = open_run(agent), Staff.of(agent.namespace, "admin")
    page = visit(new_client(), create_link(Address.of(namespace, "ada"), "test", "")[0]).press("Continue")
    assert "keeps bees" in page.html
    ok(agent.request("POST", f"/webhooks/{create(agent, receiver.url).id}/test"))

    progress = erase_namespace(operator, 202)
    run()

    assert (progress.status, progress.signature, progress.accounts.remaining) == ("running", None, 1)
    assert ok(operator.request("GET", f"/namespaces/{agent.namespace}")).status == "erasing"
    assert "erased" in refused(agent.get("/memories"), 401, "unauthenticated").detail
    refused(model.tool("search_memory", query="bees"), 401, "unauthenticated")
    assert (visit(page.client, page.url).status, admin.open("accounts").status, receiver.received) == (403, 404, [])
    # As an import, a local MCP client or a job would, none of which has a key.
    for name in ("ada", "newcomer"):
        with pytest.raises(PartitionErased):
            commit(Actor(Address.of(namespace, name), "test"), "late", Save(action="save", text="too late"))
    with pytest.raises(PartitionErased):
        command("export", "--namespace", agent.namespace, "--account", "ada")
    assert finish(operator).accounts == {"erased": 1, "remaining": 0}


def test_the_name_is_never_used_again_and_the_report_and_the_log_stay_readable(agent, operator):
    agent.save("keeps bees")
    report, path = erase_namespace(operator), f"/namespaces/{agent.namespace}"

    refused(operator.request("POST", "/namespaces", json={"name": agent.namespace}), 410, "partition_erased")
    refused(operator.request("POST", f"{path}/keys"), 410, "partition_erased")
    refused(operator.request("PATCH", path, json={"policy": {}}), 410, "partition_erased")
    with pytest.raises(PartitionErased):
        create_key(agent.namespace, actor="test")
    assert erase_namespace(operator, reference="again") == namespace_report(operator) == report
    assert as_json("namespace", "report", agent.namespace) == [report]
    assert [each.outcome for each in every(operator, f"{path}/audit", action="erase_namespace")] == [
        "verified",
        "fenced",
    ]


def test_the_command_asks_first_and_its_report_is_checked_offline(agent, operator, tmp_path, monkeypatch):
    agent.save("keeps bees")
    (preview,) = as_json("namespace", "erase", agent.namespace, "--dry-run")
    assert preview == erase_namespace(operator, dry_run=True)
    assert counts(preview, "remaining").items() >= {"memories": 1, "api keys": 1}.items()
    monkeypatch.setattr("sys.stdin", io.StringIO(f"yes\n{agent.namespace}\n"))
    with pytest.raises(CommandError, match="nothing was erased"):
        command("namespace", "erase", agent.namespace)
    assert agent.list() == ["keeps bees"]

    (file := tmp_path / "report.json").write_text(command("namespace", "erase", agent.namespace))

    check = ["verify_report", file, f"--public-key={every(operator, '/signing-keys')[0].public_key}"]
    assert f"The namespace {agent.namespace} was erased" in command(*check)
    assert not any(each in file.read_text() for each in ('"ada"', "bees", str(ref_of(agent))))
    file.write_text(json.dumps(json.loads(file.read_text()) | {"namespace": "another"}))
    with pytest.raises(CommandError, match="does not hold"):
        command(*check)


def test_accounts_that_were_erased_before_are_counted_and_one_that_started_again_is_sealed(agent, neighbour, operator):
    for each in (agent, neighbour):
        each.save("keeps bees")
        erase(each, sealed=each is neighbour)
    agent.save("keeps hens")

    report = erase_namespace(operator)

    assert (report.accounts.erased, counts(report, "removed")["memories"]) == (2, 1)
    assert left_of(agent)[2] == []


def test_a_vault_that_cannot_delete_fails_the_request_before_anything_changes(agent, operator, monkeypatch):
    agent.save("keeps bees")
    with monkeypatch.context() as keeping:
        keeping.setattr(FolderStore, "delete", lambda *_: None)
        assert erase_namespace(operator, 503).detail.startswith("Nothing was erased")

    assert agent.list() == ["keeps bees"]


def test_an_account_that_cannot_be_emptied_holds_up_no_other_and_fails_the_report(agent, neighbour, operator):
    for each in (neighbour, agent):
        open_run(each)
    with trigger("BEFORE DELETE ON memory_run", f"OLD.account_id = '{ref_of(agent)}'", "RETURN NULL"):
        failed = erase_namespace(operator)
        with pytest.raises(CommandError, match="not empty"):
            command("namespace", "report", agent.namespace)

    assert (failed.status, failed.accounts) == ("failed", {"erased": 1, "remaining": 1})
    assert counts(failed, "remaining")["runs"] == 1
    assert "verified" in command("namespace", "erase", agent.namespace)


@pytest.mark.parametrize("door", ["import", "mcp"])
def test_a_command_that_makes_namespaces_records_that_and_refuses_an_erased_name(agent, operator, tmp_path, door):
    (rows := tmp_path / "rows.jsonl").write_text('{"text": "Keeps bees", "account": "bob"}')

    def use(namespace):
        return (
            command("import", rows, "--namespace", namespace) if door == "import" else Grant.of_owner(namespace, "bob")
        )

    for _ in range(2):
        use(new := f"{agent.namespace}-new")
    erase_namespace(operator)

    assert AuditEvent.objects.filter(namespace__name=new, action="create_namespace").count() == 1
    with pytest.raises(PartitionErased, match="its name cannot be used again"):
        use(agent.namespace)
