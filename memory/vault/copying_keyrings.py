"""Copying an account's keyring, so that the copy is whole at every moment and never gains a leaf that it had lost."""

from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from memory.base.errors import SetupError
from memory.vault.account_secrets import AccountSecrets
from memory.vault.key_files import KeyFiles, Part
from memory.vault.keys import Vault
from memory.vault.stores import REPLACE_ATTEMPTS, Store


def is_ahead(copy: Store) -> SetupError:
    return SetupError(
        f"{copy.location} is ahead of this vault, with keys, ledger entries or shredding that it lacks: "
        "find out which of the two is the newest."
    )


class KeyringCopier:
    """A trunk needs the parts that have left it, and a part its remainders. So each is read first and written last."""

    def __init__(self, vault: Vault, copy: Store) -> None:
        self.vault, self.copy = vault, copy
        self.with_old_versions: set[str] = set()

    def copy_account(self, owner: tuple[UUID, int]) -> int:
        """Returns how many keys the copy needed."""
        files, written = KeyFiles(self.vault, *owner), 0

        def copy_parts(data: bytes) -> None:
            nonlocal written
            secrets = AccountSecrets.unpack(data)
            written += sum(self._copy_part(files, secrets, number) for number in files.part_numbers())

        def is_behind(data: bytes, copied: bytes) -> bool:
            return AccountSecrets.unpack(data).is_behind(AccountSecrets.unpack(copied))

        return self._copy(files.name, is_behind, first=copy_parts) + written

    def _copy_part(self, files: KeyFiles, secrets: AccountSecrets, number: int) -> bool:
        def copy_remainders(data: bytes) -> None:
            for leaf in Part.unpack(secrets, number, data).cut_leaves(number):
                name = files.remainder_name(leaf)
                if self.copy.get(name) is None and (stored := self.vault.store.get(name)):
                    self.copy.create(name, stored.data)

        def is_behind(data: bytes, copied: bytes) -> bool:
            own, other = (Part.unpack(secrets, number, each).keyring for each in (data, copied))
            return not other.covers(own)

        return self._copy(files.part_name(number), is_behind, first=copy_remainders)

    def _copy(self, name: str, is_behind: Callable[[bytes, bytes], bool], first: Callable[[bytes], None]) -> bool:
        for _ in range(REPLACE_ATTEMPTS):
            # The copy's before the vault's, which is then no older, whatever else is copying.
            old, stored = self.copy.get(name), self.vault.store.get(name)
            if stored is None:
                return False
            # A damaged key must not take the place of its one good copy.
            data, copied = self.vault.unwrap(name, stored.data), None
            if old and old.data != stored.data:
                # It may be damaged, or under a master key that has been dropped since.
                with suppress(SetupError):
                    copied = self.vault.master.unwrap(old.data, name)
            if copied and is_behind(data, copied):
                raise is_ahead(self.copy)
            first(data)
            is_needed = old is None or old.data != stored.data
            if not is_needed or (
                self.copy.replace(name, stored.data, old.version) if old else self.copy.create(name, stored.data)
            ):
                if not self.copy.remove_old_copies(name):
                    self.with_old_versions.add(name)
                return is_needed
        raise SetupError(f"Something else keeps writing to {self.copy.location}: run this again once that has ended.")
