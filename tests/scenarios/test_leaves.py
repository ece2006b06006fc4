"""Each leaf is given out once and shredded once its row is gone, whatever fails or is restored meanwhile."""

import shutil
from unittest import mock

import pytest
from django.db.utils import InternalError, ProgrammingError

from governance.recovery.catchup import catch_up
from memory.access import locking
from memory.base.errors import Unavailable
from memory.models import (
    Account,
    RetiredLeaf,
    Revision,
    SourceMessage,
)
from memory.recall import search
from memory.vault.key_files import KeyFiles
from memory.vault.keys import get_vault
from memory.vault.stores import FolderStore
from tests.governance.erasing import trigger
from tests.memory.helpers import part
from tests.memory.learning.helpers import episodes
from tests.scenarios.helpers import TARTU, held, keep_a_conversation, leaves_of, lose_the_ledger
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.ledger import as_if_killed
from tests.support.runs import open_run
from tests.support.threads import in_thread


def no_catch_up():
    """As between a process's death and the next scheduled one."""
    return mock.patch("governance.recovery.connections.catch_up")


def test_no_leaf_is_given_out_twice_so_each_history_keeps_its_memories(ada, back_up):
    ada.save("keeps hens")
    monday = back_up("monday")
    ada.save("plays chess")
    tuesday, tuesdays = back_up("tuesday"), leaves_of(ada)
    monday()
    rows = ada.save("rows")
    assert len(leaves_of(ada) | tuesdays) == 3

    ada.forget(rows.memory)
    tuesday()

    assert sorted(ada.list()) == ["keeps hens", "plays chess"]


def test_counters_that_are_rewound_unseen_pass_over_a_shredded_leaf(ada):
    ada.forget(ada.save("keeps bees").memory)
    Account.objects.update(leaves=[])

    ada.save("keeps hens")

    assert held(ada, leaves_of(ada)) == leaves_of(ada)
    assert ada.list() == ["keeps hens"]


def test_a_save_does_not_write_to_the_vault(ada):
    ada.forget(ada.save("keeps bees").memory)

    with mock.patch.object(FolderStore, "_draft", side_effect=AssertionError):
        ada.replace(ada.save("keeps hens"), "keeps ducks")
        open_run(ada, "Hello")

    assert ada.list() == ["keeps ducks"]


@pytest.mark.parametrize("finish", ["catch-up", "replay", "receipt", "certificate", "another forget"])
@pytest.mark.parametrize("dies_in", ["shred", "change_secrets"])
def test_a_forget_that_dies_after_its_commit_is_shredded_before_anyone_is_told(ada, finish, dies_in):
    bees = ada.save("keeps bees")
    leaves = leaves_of(ada)
    ada.save("keeps hens")
    with as_if_killed(), mock.patch.object(KeyFiles, dies_in, side_effect=Unavailable("It died.")):
        refused(ada.commit("forget", memory=bees.memory, key="k"), 503, "unavailable")
    assert (held(ada, leaves), ada.list()) == (leaves, ["keeps hens"])

    {
        "catch-up": catch_up,
        "replay": lambda: ada.forget(bees.memory, key="k"),
        "receipt": lambda: ok(ada.get("/receipts", key="k")),
        "certificate": lambda: ok(ada.get("/certificates", key="k")),
        "another forget": lambda: ada.forget(bees.memory),
    }[finish]()

    assert (held(ada, leaves), ada.list()) == (set(), ["keeps hens"])


def test_a_forget_that_died_unshredded_is_shredded_by_a_backup_that_never_had_the_memory(ada, back_up):
    ada.save("keeps hens")
    restore, hens = back_up(), leaves_of(ada)
    bees = ada.save("keeps bees")
    leaves = leaves_of(ada)
    with mock.patch.object(locking, "shred_retired"):
        ada.forget(bees.memory, key="k")

    restore()

    assert ok(ada.get("/certificates", key="k"))["keys"].destroyed == 1
    assert held(ada, leaves) == hens


def test_a_leaf_of_a_failed_transaction_is_not_shredded_under_the_row_that_gets_it_next(ada):
    bees = ada.save("keeps bees")
    correction = {"action": "replace", "memory": bees.memory, "revision": 1, "text": "keeps wasps", "key": "1"}
    commits = [correction, {"action": "forget", "memory": bees.memory, "key": "2"}]
    with no_catch_up():
        with trigger("BEFORE DELETE ON memory_revision", "true", "RAISE 'it fails'"):
            assert ada.post("/commits/batch", commits=commits).status_code == 500
        ada.save("keeps hens")

    assert catch_up() == 1

    assert held(ada, leaves_of(ada)) == leaves_of(ada)
    assert ada.list() == ["keeps hens"]


def test_a_forget_that_came_to_nothing_shreds_nothing_through_an_older_backup(ada, back_up):
    bees = ada.save("keeps bees")
    monday = back_up("monday")
    with no_catch_up():
        with trigger("BEFORE DELETE ON memory_revision", "true", "RAISE 'it fails'"):
            assert ada.commit("forget", key="k", **part(bees)).status_code == 500
        ada.replace(bees, "keeps wasps")
        refused(ada.commit("forget", key="k", **part(bees)), 409, "conflict")
    catch_up()
    tuesday = back_up("tuesday")

    monday()
    assert ada.list() == ["keeps bees"]
    tuesday()

    assert ada.history(bees.memory) == ["keeps bees", "keeps wasps"]


def test_a_row_cannot_be_given_back_a_ciphertext_whose_leaf_is_retired(ada):
    bees = keep_a_conversation(ada)
    stale = SourceMessage.objects.get()
    ada.forget(bees)

    with pytest.raises((InternalError, ProgrammingError), match="earlier ciphertext"):
        stale.save()


def test_a_recall_that_a_forget_overtakes_is_answered(ada):
    bees, _ = ada.save("keeps bees"), ada.save("keeps hens")
    read_stamped, overtaken = search.Selection.read_stamped, []

    def overtake(*arguments, **options):
        found = read_stamped(*arguments, **options)
        if not overtaken:
            overtaken.append(True)
            in_thread(lambda: ada.forget(bees.memory)).result(60)
        return found

    with mock.patch.object(search.Selection, "read_stamped", overtake):
        assert ada.recall("keeps") == ["keeps hens"]
    assert overtaken


@pytest.mark.parametrize("lost", ["keys/parts/", "remainders/"])
@pytest.mark.parametrize("harm", ["missing", "damaged"])
@pytest.mark.long
def test_a_keyring_that_is_missing_or_damaged_drops_nothing(ada, installation, tmp_path, lost, harm):
    bees = keep_a_conversation(ada)
    ada.on("bob").save("plays chess")
    command("backup", tmp_path / "backup")
    rows = Revision.objects.count()
    ada.forget(bees)
    lose_the_ledger()
    store = get_vault().store
    files = {store.root / name: store.get(name).data for name in store.list(lost)}
    for path, data in files.items():
        path.unlink() if harm == "missing" else path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))

    installation.restore(tmp_path / "backup")

    assert Revision.objects.count() == rows
    refused(ada.get("/memories"), 503, "unavailable")
    assert ada.on("bob").list() == ["plays chess"]
    for path, data in files.items():
        path.write_bytes(data)
    installation.restart()
    assert episodes(ada) == [TARTU]


@pytest.mark.parametrize("how", ["vault copy", "cp"])
def test_a_start_from_a_copy_finishes_the_shredding_that_it_lacks(ada, installation, tmp_path, settings, how):
    bees = ada.save("keeps bees")
    leaves = leaves_of(ada)
    ada.save("keeps hens")
    with mock.patch.object(locking, "shred_retired"):
        ada.forget(bees.memory)
    if how == "cp":
        shutil.copytree(installation.home.vault, tmp_path / "copy")
    else:
        command("vault", "copy", tmp_path / "copy")
    catch_up()
    assert not RetiredLeaf.objects.filter(shredded_at=None).exists()
    settings.VAULT_URL = str(tmp_path / "copy")
    get_vault.cache_clear()
    assert held(ada, leaves) == leaves

    with mock.patch("governance.recovery.retired_leaves.NEWEST_LEAVES", 20 * (how == "cp")):
        installation.restart()

    assert (held(ada, leaves), ada.list()) == (set(), ["keeps hens"])


def test_an_erasure_takes_the_parts_and_remainders_of_its_generation_alone(ada, installation):
    ada.forget(keep_a_conversation(ada))
    store = get_vault().store
    installation.pg_dump(dump := installation.home.path / "dump")
    assert all(list(store.list(folder)) for folder in ("keys/parts/", "remainders/"))

    report = ok(ada.post("/erasures", key="erase", sealed=False))

    assert (report.status, report.vectors) == ("verified", "encrypted")
    assert [*store.list("keys/parts/"), *store.list("remainders/")] == []
    ada.forget(ada.save("rows").memory)
    parts = list(store.list("keys/parts/"))
    installation.pg_restore(dump)
    assert (ada.list(), list(store.list("keys/parts/"))) == ([], parts)
