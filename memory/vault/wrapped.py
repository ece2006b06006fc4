"""A store whose files are wrapped by the master key."""

from collections.abc import Callable
from contextlib import suppress

from memory.base.errors import SetupError
from memory.vault.master import MasterKey, held_master_key
from memory.vault.stores import Store, readings

UNWRAP_RETRIES = 2


class Wrapped:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.master = MasterKey.load()

    def secret(self, name: str) -> bytes | None:
        for _ in range(UNWRAP_RETRIES):
            with suppress(SetupError):
                return self._read(name)
        return self._read(name)

    def _read(self, name: str) -> bytes | None:
        stored = self.store.get(name)
        return self.unwrap(name, stored.data) if stored else None

    def unwrap(self, name: str, wrapped: bytes) -> bytes:
        with suppress(SetupError):
            return self.master.unwrap(wrapped, name)
        # Another process may have rotated the key file, and rewrapped this key, since this one read them.
        self.master = MasterKey.load()
        return self.master.unwrap(wrapped, name)

    def create(self, name: str, secret: bytes) -> bool:
        """Unless one of that name is there already."""
        with held_master_key() as master:
            return self.store.create(name, master.wrap(secret, name))

    def change(self, name: str, changed: Callable[[bytes], bytes]) -> bytes | None:
        """Returns what the file then holds, or None if there is none. What it held before is left in no version."""
        for stored in readings(self.store, name):
            # After the file: a rotation that this misses has yet to rewrap it, and one of the two writes will fail.
            master = MasterKey.load()
            try:
                before = master.unwrap(stored.data, name)
            except SetupError:
                if self.store.get(name) == stored:
                    raise
                continue
            after = changed(before)
            if after == before:
                # Whoever changed it may have died before the old versions went.
                self.store.remove_old_copies(name)
            if after == before or self.store.replace(name, master.wrap(after, name), stored.version):
                return after
        return None
