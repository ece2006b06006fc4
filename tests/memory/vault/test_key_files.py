"""A keyring in each kind of store, with two processes, a rotation and a copy at work on it."""

import shutil
import time
from unittest import mock
from uuid import UUID

import pytest
from django.test import override_settings

from memory.base.errors import SetupError
from memory.vault import copying_keyrings
from memory.vault.account_secrets import AccountSecrets
from memory.vault.copying import copy_vault
from memory.vault.key_files import KeyFiles
from memory.vault.keys import Vault, create_vault, get_vault, open_store
from memory.vault.leaves import part_of
from memory.vault.master import MasterKey, new_master_key
from memory.vault.rotation import rewrap, rotate_key_file
from tests.support.installation import own_vault
from tests.support.threads import together

ADA = UUID(int=7)
LEAVES = range(1020, 1030)


@pytest.fixture(params=["folder", pytest.param("versioned bucket", marks=pytest.mark.long)])
def vault(request, tmp_path):
    changes = {}
    if request.param != "folder":
        buckets = request.getfixturevalue("buckets")
        url = buckets.new_url(versioned=True)
        changes = {"VAULT_URL": url, "VAULT_ENDPOINT": buckets.endpoint, "MASTER_KEY": new_master_key()}
        # SeaweedFS makes each of several writers of one object wait a second.
        changes["VAULT_TIMEOUT_SECONDS"] = 60
    with own_vault(tmp_path / "home", **changes) as home:
        create_vault(open_store(changes.get("VAULT_URL", str(home.vault))))
        get_vault().create(KeyFiles(get_vault(), ADA, 1).name, AccountSecrets.new().pack())
        yield get_vault()


def shred(store, leaf, remainder=None):
    """As a process of its own."""
    Vault(store).fresh_key(ADA, 1).shred(part_of(leaf), {leaf: remainder})


def alive(store):
    return list(filter(Vault(store).fresh_key(ADA, 1).holds, LEAVES))


def test_processes_that_shred_at_once_undo_nothing_of_each_other(vault):
    kept = vault.fresh_key(ADA, 1).seal(b"kept", "here", 1025)

    together(*(lambda leaf=leaf: shred(vault.store, leaf) for leaf in (1021, 1022, 1023, 1024, 1026, 1026)))

    assert alive(vault.store) == [1020, 1025, 1027, 1028, 1029]
    assert vault.fresh_key(ADA, 1).open(kept, "here") == b"kept"


def test_a_rotation_that_read_a_keyring_before_a_forget_does_not_put_it_back(vault, settings):
    shred(vault.store, 1021)
    replace, waiting = vault.store.replace, [1022, 1024]

    def overtaken(name, data, version):
        if waiting and name != "keys/lookup":
            with mock.patch.object(vault.store, "replace", replace):
                shred(vault.store, waiting.pop())
        return replace(name, data, version)

    with mock.patch.object(vault.store, "replace", overtaken), mock.patch("memory.vault.stores.THREADS", 1):
        if settings.MASTER_KEY:
            with override_settings(MASTER_KEY=f"{(new := new_master_key())},{settings.MASTER_KEY}"):
                rewrap(vault.store, MasterKey.load())
                rewrap(vault.store, MasterKey.load())
        else:
            rotate_key_file(vault)
            new = ""

    with override_settings(MASTER_KEY=new):
        assert alive(vault.store) == [1020, 1023, 1025, 1026, 1027, 1028, 1029]


def test_a_process_lets_go_of_a_shredded_key_however_much_it_uses_the_keyring(vault):
    with override_settings(IDLE_SECONDS=0.3):
        busy = Vault(vault.store)
    assert busy.account_key(ADA, 1).holds(1021)
    shred(vault.store, 1021)

    deadline = time.monotonic() + 60
    while busy.account_key(ADA, 1).holds(1021):
        assert time.monotonic() < deadline


def test_a_copy_gains_the_shredding_and_the_remainders(vault, tmp_path):
    copy = open_store(str(tmp_path / "copy"))
    copy_vault(vault, copy)
    key = vault.fresh_key(ADA, 1)
    whole, rest = key.seal(b"one. two.", "here", 1021), key.seal(b"two.", "here", 1025)

    shred(vault.store, 1021, rest)
    copy_vault(vault, copy)

    assert alive(copy) == alive(vault.store) != list(LEAVES)
    assert Vault(copy).fresh_key(ADA, 1).remainder(whole, "here") == rest
    assert copy_vault(vault, copy).keys == 0


def test_a_copy_that_dies_at_any_write_opens_every_live_leaf(vault, tmp_path):
    copy = open_store(str(tmp_path / "copy"))
    copy_vault(vault, copy)
    key = vault.fresh_key(ADA, 1)
    whole, rest = key.seal(b"one. two.", "here", 1021), key.seal(b"two.", "here", 1025)
    shred(vault.store, 1021, rest)
    shred(vault.store, 1024)
    draft, seen = copy._draft, []

    def look_first(*arguments):
        seen.append((alive(copy), Vault(copy).fresh_key(ADA, 1).remainder(whole, "here")))
        return draft(*arguments)

    with mock.patch.object(copy, "_draft", look_first):
        copy_vault(vault, copy)

    assert len(seen) >= 4
    assert all(set(leaves) >= set(alive(vault.store)) and left in (whole, rest) for leaves, left in seen)


def test_a_forget_during_a_copy_leaves_the_copy_whole(vault, tmp_path):
    copy, part_numbers, waiting = open_store(str(tmp_path / "copy")), KeyFiles.part_numbers, [1024, 1021]

    def then_shred(files):
        numbers = part_numbers(files)
        if waiting:
            shred(vault.store, waiting.pop())
        return numbers

    with mock.patch.object(copying_keyrings.KeyFiles, "part_numbers", then_shred):
        copy_vault(vault, copy)

    assert set(alive(vault.store)) <= set(alive(copy)) <= set(LEAVES) - {1021}


@pytest.mark.parametrize("vault", ["folder"], indirect=True)
def test_an_old_keyring_is_never_copied_over_a_newer_one(vault, tmp_path):
    shred(vault.store, 1021)
    shutil.copytree(vault.store.root, tmp_path / "stale")
    shred(vault.store, 1022)
    copy_vault(vault, copy := open_store(str(tmp_path / "copy")))

    with pytest.raises(SetupError, match="ahead"):
        copy_vault(Vault(open_store(str(tmp_path / "stale"))), copy)

    assert alive(copy) == alive(vault.store)


@pytest.mark.parametrize("vault", ["folder"], indirect=True)
def test_a_draft_that_a_kill_left_of_a_part_goes_with_the_next_shredding(vault):
    part = vault.store.root / KeyFiles(vault, ADA, 1).part_name(0)
    part.parent.mkdir(parents=True)
    (draft := part.with_name(f"{part.name}.draft-0")).write_bytes(b"keys")

    shred(vault.store, 1021)

    assert not draft.exists()
