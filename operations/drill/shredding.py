"""Keeping ciphertext from before a forget, as a backup would, and trying today's keys on it."""

from typing import NamedTuple
from uuid import UUID

from memory.access import accounts
from memory.models import Revision, Vector
from memory.models.vectors import vector_place
from memory.vault.ciphers import leaf_of
from memory.vault.keys import get_vault
from operations.drill.checks import NotReached, require


class Copy(NamedTuple):
    ciphertext: bytes
    place: str


class KeptCiphertext:
    def __init__(self, ref: UUID) -> None:
        self.ref = ref
        self.going: list[Copy] = []

    def keep(self, going: list[str], staying: str) -> None:
        self.going, self.staying = _copies(going), _copies([staying])
        self.has_masked_vectors = Vector.objects.filter(memory_id__in=going, ciphertext=None).exists()
        self.opened_before = self._opened(self.going)

    def check(self) -> str:
        if any(leaf_of(each.ciphertext) is None for each in self.going):
            raise NotReached("Rows are written in format 1 until `keepwell finish-upgrade` has been run.")
        require(self.going and self.opened_before == len(self.going), "It did not open before the forget either.")
        require(not (opened := self._opened(self.going)), f"The vault's keys still open {opened} ciphertexts.")
        require(self._opened(self.staying) == len(self.staying), "A memory that stays no longer opens.")
        masked = " Its vectors are masked, and stay in backups." if self.has_masked_vectors else ""
        return f"{len(self.going)} ciphertexts.{masked}"

    def _opened(self, copies: list[Copy]) -> int:
        key = get_vault().fresh_key(self.ref, accounts.generation_of(self.ref))
        return sum(key.open_if_held(*each) is not None for each in copies)


def _copies(memories: list[str]) -> list[Copy]:
    vectors = Vector.objects.filter(memory_id__in=memories).exclude(ciphertext=None)
    return [
        *(Copy(bytes(row.ciphertext), row.place) for row in Revision.objects.filter(memory_id__in=memories)),
        *(Copy(bytes(row.ciphertext or b""), vector_place(row.space)) for row in vectors),
    ]
