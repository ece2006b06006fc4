"""From format 1 to format 2: the gate, the rewriting, and giving the old backups up."""

from unittest import mock

import numpy as np
import pytest
from django.core.management import CommandError

from governance.recovery.upgrades import finish
from governance.status import status
from memory.base.errors import SetupError
from memory.job_kinds import FIND_REWRITES
from memory.jobs.queueing import enqueue
from memory.jobs.work import Paused
from memory.models import Account, Deployment, Revision, Vector
from memory.models.handling import FIRST_RELEASE, encrypted
from memory.upkeep import rewriting
from memory.vault.keys import get_vault
from tests.memory.helpers import account_of
from tests.memory.jobs.helpers import run_now
from tests.memory.learning.helpers import learn, proposal, propose
from tests.memory.plans.helpers import exported, mute
from tests.support import stolen
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.runs import open_run, set_policy


@pytest.fixture
def ada(installation):
    """With rows of many tables in format 1, and masked vectors, as an upgrade finds them."""
    Deployment.objects.update(oldest_release=FIRST_RELEASE)
    agent = installation.agent()
    set_policy(agent, learning="automatic", vectors="masked")
    agent.replace(agent.save("keeps bees", key="bees"), "keeps many bees")
    agent.save("plays the oboe")
    learn(agent, "I live in Tartu.")
    propose(agent, proposal("Rows", "I may take up rowing.", "defer"))
    open_run(agent, "Good morning.")
    agent.on("bob").save("plays chess")
    return agent


def formats():
    rows = [row for model in (*encrypted(), Account) for row in model.objects.all() if row.ciphertext]
    return {bytes(row.ciphertext)[0] for row in rows}


def rewrite():
    run_now(id=enqueue(FIND_REWRITES, waking=False))
    run_now(handler="rewrite")


def upgrade(agent):
    finish("test", force=True)
    set_policy(agent, vectors="encrypted")
    rewrite()


def scores(agent):
    return {each.text: each.score for each in agent.search("an instrument", mode="vector").results}


def test_format_2_waits_for_the_gate(ada):
    set_policy(ada, vectors="encrypted")
    ada.on("cy").save("plays go")
    rewrite()

    assert (formats(), Vector.objects.exclude(ciphertext=None).count()) == ({1}, 0)
    assert {len(get_vault().secret(name)) for name in get_vault().store.list("keys/")} == {32}


def test_rewriting_changes_nothing_that_anyone_can_read(ada):
    before, likeness = exported(ada), scores(ada)
    assert "Rewriting: 2 of 2 accounts left" in command("status")

    upgrade(ada)

    assert (formats(), Vector.objects.filter(ciphertext=None).count()) == ({2}, 0)
    assert exported(ada) == before
    assert "Rewriting: every account is done" in command("status")
    with mock.patch("memory.recall.index.indexes.get", return_value=None):
        assert scores(ada) == pytest.approx(likeness, abs=1e-3)
        set_policy(ada, vectors="masked")
        rewrite()
        assert (Vector.objects.filter(vector=None).count(), account_of(ada).vectors) == (0, "masked")
        assert scores(ada) == pytest.approx(likeness, abs=1e-3)


def test_the_rewriting_may_die_at_any_step_while_the_account_is_in_use(ada):
    before = ada.list()
    finish("test", force=True)
    set_policy(ada, vectors="encrypted")
    write, steps = rewriting.sql.write, []

    def dies_every_other_time(inserts, updates):
        write(inserts, updates)
        steps.append(updates)
        if len(steps) % 2:
            raise Paused("It died.", seconds=3600)

    with mock.patch.object(rewriting, "AT_ONCE", 2), mock.patch.object(rewriting, "sql") as sql:
        sql.write = dies_every_other_time
        while status()["rewriting"]["accounts_left"]:
            rewrite()
            assert ada.list() == before
            assert "plays the oboe" in ada.recall("an instrument", mode="vector")
            ada.forget(ada.save(f"passing thought {len(steps)}").memory)

    assert len(steps) > 10
    assert (formats(), Vector.objects.filter(ciphertext=None).count()) == ({2}, 0)


def test_old_backups_hold_a_memory_of_format_1_until_they_are_given_up(ada, installation, tmp_path):
    old = stolen.dumped_values(installation.database_url)
    command("backup", tmp_path / "old")
    installation.pg_dump(tmp_path / "old dump")
    masked, mask = np.array(account_of(ada).rows(Vector).first().vector), account_of(ada).key.mask
    finish("test", force=True)
    with pytest.raises(SetupError, match="not yet rewritten"):
        command("give_up_format_1", tmp_path / "old", "--yes")
    upgrade(ada)
    ada.forget(ada.save("keeps bees", key="bees").memory, key="early")
    bob = ada.on("bob")
    for agent in (ada, bob):
        agent.forget(agent.save("has a cat").memory, key="late")

    def caveats():
        """Ada's messages in format 1 might have told of the cat."""
        asked = ((ada, "early"), (ada, "late"), (bob, "late"))
        return [ok(agent.get("/certificates", key=key)).in_format_1_backups for agent, key in asked]

    assert (caveats(), b"keeps many bees" in stolen.readable(old, 0)) == ([True, True, False], True)
    with pytest.raises(CommandError, match="would be lost"):
        command("give_up_format_1", tmp_path / "old", "--yes")
    command("backup", tmp_path / "new")
    assert "Nothing was changed" in command("give_up_format_1", tmp_path / "new")
    assert caveats() == [True, True, False]

    mute(ada.on("younger than the backup"))

    assert "is given up" in command("give_up_format_1", tmp_path / "new", "--yes")

    assert (caveats(), b"keeps many bees" in stolen.readable(old, 0)) == ([False] * 3, False)
    assert account_of(ada).key.mask.remove(masked) != pytest.approx(mask.remove(masked), abs=0.01)
    refused(ada.request("PATCH", "/namespace", json={"vectors": "masked"}), 409, "conflict")
    with pytest.raises(SetupError, match="given up"):
        installation.restore(tmp_path / "old")
    installation.restore(tmp_path / "new")
    assert "plays the oboe" in ada.recall("an instrument", mode="vector")
    refused(ada.commit("save", text="keeps many bees", trust="automatic"), 409, "value_forgotten")
    installation.pg_restore(tmp_path / "old dump")
    with pytest.raises(SetupError, match="given up"):
        installation.restart()
    assert Revision.objects.exists()


def test_a_namespace_that_stays_masked_keeps_its_mask(ada, tmp_path):
    finish("test", force=True)
    rewrite()
    likeness = scores(ada)
    command("backup", tmp_path / "new")

    assert "masked vectors of: app" in command("give_up_format_1", tmp_path / "new", "--yes")

    with mock.patch("memory.recall.index.indexes.get", return_value=None):
        assert scores(ada) == pytest.approx(likeness, abs=1e-3)
    assert not account_of(ada).key.secrets.first_format
    mask = account_of(ada).key.secrets.mask
    set_policy(ada, vectors="encrypted")
    rewrite()
    command("backup", tmp_path / "newer")
    command("give_up_format_1", tmp_path / "newer", "--yes")
    assert account_of(ada).key.secrets.mask != mask


def test_a_backup_in_format_1_opens_after_the_upgrade_and_misses_no_forget(ada, installation, tmp_path):
    command("backup", tmp_path / "old")
    upgrade(ada)
    ada.forget(ada.save("keeps bees", key="bees").memory)
    expected = ada.list()

    installation.restore(tmp_path / "old")

    assert ada.list() == expected
    ada.save("keeps hens")
    rewrite()
    assert (formats(), len(ada.list())) == ({2}, len(expected) + 1)


def test_a_vault_from_before_the_keyring_is_refused_and_gets_no_second_one(ada, installation):
    store, name = get_vault().store, account_of(ada).key.files.name
    first = store.get(name).data
    upgrade(ada)
    (store.root / name).write_bytes(first)

    with pytest.raises(SetupError, match="older than the database"):
        installation.restart()
    refused(ada.commit("save", text="keeps hens"), 503, "unavailable")
    assert store.get(name).data == first
