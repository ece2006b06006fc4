"""A restore undoes no withdrawal, whichever tool makes it."""

import re
import shutil
from dataclasses import replace

import pytest
from cryptography.exceptions import InvalidTag
from django.db import connection

from config.embedded.home import Home
from config.embedded.postgres import Postgres
from memory.base.errors import Unavailable
from memory.models import Account, Namespace, Revision
from memory.vault.key_files import account_key_name
from memory.vault.keys import get_vault
from tests.compatibility.releases import ROOT
from tests.governance.console.helpers import Staff
from tests.governance.portal.people import Person
from tests.support.agents import Agent, ok, over_http, refused
from tests.support.installation import command, erase
from tests.support.runs import open_run
from tests.support.servers import Service


def test_a_restore_undoes_no_withdrawal(installation, back_up):
    ada = installation.agent()
    bob, cy, never_used, revoked = ada.on("bob"), ada.on("cy"), ada.on("di"), ada.with_key()
    saved = ada.save("keeps bees", key="k1")
    ada.save("keeps hens")
    bob.save("plays chess")
    cy.save("rows", key="k1")
    assert "keeps bees" in revoked.recall("bees")
    restore = back_up()
    ada.forget(saved.memory)
    ada.save("saved too late")
    report = erase(bob)
    erase(cy, sealed=False)
    erase(never_used)
    command("key", "revoke", revoked.key)

    restore()

    assert ada.save("keeps bees", key="k1").memory == saved.memory
    assert ada.list() == ada.recall("keeps bees") == ["keeps hens"]
    refused(ada.commit("save", text="keeps bees", trust="automatic"), 409, "value_forgotten")
    refused(revoked.get("/memories"), 401, "unauthenticated")
    for sealed in (bob, never_used):
        refused(sealed.get("/memories"), 410, "partition_erased")
        refused(sealed.commit("save", text="plays go"), 410, "partition_erased")
    assert ok(bob.request("GET", f"/erasures/{report.id}")) == report
    assert not Revision.objects.filter(account_id=report.account_ref).exists()
    refused(cy.commit("save", text="rows", key="k1"), 410, "partition_erased")
    cy.save("sails")
    installation.restart()
    assert cy.list() == ["sails"]
    refused(bob.commit("save", text="plays go"), 410, "partition_erased")


def test_a_redelivered_save_stays_forgotten_in_a_backup_from_before_it(installation, back_up):
    ada = installation.agent()
    ada.save("keeps hens")
    restore = back_up()
    # The backup is older than the save, than the account, and than the namespace.
    agents = [ada, ada.on("bob"), installation.agent("later")]
    receipts = [agent.save("keeps bees", key="k1") for agent in agents]
    for agent, saved in zip(agents, receipts, strict=True):
        assert "keeps bees" in agent.list()
        agent.forget(saved.memory)
    agents[2].on("cy").save("rows", key="k1")
    erase(agents[2].on("cy"), sealed=False)

    restore()

    refused(agents[2].get("/memories"), 401, "unauthenticated")
    assert Namespace.objects.filter(name="later").exists()
    agents[2] = installation.agent("later")
    for agent, saved in zip(agents, receipts, strict=True):
        assert agent.save("keeps bees", key="k1").memory == saved.memory
        assert "keeps bees" not in agent.list() + agent.recall("bees")
    refused(agents[2].on("cy").commit("save", text="rows", key="k1"), 410, "partition_erased")
    assert ada.list() == ["keeps hens"]


def test_pg_restore_ends_runs_links_and_sessions_and_a_restart_does_not(installation, tmp_path):
    ada = installation.agent()
    run, person, staff = open_run(ada), Person.of(ada), Staff.of("app", "admin")
    link = ok(ada.post("/portal-links")).url
    installation.pg_dump(tmp_path / "dump")
    installation.restart()

    def alive():
        signed_in = "sign-in" not in staff.open("overview").url
        return [ok(run.get()).status == "open", person.get("/me/").status_code == 200, signed_in]

    assert (alive(), ada.http.get(link).status_code) == ([True] * 3, 200)

    installation.pg_restore(tmp_path / "dump")

    assert (alive(), ada.http.get(link).status_code) == ([False] * 3, 410)
    later = open_run(ada)
    installation.restart()
    assert ok(later.get()).status == "open"

    # What the docs tell an operator to do after a physical restore.
    (statement,) = re.findall(r'"(UPDATE memory_deployment .*)"', (ROOT / "docs/operate/backups.md").read_text())
    with connection.cursor() as cursor:
        cursor.execute(statement)
    installation.restart()
    assert ok(later.get()).status == "expired"


def test_a_dump_from_before_an_erasure_opens_only_for_the_neighbour(installation, tmp_path):
    ada = installation.agent()
    ada.save("keeps bees")
    ada.on("bob").save("plays chess")
    installation.pg_dump(tmp_path / "dump")
    erased = erase(ada, sealed=False).account_ref
    ada.save("keeps hens")

    # No request is made, so the ledger is not applied and the rows are as they were dumped.
    installation.pg_restore(tmp_path / "dump")
    get_vault.cache_clear()

    assert Revision.objects.exclude(account_id=erased).get().content.text == "plays chess"
    row, vault = Revision.objects.get(account_id=erased), get_vault()
    with pytest.raises(Unavailable):
        _ = row.content
    with pytest.raises(Unavailable):
        _ = Account.objects.get(id=erased).content
    assert not vault.store.holds_copy(account_key_name(row.account_id, 1))
    row.generation = 2
    with pytest.raises(InvalidTag):
        _ = row.content


@pytest.mark.long
def test_the_embedded_database_is_restored_after_it_is_lost(tmp_path):
    service, backup = Service(tmp_path / "home"), tmp_path / "backup"
    with Postgres(Home(service.home)).held():
        key = service.create_key("app")
        assert service.run("backup", backup).returncode == 0
        assert service.run("key", "revoke", key).returncode == 0
    shutil.rmtree(service.home / "postgres")

    restored = service.run("restore", backup, "--yes")

    assert restored.returncode == 0, restored.stderr
    assert "revoke key (1)" in restored.stdout
    assert "revoked" in service.run("key", "list").stdout


@pytest.mark.long
def test_a_home_that_lost_its_database_is_restored_from_the_command_line(tmp_path):
    service, backup = Service(tmp_path / "home"), tmp_path / "backup"
    with service:
        ada = Agent(over_http(service.url), service.create_key("app", "read,write,govern"), "app")
        saved = ada.save("keeps bees")
        ada.save("keeps hens")
        assert service.run("backup", backup).returncode == 0
        ada.forget(saved.memory)
        erase(ada.on("bob"))
        assert service.run("vault", "rotate").returncode == 0
        ada.on("cy").save("rows")
        assert "already serving" in service.run("restore", backup, "--yes").stderr
    shutil.rmtree(service.home / "postgres")

    restored = service.run("restore", backup, input="yes\n")

    assert restored.returncode == 0, restored.stderr
    assert "forget (1)" in restored.stdout
    with service:
        ada = replace(ada, http=over_http(service.url))
        assert ada.list() == ["keeps hens"]
        refused(ada.on("bob").commit("save", text="plays chess"), 410, "partition_erased")
