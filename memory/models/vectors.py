"""Embeddings. Each is stored either masked, where pgvector can search it, or under the key of its revision."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import models
from numpy.typing import NDArray
from pgvector.django import VectorField

from memory.models.handling import AccountRow, Delete, Handling, Omit
from memory.models.memories import Memory

# Vectors have length 1, so each number is stored as a fraction of this, in 12 bits.
# A cosine is then off by about 0.0002.
SCALE = 2047


def vector_place(space: str) -> str:
    return f"vector/{space}"


def packed_bytes(dimension: int) -> int:
    return (3 * dimension + 1) // 2


def pack_rows(rows: NDArray[np.float32]) -> NDArray[np.uint8]:
    """In each row the high eight bits of each number, and then the low four of each, two to a byte."""
    steps = np.rint(rows.clip(-1, 1) * SCALE).astype(np.int16)
    low = (steps[:, ::2] & 15) << 4
    low[:, : rows.shape[1] // 2] |= steps[:, 1::2] & 15
    return np.concatenate([steps >> 4, low], axis=1).astype(np.uint8)


def unpack_rows(rows: NDArray[np.uint8]) -> NDArray[np.float32]:
    dimension = rows.shape[1] * 2 // 3
    steps, low = rows[:, :dimension].view(np.int8).astype(np.int16) << 4, rows[:, dimension:]
    steps[:, ::2] |= low >> 4
    steps[:, 1::2] |= low[:, : dimension // 2] & 15
    return steps * np.float32(1 / SCALE)


def pack(values: NDArray[np.float32]) -> bytes:
    return pack_rows(values[None]).tobytes()


def unpack(packed: Sequence[bytes]) -> NDArray[np.float32]:
    """A row for each. All are of one dimension."""
    return unpack_rows(np.frombuffer(b"".join(packed), np.uint8).reshape(len(packed), -1))


class StoredVector(AccountRow):
    space = models.CharField(max_length=24)
    # One of the two is null.
    vector = VectorField(null=True)
    ciphertext = models.BinaryField(null=True)

    memory_id: Any

    class Meta:
        abstract = True

    @property
    def values(self) -> NDArray[np.float32]:
        if self.ciphertext is None:
            return self.account_key.mask.remove(np.asarray(self.vector, np.float32))
        return unpack([self.account_key.open(bytes(self.ciphertext), vector_place(self.space))]).ravel()

    def put(self, values: NDArray[np.float32], leaf: int | None) -> None:
        """Without a leaf, they are masked."""
        if leaf is None:
            self.vector, self.ciphertext = self.account_key.mask.apply(values), None
        else:
            self.vector, self.ciphertext = None, self.account_key.seal(pack(values), vector_place(self.space), leaf)


class Vector(StoredVector):
    """Of one chunk of a memory's current text."""

    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="vectors")
    position = models.PositiveIntegerField()

    handling = Handling(forget=Delete(), erase=Delete(), export=Omit("Vectors are computed from the text."))

    class Meta:
        indexes = [models.Index(fields=["account", "position"], name="vector_position")]


class EarlierVector(StoredVector):
    """A vector that a memory had before it was corrected, by which a plan to forget finds that revision."""

    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="+")
    number = models.PositiveIntegerField()

    handling = Handling(
        forget=Delete(), erase=Delete(), export=Omit("Vectors are computed from the text."), since="0.2.0"
    )

    class Meta:
        indexes = [models.Index(fields=["account", "memory"], name="earlier_vector_account")]
