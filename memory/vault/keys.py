"""The vault's keys: one for look-ups, which never changes, and one for each account's generation and each mute."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from uuid import UUID

from django.conf import settings

from memory.base.caches import IdleCache
from memory.base.errors import SetupError
from memory.vault.account_keys import AccountKey
from memory.vault.ciphers import derive, digest, keyed_hash
from memory.vault.key_files import ACCOUNT_KEYS, KeyFiles
from memory.vault.master import configured_master_keys, generate_master_key_file
from memory.vault.stores import FolderStore, Store, for_each
from memory.vault.wrapped import Wrapped

LOOKUP_KEY = "keys/lookup"
MUTE_KEYS = "keys/mutes/"
CACHED_KEYS = 10_000


def mute_keys_folder(account: UUID, generation: int) -> str:
    return f"{MUTE_KEYS}{account.hex}.{generation}/"


def mute_key_name(account: UUID, generation: int, mute: UUID) -> str:
    return mute_keys_folder(account, generation) + mute.hex


class Vault(Wrapped):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        lookup = self.secret(LOOKUP_KEY)
        if lookup is None:
            raise SetupError(f"There is no vault at {store.location}.")
        self.id = UUID(bytes=derive(lookup, "vault id")[:16])
        self._lookup = derive(lookup, "lookup")
        self.backup_key = derive(lookup, "backups")
        self._keys: IdleCache[AccountKey] = IdleCache(CACHED_KEYS)
        self._epoch = 0

    def account_ref(self, namespace: str, account: str) -> UUID:
        return UUID(bytes=keyed_hash(self._lookup, "account", namespace, account)[:16], version=4)

    def hash_key(self, account: UUID, purpose: str, idempotency_key: str) -> bytes:
        return digest(self._lookup, purpose, account.hex, idempotency_key)

    def account_key(self, account: UUID, generation: int) -> AccountKey:
        """Using it does not keep it for longer, or a busy process would never let go of what others have shredded."""
        key = self._keys.get(account)
        return key if key and key.generation == generation else self.fresh_key(account, generation)

    def fresh_key(self, account: UUID, generation: int) -> AccountKey:
        files = KeyFiles(self, account, generation)
        key = AccountKey(files, files.secrets())
        self._keys.keep(account, key)
        return key

    def whole_key(self, account: UUID, generation: int) -> AccountKey:
        """With all of its keyring as that is now. It is the caller's own, so later shredding leaves it as it is."""
        files = KeyFiles(self, account, generation)
        secrets, numbers = files.secrets(), files.part_numbers()
        parts = for_each(partial(files.part, secrets), numbers) if numbers else []
        return AccountKey(files, secrets, dict(zip(numbers, parts, strict=True)))

    @contextmanager
    def borrowed_key(self, account: UUID, generation: int) -> Iterator[AccountKey]:
        """The whole key, for work that visits every account once. The process is left holding no more than it did."""
        was_held = self._keys.get(account) is not None
        try:
            yield self.whole_key(account, generation)
        finally:
            if not was_held:
                self._keys.drop(account)

    def drop_key(self, account: UUID, unless: AccountKey | None = None) -> None:
        if self._keys.get(account) is not unless:
            self._keys.drop(account)

    def note_epoch(self, epoch: int) -> None:
        """After a restore, a keyring that this process holds might open rows that the vault's no longer does."""
        if epoch != self._epoch:
            self._keys.clear()
            self._epoch = epoch

    def create_secret(self, name: str) -> None:
        """Make a random key, unless one of that name is there already."""
        self.create(name, os.urandom(32))


def open_store(url: str, endpoint: str | None = None) -> Store:
    if url.startswith("s3://"):
        from memory.vault.bucket import BucketStore  # boto3 is slow to import, and large.

        return BucketStore(url, settings.VAULT_ENDPOINT if endpoint is None else endpoint)
    if not url or "://" in url:
        raise SetupError("A vault's address must be a folder's path or s3://BUCKET/PREFIX.")
    return FolderStore(Path(url).expanduser())


@cache
def get_vault() -> Vault:
    return Vault(open_store(settings.VAULT_URL))


def vault_exists(store: Store) -> bool:
    if isinstance(store, FolderStore) and not store.root.exists():
        return False
    return store.get(LOOKUP_KEY) is not None


def create_vault(store: Store) -> None:
    if isinstance(store, FolderStore):
        store.make_root()
    # The second look is for a process that started at the same moment, and is serving already.
    if any(name.startswith((ACCOUNT_KEYS, "ledger/")) for name in store.list("")) and not vault_exists(store):
        raise SetupError(f"The vault at {store.location} has lost its {LOOKUP_KEY} file: put it back from a copy.")
    if isinstance(store, FolderStore) and not configured_master_keys():
        generate_master_key_file()
    if not configured_master_keys():
        raise SetupError(
            "A vault in a bucket needs a master key that you keep: "
            "set KEEPWELL_MASTER_KEY to what `openssl rand -base64 32` prints."
        )
    Wrapped(store).create(LOOKUP_KEY, os.urandom(32))


def existing_vault() -> Vault:
    """The configured vault, for work that needs no database and must never make a new one."""
    store = open_store(settings.VAULT_URL)
    if not vault_exists(store):
        raise SetupError(f"There is no vault at {store.location}: put it back or set KEEPWELL_VAULT_URL.")
    return Vault(store)
