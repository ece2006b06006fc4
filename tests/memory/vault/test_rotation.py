import re
import threading
from pathlib import Path

import pytest
from django.conf import settings as configured

from governance import signing
from memory.base.errors import SetupError
from memory.vault.keys import Vault, create_vault, get_vault, open_store
from memory.vault.master import MasterKey, new_master_key
from memory.vault.stores import FolderStore
from tests.support.agents import refused
from tests.support.installation import command, erase, own_vault
from tests.support.servers import wait_until
from tests.support.threads import in_thread, together

NAMES = ["keys/accounts/aa/a.1", "keys/accounts/bb/b.1", "keys/signing/0001"]


@pytest.fixture
def vault(tmp_path):
    with own_vault(tmp_path / "home"):
        create_vault(open_store(configured.VAULT_URL))
        for name in NAMES:
            get_vault().create_secret(name)
        yield get_vault()


def opened(store, master):
    """Every key, unwrapped."""
    return {name: MasterKey(master).unwrap(store.get(name).data, name) for name in store.list("keys/")}


def key_file():
    return configured.MASTER_KEY_FILE.read_text()


def test_after_a_rotation_the_new_key_opens_everything_and_the_old_one_nothing(vault):
    old = key_file()
    secrets = opened(vault.store, old)
    left_by_a_kill = vault.store.root / f"{NAMES[0]}.draft-0"
    left_by_a_kill.write_bytes(vault.store.get(NAMES[0]).data)

    assert "Keys rewrapped: 4." in command("vault", "rotate")

    assert opened(vault.store, key_file()) == secrets
    assert not any(MasterKey(old).is_current(vault.store.get(name).data, name) for name in secrets)
    assert old.strip() not in key_file()
    assert not left_by_a_kill.exists()
    assert configured.MASTER_KEY_FILE.stat().st_mode & 0o777 == 0o600
    assert vault.secret(NAMES[0]) == secrets[NAMES[0]]


@pytest.mark.parametrize("writes", range(6))
def test_a_rotation_cut_short_at_any_write_loses_nothing_and_can_be_finished(vault, monkeypatch, writes):
    old = key_file()
    secrets = opened(vault.store, old)
    allowed, replace = threading.Semaphore(writes), FolderStore.replace

    def replace_until_cut(*arguments):
        if not allowed.acquire(blocking=False):
            raise InterruptedError
        return replace(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(FolderStore, "replace", replace_until_cut)
        with pytest.raises(InterruptedError):
            command("vault", "rotate")
    assert opened(vault.store, key_file()) == secrets

    command("vault", "rotate")

    assert opened(vault.store, key_file()) == secrets
    assert old.strip() not in key_file()


def test_a_key_destroyed_during_a_rotation_stays_destroyed(vault, monkeypatch):
    replace = FolderStore.replace

    def destroy_first(store, name, *rest):
        if name == NAMES[0]:
            store.delete(name)
        return replace(store, name, *rest)

    monkeypatch.setattr(FolderStore, "replace", destroy_first)
    command("vault", "rotate")

    assert set(opened(vault.store, key_file())) == {*NAMES[1:], "keys/lookup"}


def test_keys_made_and_read_during_rotations_survive_them(vault):
    made, done = {}, threading.Event()

    def make():
        while not done.is_set():
            name = f"keys/accounts/cc/{len(made)}.1"
            vault.create_secret(name)
            made[name] = vault.secret(name)

    def rotate():
        try:
            for _ in range(3):
                command("vault", "rotate")
        finally:
            done.set()

    together(make, rotate)

    assert made
    assert made.items() <= opened(vault.store, key_file()).items()


def test_a_rotation_waits_for_a_key_that_is_being_wrapped_with_the_old_master_key(vault, monkeypatch):
    create, rotations = vault.store.create, []

    def create_late(name, data):
        rotations.append(in_thread(lambda: command("vault", "rotate")))
        waiter = re.compile(rf"-> FLOCK .*:{configured.MASTER_KEY_FILE.parent.stat().st_ino} ")
        wait_until(lambda: rotations[0].done() or waiter.search(Path("/proc/locks").read_text()))
        return create(name, data)

    monkeypatch.setattr(vault.store, "create", create_late)
    vault.create_secret("keys/accounts/cc/c.1")
    rotations[0].result(60)

    assert "keys/accounts/cc/c.1" in opened(vault.store, key_file())


def test_a_damaged_key_stops_a_rotation_before_the_old_master_key_is_dropped(vault):
    old = key_file()
    (vault.store.root / NAMES[0]).write_bytes(b"\x01 damaged")
    with pytest.raises(SetupError, match=NAMES[0]):
        command("vault", "rotate")
    assert old in key_file()


@pytest.mark.long
def test_a_master_key_in_the_environment_is_rotated_through_a_list(buckets, tmp_path):
    old, new, url = new_master_key(), new_master_key(), buckets.new_url(versioned=True)
    with own_vault(tmp_path, VAULT_URL=url, VAULT_ENDPOINT=buckets.endpoint, MASTER_KEY=old) as home:
        store = open_store(url)
        create_vault(store)
        Vault(store).create_secret(NAMES[0])
        secrets = opened(store, old)
        with pytest.raises(SetupError, match="NEW,OLD"):
            command("vault", "rotate")

        configured.MASTER_KEY = f"{new},{old}"
        assert "Keys rewrapped: 2." in command("vault", "rotate")
        assert "drop the rest" in command("vault", "rotate")

    assert opened(store, new) == secrets
    assert len(buckets.client.list_object_versions(Bucket=store.bucket, Prefix=store.prefix)["Versions"]) == 2
    assert not home.master_key.exists()


def test_seals_receipts_reports_and_backups_hold_after_a_rotation(installation, tmp_path):
    agent = installation.agent()
    saved = agent.save("keeps bees", key="k1")
    agent.on("bob").save("plays chess")
    command("backup", tmp_path / "backup")
    report = erase(agent.on("bob"))

    command("vault", "rotate")

    for start in (lambda: None, installation.restart, lambda: installation.restore(tmp_path / "backup")):
        start()
        assert agent.save("keeps bees", key="k1").memory == saved.memory
        assert agent.list() == ["keeps bees"]
        refused(agent.on("bob").commit("save", text="plays go"), 410, "partition_erased")
        assert signing.is_signed_by(report, signing.public_keys()[0]["public_key"])
