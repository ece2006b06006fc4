"""A ledger entry that cannot be applied fences its own account, says so, and holds up nobody else."""

import json
import logging
from unittest import mock
from uuid import UUID

import psycopg
import pytest
from django.core.management import CommandError
from django.db import OperationalError

from config import database
from governance.recovery import catchup
from governance.recovery.catchup import catch_up
from governance.status import status
from memory.access.accounts import Address
from memory.base.errors import Fenced, SetupError
from memory.commits.actors import Actor
from memory.commits.commands import Withdraw
from memory.commits.forget import ForgetEntry
from memory.commits.transaction import commit
from memory.commits.withdraw import WithdrawEntry
from memory.jobs.running import drain
from memory.models import StuckEntry
from memory.vault import ledger
from memory.vault.keys import get_vault
from tests.governance.console.helpers import Staff
from tests.governance.portal.people import Person
from tests.memory.helpers import ref_of
from tests.support import large
from tests.support.agents import ok, refused
from tests.support.installation import command, erase
from tests.support.ledger import as_if_killed, revisions_stuck
from tests.support.runs import open_run


@pytest.fixture
def bob(ada):
    bob = ada.on("bob")
    bob.save("plays chess")
    return bob


def assert_fenced(agent, number=1):
    for response in (agent.get("/memories"), agent.post("/recall", query="bees"), agent.commit("save", text="rows")):
        assert f"ledger entry {number} " in refused(response, 503, "unavailable").detail


def assert_served(agent):
    agent.forget(agent.save("sails").memory)
    assert agent.recall("chess") == ["plays chess"]


def test_a_forget_that_cannot_be_applied_fences_only_its_account_and_names_its_cause(installation, ada, bob, caplog):
    saved = ada.save("keeps bees")
    ada.save("keeps hens")
    with revisions_stuck(ada):
        assert ada.commit("forget", "f", memory=saved.memory).status_code >= 500

        assert_fenced(ada)
        assert_served(bob)
        installation.restart()
        assert_fenced(ada)
        assert_served(bob)
        assert erase(bob).status == "verified"
        assert ada.http.get("/readyz").status_code == 200
        with pytest.raises(CommandError, match=rf"Ledger entry 1 \(forget\).*{ref_of(ada)}.*it sticks"):
            command("status")
        logged = [each.getMessage() for each in caplog.records if each.levelno == logging.ERROR]
        assert any("Ledger entry 1 (forget)" in line and "it sticks" in line for line in logged)

    drain(handler="catch_up")

    assert ada.list() == ["keeps hens"]
    assert ada.forget(saved.memory, key="f").replayed
    assert status()["stuck_entries"]["count"] == StuckEntry.objects.count() == 0


def test_a_fenced_account_is_read_through_no_door(ada):
    saved = ada.save("keeps bees")
    run, person, staff = open_run(ada), Person.of(ada), Staff.of("app", "admin")
    mem0 = {"Authorization": f"Token {ada.key}"}
    console = f"/console/ns/app/accounts/{ref_of(ada)}"
    doors = {
        "memory": lambda: ada.get(f"/memories/{saved.memory}"),
        "history": lambda: ada.get(f"/memories/{saved.memory}/revisions"),
        "export": lambda: ada.get("/export"),
        "context": lambda: ada.request("POST", f"/runs/{run.id}/context", json={"query": "bees"}),
        "mem0": lambda: ada.http.get(f"/mem0/v1/memories/{saved.memory}/", headers=mem0),
        "person": lambda: person.get("/me/"),
        "console": lambda: staff.client.get(f"{console}/"),
        "console's memory": lambda: staff.client.get(f"{console}/memories/{saved.memory}/"),
    }
    assert [name for name, door in doors.items() if "keeps bees" not in door().content.decode()] == []

    with revisions_stuck(ada):
        ada.commit("forget", memory=saved.memory)

        answers = {name: door() for name, door in doors.items()}
    assert {name: each.status_code for name, each in answers.items()} == dict.fromkeys(doors, 503)


def test_a_forget_that_fails_once_is_finished_by_its_own_request(ada):
    saved = ada.save("keeps bees")
    apply, failures = ForgetEntry.apply, [OperationalError()]

    def fail_once(*given):
        if failures:
            raise failures.pop()
        apply(*given)

    with mock.patch.object(ForgetEntry, "apply", fail_once):
        refused(ada.commit("forget", memory=saved.memory), 503, "unavailable")

    assert ada.list() == []


def test_backup_and_restore_go_on_and_later_entries_of_the_account_wait_their_turn(installation, ada, bob, tmp_path):
    bees, hens, sails = ada.save("keeps bees"), ada.save("keeps hens"), bob.save("sails far")
    with revisions_stuck(ada):
        ada.commit("forget", memory=bees.memory)
        command("backup", tmp_path / "backup")
    catch_up()
    ada.forget(hens.memory)
    bob.forget(sails.memory)

    # The backup has the trigger too.
    printed = installation.restore(tmp_path / "backup")

    assert "forget (1)" in printed
    assert "Not yet applied: 2" in printed
    assert [each["cause"] for each in status()["stuck_entries"]["oldest"]][1] == "It waits for entry 1."
    assert_fenced(ada)
    assert_served(bob)
    with psycopg.connect(installation.database_url) as admin:
        admin.execute("DROP FUNCTION stick CASCADE")
    assert catch_up() == 2
    assert ada.list() == []


def test_a_fenced_account_can_be_erased_and_used_again(installation, ada, tmp_path):
    saved = ada.save("keeps bees")
    installation.pg_dump(tmp_path / "dump")
    with mock.patch.object(ForgetEntry, "apply", side_effect=ArithmeticError):
        ada.commit("forget", memory=saved.memory)
        assert_fenced(ada)

        assert erase(ada, sealed=False).status == "verified"
        catch_up()
        assert ada.list() == []

        installation.pg_restore(tmp_path / "dump")
        assert_fenced(ada)
        assert [each.kind for each in StuckEntry.objects.all()] == ["forget"]
        catch_up()
        ada.save("keeps hens")
        assert ada.list() == ["keeps hens"]


def test_an_account_that_the_database_has_never_seen_is_fenced_too(installation, ada, tmp_path):
    installation.pg_dump(tmp_path / "dump")
    ada.forget(ada.save("keeps bees", key="k1").memory)
    installation.pg_restore(tmp_path / "dump")

    with mock.patch.object(ForgetEntry, "apply", side_effect=ArithmeticError):
        refused(ada.commit("save", "k1", text="keeps bees"), 503, "unavailable")
    catch_up()

    assert ada.save("keeps bees", key="k1").current.status == "forgotten"


def test_no_request_waits_for_another_accounts_lock_or_large_entry(installation, ada, bob, monkeypatch):
    cy = ada.on("cy")
    saved = {agent.account: agent.save("keeps bees").memory for agent in (ada, cy)}
    large.revise(cy, saved["cy"], 50)
    monkeypatch.setattr(catchup, "HASTY_BYTES", 5000)
    with mock.patch.object(ForgetEntry, "apply", side_effect=OperationalError), as_if_killed():
        for agent in (ada, cy):
            agent.commit("forget", memory=saved[agent.account])

    with psycopg.connect(installation.database_url) as holder:
        holder.execute("SELECT FROM memory_account WHERE id = %s FOR UPDATE", [ref_of(ada)])
        database.disconnect()
        assert_served(bob)
        assert_fenced(ada)
        assert_fenced(cy, number=2)
    drain(handler="catch_up")

    assert ada.list() == cy.list() == []


def test_an_entry_of_a_later_release_fences_its_account_and_one_that_names_nobody_stops_all(installation, ada, bob):
    ada.save("keeps bees")
    later = {"format": 1, "kind": "whisper", "namespace": "app", "account": str(ref_of(ada))}
    ledger.append(get_vault().store, json.dumps(later).encode(), after=0)

    installation.restart()

    assert_fenced(ada)
    assert_served(bob)
    assert "later release" in status()["needs_a_person"][0]
    number = ledger.append(get_vault().store, b'{"kind": "forg', after=0)
    with pytest.raises(SetupError, match=f"entry {number} is damaged"):
        installation.restart()


@pytest.mark.parametrize("since", ["nothing", "replace", "confirm", "supersede", "save"])
def test_a_withdrawal_whose_transaction_failed_spares_what_the_person_did_since(agent, since):
    saved = agent.save("keeps bees", trust="automatic")
    upkeep = Actor(Address.named(agent.namespace, agent.account), "upkeep", "automatic")
    failing = mock.patch.object(WithdrawEntry, "apply", side_effect=OperationalError)
    with failing, as_if_killed(), pytest.raises(OperationalError):
        commit(upkeep, "w", Withdraw(action="withdraw", memory=UUID(saved.memory), revision=1))
    named = {"memory": saved.memory, "revision": 1}
    fields = {"confirm": named, "save": {"text": "keeps bees"}}.get(since, named | {"text": "keeps wasps"})
    if since != "nothing":
        ok(agent.commit(since, **fields))

    assert catch_up() == 1

    assert agent.get(f"/memories/{saved.memory}").status_code == (404 if since == "nothing" else 200)


def test_a_withdrawal_holds_in_a_backup_that_has_earlier_changes_which_it_never_saw(installation, ada, tmp_path):
    saved = ada.save("keeps bees", trust="automatic")
    installation.pg_dump(tmp_path / "first")
    ada.replace(saved, labels=["pets"])
    installation.pg_dump(tmp_path / "second")
    installation.pg_restore(tmp_path / "first")
    assert ada.list() == ["keeps bees"]
    upkeep = Actor(Address.named("app", "ada"), "upkeep", "automatic")
    commit(upkeep, "w", Withdraw(action="withdraw", memory=UUID(saved.memory), revision=1))

    installation.pg_restore(tmp_path / "second")

    assert ada.list() == []


def test_an_erasure_that_passes_a_stuck_forget_still_refuses_its_redelivered_save(installation, ada, tmp_path):
    ada.save("keeps hens")
    installation.pg_dump(tmp_path / "dump")
    ada.forget(ada.save("keeps bees", key="k1").memory)
    installation.pg_restore(tmp_path / "dump")
    with mock.patch.object(ForgetEntry, "apply", side_effect=ArithmeticError):
        assert_fenced(ada)
        erase(ada, sealed=False)
    catch_up()

    refused(ada.commit("save", "k1", text="keeps bees"), 410, "partition_erased")
    assert ada.list() == []


def test_an_export_of_a_fenced_account_is_not_imported_under_another_name(ada, tmp_path):
    saved = ada.save("keeps bees")
    (tmp_path / "ada.json").write_bytes(ada.get("/export").content)

    with revisions_stuck(ada):
        ada.commit("forget", memory=saved.memory)
        with pytest.raises(Fenced):
            command("import", tmp_path / "ada.json", "--namespace=app", "--account=cy")

    assert ada.on("cy").list() == []


def test_an_entry_that_costs_the_connection_is_fenced_like_any_other(installation, ada, bob):
    saved, sails = ada.save("keeps bees"), bob.save("sails far")
    with mock.patch.object(ForgetEntry, "apply", side_effect=OperationalError), as_if_killed():
        ada.commit("forget", memory=saved.memory)
        bob.commit("forget", memory=sails.memory)

    with revisions_stuck(ada, by="PERFORM pg_terminate_backend(pg_backend_pid())"):
        installation.restart()

        assert_fenced(ada)
        assert_served(bob)


def test_attempts_at_a_stuck_entry_add_nothing_to_the_ledger(ada):
    saved = ada.save("keeps bees")
    with mock.patch.object(ForgetEntry, "apply", side_effect=OperationalError), as_if_killed():
        ada.commit("forget", memory=saved.memory)
    ada.replace(saved, "keeps wasps")

    with revisions_stuck(ada):
        assert catch_up() == catch_up() == 0

    assert len(list(get_vault().store.list("ledger/"))) == 1
    catch_up()
    assert ada.list() == []
