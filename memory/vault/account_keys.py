"""The keys of one account and generation, as a process holds them."""

import json
import threading
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any
from uuid import UUID

from cryptography.exceptions import InvalidTag
from pydantic_core import from_json

from memory.base.errors import SetupError, Shredded
from memory.vault import ciphers
from memory.vault.account_secrets import AccountSecrets
from memory.vault.ciphers import Cipher
from memory.vault.key_files import KeyFiles, Part
from memory.vault.leaves import PART_HEIGHT, part_of
from memory.vault.masking import Mask


class _Met(threading.local):
    def __init__(self) -> None:
        self.accounts: set[UUID] = set()


# The accounts in which this thread has failed on a shredded row. Whoever runs it next has them mended.
met_shredded = _Met()


class AccountKey:
    """Its keyring may be older than the vault's, and then has too many keys, never too few."""

    def __init__(self, files: KeyFiles, secrets: AccountSecrets, parts: dict[int, Part] | None = None) -> None:
        self.files, self.secrets, self.generation = files, secrets, files.generation
        # Those that it has read, by number.
        self.parts = parts or {}

    def encrypt(self, value: Any, place: str, leaf: int | None) -> bytes:
        return self.seal(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(), place, leaf)

    def decrypt(self, ciphertext: bytes, place: str) -> Any:
        return from_json(self.open(ciphertext, place), cache_strings=False)

    def seal(self, data: bytes, place: str, leaf: int | None) -> bytes:
        """Without a leaf, in format 1."""
        if leaf is None:
            return self._first_format.encrypt(data, place)
        key = self._part(leaf).keyring.key(leaf)
        if key is None:
            raise self._shredded()
        return ciphers.encrypt_under(leaf, key, data, place)

    def open(self, ciphertext: bytes, place: str) -> bytes:
        data = self.open_if_held(ciphertext, place)
        if data is None:
            raise self._shredded()
        return data

    def open_if_held(self, ciphertext: bytes, place: str) -> bytes | None:
        """None if its leaf is shredded. A keyring that is damaged is an error."""
        leaf = ciphers.leaf_of(ciphertext)
        if leaf is None:
            return self._first_format.decrypt(ciphertext, place)
        key = self._part(leaf).keyring.key(leaf)
        return ciphers.decrypt_under(key, ciphertext, place) if key else None

    def seal_jointly(self, data: bytes, place: str, leaves: Collection[int]) -> bytes:
        """For what is made from many rows. Shredding any of them closes it, wherever a copy lies.

        Its key is a hash of all the nodes in those leaves' parts, and a leaf that goes takes a node with it.
        """
        if not all(map(self.holds, leaves)):
            raise self._shredded()
        return self._joint(sorted({*map(part_of, leaves)})).encrypt(data, place)

    def open_joint(self, ciphertext: bytes, place: str) -> bytes | None:
        """None if its parts are not as they were."""
        try:
            return self._joint(ciphers.parts_of(ciphertext)).decrypt(ciphertext, place)
        except (InvalidTag, ValueError):
            return None

    def _joint(self, parts: list[int]) -> Cipher:
        starts = (number << PART_HEIGHT for number in parts)
        nodes = (self._part(start).keyring.within(start, PART_HEIGHT).pack().hex() for start in starts)
        return Cipher(ciphers.keyed_hash(self.secrets.digests, "joint", *nodes), ciphers.joint_head(parts))

    def holds(self, leaf: int) -> bool:
        return self._part(leaf).keyring.holds(leaf)

    def remainder(self, ciphertext: bytes, place: str) -> bytes | None:
        """A row as it is today: itself, what is left of it if it lost some of its content, or None if it went."""
        left = ciphertext
        while (leaf := ciphers.leaf_of(left)) is not None and not self.holds(leaf):
            if not self._part(leaf).has_remainder(leaf):
                return None
            left = self.files.remainder(leaf)
        if left is not ciphertext:
            try:
                self.open(left, place)
            except (InvalidTag, ValueError):
                raise SetupError(f"A file in {self.files.remainders} is damaged: put it back from a copy.") from None
        return left

    def shred(self, part: int, leaves: Mapping[int, bytes | None]) -> None:
        """In the vault, and here."""
        self.secrets, self.parts[part] = self.files.shred(part, leaves)

    def digest(self, purpose: str, text: str) -> bytes:
        return ciphers.digest(self.secrets.digests, purpose, text)

    def joined_with(self, secret: bytes) -> Cipher:
        """Destroying either of the two closes what it has encrypted."""
        return Cipher(ciphers.keyed_hash(self.secrets.mutes, secret.hex()))

    @cached_property
    def mask(self) -> Mask:
        return Mask(self.secrets.mask)

    @cached_property
    def _first_format(self) -> Cipher:
        if not self.secrets.first_format:
            raise SetupError("A row is in format 1, whose key was given up: restore a later backup.")
        return Cipher(self.secrets.first_format)

    def _shredded(self) -> Shredded:
        met_shredded.accounts.add(self.files.account)
        return Shredded("Something that this request read has been deleted. Send it again, a write with the same key.")

    def _part(self, leaf: int) -> Part:
        """The trunk stands for the parts that it holds."""
        number = part_of(leaf)
        if part := self.parts.get(number):
            return part
        if self.secrets.trunk is None:
            # Another process may have given it one since this one read it.
            self.secrets = self.files.secrets_with_keyring()
        trunk = self.secrets.trunk
        if trunk and trunk.holds(leaf):
            return Part(trunk)
        return self.parts.setdefault(number, self.files.part(self.secrets, number))
