import shutil
from uuid import UUID

import pytest

from memory.base.errors import SetupError
from memory.vault import copying, ledger
from memory.vault.key_files import account_key_name
from memory.vault.keys import create_vault, get_vault, open_store
from tests.support.installation import command, erase, own_vault

A_KEY = account_key_name(UUID(int=1), 1)


def contents(store):
    return {name: store.get(name).data for name in store.list("") if not name.startswith(("copy-of", "epochs/"))}


def key_of(account):
    return account_key_name(get_vault().account_ref("app", account), 1)


@pytest.mark.parametrize("kind", ["folder", "bucket"])
def test_a_copy_follows_saves_erasures_and_rotations(installation, request, tmp_path, settings, kind):
    url = str(tmp_path / "copy")
    if kind == "bucket":
        buckets = request.getfixturevalue("buckets")
        url, settings.VAULT_ENDPOINT = buckets.new_url(versioned=True), buckets.endpoint
    agent, copy = installation.agent(), open_store(url)
    agent.save("keeps bees")
    agent.on("bob").save("plays chess")
    command("vault", "copy", url)
    assert copy.holds_copy(key_of("ada"))
    erase(agent)
    command("vault", "rotate")

    assert "Destroyed keys removed: 1." in command("vault", "copy", url)

    assert not copy.holds_copy(key_of("ada"))
    assert contents(copy) == contents(get_vault().store)
    assert "Keys written: 0. Ledger entries added: 0." in command("vault", "copy", url)
    shutil.rmtree(installation.home.vault)
    settings.VAULT_URL = url
    installation.restart()
    assert agent.on("bob").list() == ["plays chess"]


def test_a_key_erased_while_it_is_being_copied_does_not_stay_in_the_copy(installation, tmp_path, monkeypatch):
    agent, for_each = installation.agent(), copying.for_each
    agent.save("keeps bees")
    copy = open_store(str(tmp_path / "copy"))

    def erase_after_the_keys(work, names):
        results = for_each(work, names)
        monkeypatch.setattr(copying, "for_each", for_each)
        assert copy.holds_copy(key_of("ada"))
        erase(agent)
        return results

    monkeypatch.setattr(copying, "for_each", erase_after_the_keys)
    command("vault", "copy", copy.location)

    assert not copy.holds_copy(key_of("ada"))
    assert contents(copy) == contents(get_vault().store)


@pytest.fixture
def store(tmp_path):
    with own_vault(tmp_path / "home") as home:
        create_vault(open_store(str(home.vault)))
        get_vault().create_secret(A_KEY)
        yield get_vault().store


@pytest.fixture
def copy(store, tmp_path):
    command("vault", "copy", tmp_path / "copy")
    return open_store(str(tmp_path / "copy"))


def assert_refused(copy, reason):
    before = contents(copy)
    with pytest.raises(SetupError, match=reason):
        command("vault", "copy", copy.location)
    assert contents(copy) == before


@pytest.mark.parametrize("name", [ledger.entry_name(1), "keys/accounts/bb/b.1"])
def test_a_destination_that_is_ahead_is_refused(copy, name):
    copy.create(name, b"only here")
    assert_refused(copy, "is ahead")


def test_a_destination_whose_ledger_differs_is_refused(store, copy):
    store.create(ledger.entry_name(1), b'{"kind": "forget"}')
    copy.create(ledger.entry_name(1), b'{"kind": "revoke_key"}')
    assert_refused(copy, "is ahead")


def test_another_vault_and_its_copy_are_refused(store, copy, tmp_path):
    with own_vault(tmp_path / "other") as other:
        create_vault(open_store(str(other.vault)))
        assert_refused(store, "another vault")
        assert_refused(copy, "another vault")


def test_the_vault_itself_and_a_folder_of_other_things_are_refused(store, tmp_path):
    assert_refused(store, "overlaps")
    assert_refused(open_store(str(store.root.parent)), "overlaps")
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "letter").write_text("mine")
    assert_refused(open_store(str(tmp_path / "papers")), "neither empty")


def test_a_damaged_vault_does_not_spoil_its_copy(store, copy):
    (store.root / A_KEY).write_bytes(b"\x01 damaged")
    assert_refused(copy, "damaged")
    store.create(ledger.entry_name(2), b'{"kind": "forget"}')
    assert_refused(copy, "lost ledger entry 1")


def test_a_master_key_inside_the_vault_is_not_copied(store, copy):
    shutil.copy(store.root.parent / "master.key", store.root)
    command("vault", "copy", copy.location)
    assert set(contents(copy)) == {A_KEY, "keys/lookup"}
