"""A namespace's erasure against writes, kills, other namespaces' work and restores."""

import json
from itertools import count

import pytest
from django.db import connection

from governance.erasure import namespace_running, requests
from governance.models import Membership, Webhook
from governance.recovery.catchup import catch_up
from memory.access import namespaces
from memory.access.accounts import Address
from memory.access.locking import lock_for_writing
from memory.jobs.running import drain
from memory.jobs.work import Work
from memory.ledger import entries
from memory.models import Account, ApiKey, Job, Memory, Namespace
from memory.vault.keys import get_vault
from tests.governance.administration.helpers import finish
from tests.governance.console.helpers import Staff
from tests.governance.erasing import counts, erase
from tests.governance.test_erasure_races import holding
from tests.governance.test_webhooks import create
from tests.memory.helpers import ref_of
from tests.memory.jobs.helpers import run_now
from tests.scenarios.conftest import back_up  # noqa: F401
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.operators import erase_namespace, namespace_report, operator_for
from tests.support.threads import in_thread


class Killed(BaseException):
    """Nothing handles it, so the job stays leased as a dead worker's would."""


def keys_of(agent):
    return [name for name in get_vault().store.list("keys/") if ref_of(agent).hex in name]


def reports_in_the_ledger(name):
    store = get_vault().store
    found = (json.loads(store.get(each).data) for each in store.list("ledger/"))
    return [each["report"] for each in found if (each["kind"], each["namespace"]) == ("erase_namespace_report", name)]


def test_a_new_account_that_got_in_before_the_fence_is_erased_with_the_rest(
    agent, operator, database_url, left_to_a_worker
):
    with holding(database_url, "SELECT") as held_up, lock_for_writing(Address.named(agent.namespace, "ada"), 1):
        in_thread(lambda: erase_namespace(operator, 202)).result(30)
        erasing = in_thread(lambda: finish(operator))
        held_up(1)
        assert keys_of(agent)

    assert erasing.result(30).accounts == {"erased": 1, "remaining": 0}
    assert not keys_of(agent)


def test_a_write_that_was_let_in_and_comes_after_the_report_is_refused(agent, operator, monkeypatch):
    def overtaken(namespace):
        monkeypatch.undo()
        assert in_thread(lambda: erase_namespace(operator)).result(30).status == "verified"

    monkeypatch.setattr(namespaces, "hold", overtaken)

    refused(agent.commit("save", text="too late"), 410, "partition_erased")

    assert not Account.objects.filter(id=ref_of(agent)).exists()
    assert not keys_of(agent)


def test_another_namespaces_erasure_gets_its_turn_between_accounts(installation, monkeypatch, left_to_a_worker):
    agent, other = installation.agent("large"), installation.agent("other")
    for name in "abc":
        agent.on(name).save("keeps bees")
    monkeypatch.setattr(namespace_running, "TURN_SECONDS", 0.001)
    monkeypatch.setattr(requests, "SMALL", -1)
    operator = operator_for(agent)
    erase_namespace(operator, 202)
    theirs = erase(other, status=202)

    drain(lambda: ok(other.request("GET", f"/erasures/{theirs.id}")).status == "running", queue="urgent")

    assert namespace_report(operator).accounts.remaining >= 2
    assert Job.objects.filter(handler="erase", state="queued").count() <= 1
    assert finish(operator).status == "verified"


def test_an_account_whose_lock_is_held_holds_up_no_other(
    agent, neighbour, operator, database_url, left_to_a_worker, settings
):
    for each in (neighbour, agent):
        each.save("keeps bees")
    settings.LOCK_WAIT_SECONDS = 0.05
    erase_namespace(operator, 202)

    with holding(database_url, "SELECT FROM memory_account WHERE id = %s FOR UPDATE", ref_of(agent)):
        waiting = finish(operator)

    assert (waiting.status, waiting.accounts) == ("running", {"erased": 1, "remaining": 1})
    assert finish(operator).status == "verified"


@pytest.mark.parametrize("stride", [7, pytest.param(1, marks=pytest.mark.long)])
def test_killed_at_any_step_it_stays_fenced_and_finishes_with_one_report(
    installation, monkeypatch, left_to_a_worker, stride
):
    """A step is a write to the ledger or to a job's row, after which its transaction is lost."""

    def dying(function):
        def call(*arguments, **options):
            result = function(*arguments, **options)
            if next(steps) == fatal:
                raise Killed
            return result

        return call

    monkeypatch.setattr(Work, "save", dying(Work.save))
    monkeypatch.setattr(entries, "mark_applied", dying(entries.mark_applied))
    for fatal in count(0, stride):
        agent, steps = installation.agent(f"killed-{fatal}"), count()
        operator = operator_for(agent)
        agent.save("keeps bees")
        try:
            command("namespace", "erase", agent.namespace, "--yes")
            break
        except Killed:
            connection.close()
        catch_up()
        refused(agent.get("/memories"), 401, "unauthenticated")
        for _ in range(2):
            run_now(queue="urgent")

        report = namespace_report(operator)
        assert (report.status, counts(report, "removed")["memories"]) == ("verified", 1), fatal
        assert reports_in_the_ledger(agent.namespace) == [report]
        assert not keys_of(agent)
    assert fatal > 10


@pytest.mark.parametrize("back_up", ["postgresql", pytest.param("keepwell", marks=pytest.mark.long)], indirect=True)
def test_a_restore_brings_nothing_back_not_even_what_the_erasure_never_saw(installation, back_up, receiver):  # noqa: F811
    agent, other = installation.agent(), installation.agent("other")
    operator, late = operator_for(agent), agent.on("late")
    for each in (agent, other):
        each.save("keeps bees")
    restore_monday = back_up("monday")
    late.save("sails")
    late_key, member = agent.with_key(), Staff.of("app", "admin")
    create(agent, receiver.url)
    restore_tuesday = back_up("tuesday")
    restore_monday()
    report = erase_namespace(operator)
    assert (report.accounts.erased, bool(keys_of(late))) == (1, True)

    restore_tuesday()

    for each in (agent, late_key.on("late")):
        refused(each.get("/memories"), 401, "unauthenticated")
    member.client.force_login(member.user, "django.contrib.auth.backends.ModelBackend")
    assert member.open("accounts").status == 404
    assert (namespace_report(operator).status, namespace_report(operator).signature) == ("running", None)
    assert [finish(operator)] == reports_in_the_ledger("app") == [report]
    assert not keys_of(late)
    assert not Memory.objects.filter(account__namespace__name="app").exists()
    assert not any(model.objects.filter(namespace__name="app") for model in (ApiKey, Membership, Webhook))
    assert other.list() == ["keeps bees"]


def test_a_backup_from_before_the_namespace_does_not_free_its_name(installation, tmp_path):
    operator = operator_for(installation.agent("other"))
    installation.pg_dump(tmp_path / "backup")
    installation.agent("app").save("keeps bees")
    report = command("namespace", "erase", "app", "--yes")

    installation.pg_restore(tmp_path / "backup")

    refused(operator.request("POST", "/namespaces", json={"name": "app"}), 410, "partition_erased")
    assert command("namespace", "erase", "app") == report
    assert Namespace.objects.get(name="other").erased_at is None
