"""Which memory is at each position of an index, and in which of its versions."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Self
from uuid import UUID

import numpy as np

from memory.recall.arrays import Arrays, apart, of_texts, texts_in, together

ID_BYTES = 16
NO_ID = bytes(ID_BYTES)
NOT_ACTIVE = -1


class Roster(Mapping[int, UUID]):
    """As a mapping it gives the ids. They stay bytes until asked for, since making them all would slow each waking."""

    def __init__(self) -> None:
        self._ids = bytearray()
        self._tokens = array("q")
        # For each active memory, the space of its vectors, as a place in `_names`.
        self._space_of = array("i")
        self._names: list[str] = []
        # How many active memories have their vectors in each space.
        self.spaces: Counter[str] = Counter()
        self._positions: dict[bytes, int] | None = None

    @classmethod
    def of(cls, arrays: Arrays) -> Self:
        roster, parts = cls(), apart(arrays)
        columns, roster._names = parts["columns"], list(texts_in(parts["names"]))
        roster._ids += columns["ids"].tobytes()
        roster._tokens.frombytes(columns["tokens"].tobytes())
        roster._space_of.frombytes(columns["spaces"].tobytes())
        roster.spaces.update({name: int((columns["spaces"] == n).sum()) for n, name in enumerate(roster._names)})
        return roster

    def arrays(self) -> Arrays:
        columns = {"ids": self._ids, "tokens": self._tokens, "spaces": self._space_of}
        return together(columns={name: np.array(each) for name, each in columns.items()}, names=of_texts(self._names))

    def __getitem__(self, position: int) -> UUID:
        if (id := self._id(position)) in (b"", NO_ID):
            raise KeyError(position)
        return UUID(bytes=id)

    def __iter__(self) -> Iterator[int]:
        return (position for position in range(len(self._tokens)) if self._id(position) != NO_ID)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def nbytes(self) -> int:
        return (32 if self._positions is None else 170) * len(self._tokens)

    def grow(self, size: int) -> None:
        more = size - len(self._tokens)
        self._ids += NO_ID * more
        self._tokens.extend([0] * more)
        self._space_of.extend([NOT_ACTIVE] * more)

    def put(self, position: int, id: UUID, token: int, space: str | None) -> None:
        """The space is None if the memory is not active."""
        self._ids[position * ID_BYTES : (position + 1) * ID_BYTES] = id.bytes
        self._tokens[position] = token
        if self._positions is not None:
            self._positions[id.bytes] = position
        if self._space_of[position] != NOT_ACTIVE:
            self.spaces[self._names[self._space_of[position]]] -= 1
            self._space_of[position] = NOT_ACTIVE
        if space is not None:
            if space not in self._names:
                self._names.append(space)
            self._space_of[position] = self._names.index(space)
            self.spaces[space] += 1

    def token(self, position: int) -> int:
        return self._tokens[position] if position < len(self._tokens) else 0

    def position_of(self, id: UUID) -> int | None:
        if self._positions is None:
            self._positions = {self._id(position): position for position in range(len(self._tokens))}
        return self._positions.get(id.bytes)

    def _id(self, position: int) -> bytes:
        return bytes(self._ids[position * ID_BYTES : (position + 1) * ID_BYTES])
