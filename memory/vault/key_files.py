"""The vault's files of one account and generation: its secrets, its keyring's parts, and its remainders."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from memory.base.errors import SetupError, Unavailable
from memory.vault.account_secrets import AccountSecrets
from memory.vault.ciphers import Cipher, derive
from memory.vault.keyring import Keyring
from memory.vault.leaves import PART_HEIGHT
from memory.vault.stores import Store, readings
from memory.vault.wrapped import Wrapped

ACCOUNT_KEYS = "keys/accounts/"
PARTS = "keys/parts/"
REMAINDERS = "remainders/"
CUT_BYTES = (1 << PART_HEIGHT) // 8
OWNER = re.compile(r"keys/\w+/\w\w/([0-9a-f]{32})\.([1-9]\d*)(/[0-9a-f]{13})?$")
MISSING = "The account's key is not in the vault."


def account_key_name(account: UUID, generation: int) -> str:
    return f"{ACCOUNT_KEYS}{account.hex[:2]}/{account.hex}.{generation}"


def folder_in(top: str, account: UUID, generation: int) -> str:
    return f"{top}{account.hex[:2]}/{account.hex}.{generation}/"


def owners_in(store: Store, folder: str) -> list[tuple[UUID, int]]:
    """The accounts and generations that have a key, or a part, in order. A file of any other name is passed over."""
    found = filter(None, map(OWNER.match, store.list(folder)))
    return list(dict.fromkeys((UUID(each[1]), int(each[2])) for each in found))


class Part(NamedTuple):
    keyring: Keyring
    # A bit for each of its leaves, set if that has a remainder, so that a lost one is not taken for none.
    cut: int = 0

    def has_remainder(self, leaf: int) -> bool:
        return bool(self.cut & _bit(leaf))

    def cut_leaves(self, number: int) -> list[int]:
        start = number << PART_HEIGHT
        return list(filter(self.has_remainder, range(start, start + self.cut.bit_length())))

    def without(self, leaves: Mapping[int, bytes | None]) -> "Part":
        cut = sum(_bit(leaf) for leaf, remainder in leaves.items() if remainder)
        return Part(self.keyring.without(leaves), self.cut | cut)

    def pack(self, secrets: AccountSecrets, number: int) -> bytes:
        return _part_cipher(secrets).encrypt(self.cut.to_bytes(CUT_BYTES) + self.keyring.pack(), str(number))

    @classmethod
    def unpack(cls, secrets: AccountSecrets, number: int, data: bytes) -> "Part":
        opened = _part_cipher(secrets).decrypt(data, str(number))
        return cls(Keyring.unpack(opened[CUT_BYTES:]), int.from_bytes(opened[:CUT_BYTES]))


@dataclass(frozen=True)
class KeyFiles:
    """Every read goes to the vault."""

    vault: Wrapped
    account: UUID
    generation: int

    @property
    def name(self) -> str:
        return account_key_name(self.account, self.generation)

    @property
    def parts(self) -> str:
        return folder_in(PARTS, self.account, self.generation)

    @property
    def remainders(self) -> str:
        return folder_in(REMAINDERS, self.account, self.generation)

    def part_name(self, number: int) -> str:
        return f"{self.parts}{number:013x}"

    def part_numbers(self) -> list[int]:
        names = filter(OWNER.match, self.vault.store.list(self.parts))
        return [int(name.removeprefix(self.parts), 16) for name in names]

    def secrets(self) -> AccountSecrets:
        data = self.vault.secret(self.name)
        if data is None:
            raise Unavailable(MISSING)
        return AccountSecrets.unpack(data)

    def lacks_a_keyring(self) -> bool:
        """Whether its key is from before it had one. A key that is damaged or missing is another trouble."""
        with suppress(SetupError):
            data = self.vault.secret(self.name)
            return data is not None and AccountSecrets.unpack(data).trunk is None
        return False

    def secrets_with_keyring(self) -> AccountSecrets:
        secrets = self.secrets()
        if secrets.trunk is None:
            raise SetupError(f"The vault's {self.name} is older than the database: put its newest copy in place.")
        return secrets

    def change_secrets(self, changed: Callable[[AccountSecrets], AccountSecrets]) -> AccountSecrets:
        data = self.vault.change(self.name, lambda before: changed(AccountSecrets.unpack(before)).pack())
        if data is None:
            raise Unavailable(MISSING)
        return AccountSecrets.unpack(data)

    def part(self, secrets: AccountSecrets, number: int) -> Part:
        """Its file is never removed while the account lives, so one that is missing was not shredded but lost."""
        data = self.vault.secret(self.part_name(number))
        if data is None:
            raise _lost(self.part_name(number))
        return Part.unpack(secrets, number, data)

    def shred(self, number: int, leaves: Mapping[int, bytes | None]) -> tuple[AccountSecrets, Part]:
        """Take leaves from one part, each with its remainder if any. It may be done again, and by two at once."""
        secrets, name, start = self.secrets_with_keyring(), self.part_name(number), number << PART_HEIGHT
        assert secrets.trunk

        def without_leaves(part: Part) -> bytes | None:
            held = {leaf: remainder for leaf, remainder in leaves.items() if part.keyring.holds(leaf)}
            for leaf, remainder in held.items():
                if remainder:
                    self._keep_remainder(leaf, remainder)
            return part.without(held).pack(secrets, number) if held else None

        def without_part(now: AccountSecrets) -> AccountSecrets:
            return replace(now, trunk=now.trunk and now.trunk.without([start], PART_HEIGHT))

        is_in_trunk = secrets.trunk.holds(start)
        if is_in_trunk and self.vault.store.get(name) is None:
            self.vault.create(name, without_leaves(Part(secrets.trunk.under(start, PART_HEIGHT))) or b"")
        data = self.vault.change(name, lambda now: without_leaves(Part.unpack(secrets, number, now)) or now)
        if data is None:
            raise _lost(name)
        if is_in_trunk:
            secrets = self.change_secrets(without_part)
        return secrets, Part.unpack(secrets, number, data)

    def remainder(self, leaf: int) -> bytes:
        stored = self.vault.store.get(self.remainder_name(leaf))
        if stored is None:
            raise _lost(self.remainder_name(leaf))
        return stored.data

    def _keep_remainder(self, leaf: int, ciphertext: bytes) -> None:
        """One that is there may be of a history that a failover abandoned, under a leaf that nothing would retire."""
        store, name = self.vault.store, self.remainder_name(leaf)
        if not store.create(name, ciphertext):
            for stored in readings(store, name):
                if stored.data == ciphertext or store.replace(name, ciphertext, stored.version):
                    return

    def remainder_name(self, leaf: int) -> str:
        return f"{self.remainders}{leaf:016x}"


def _bit(leaf: int) -> int:
    return 1 << leaf % (1 << PART_HEIGHT)


def _lost(name: str) -> SetupError:
    return SetupError(f"The vault has lost {name}: put it back from a copy.")


def _part_cipher(secrets: AccountSecrets) -> Cipher:
    """So that a part which is written while its account is being erased opens no more than the rest."""
    return Cipher(derive(secrets.digests, "parts"))
