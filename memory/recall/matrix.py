"""An account's vectors in this process, where comparing them costs a tenth of what it does in pgvector."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NOBODY = -1


class Rows(NamedTuple):
    """Safe to use without the index's lock: a later change at most blanks the rows of the memory that changed."""

    vectors: NDArray[np.float32]
    owners: NDArray[np.intp]

    def similarities(self, vector: NDArray[np.float32], size: int) -> NDArray[np.float32]:
        """As `vectors.similarities` answers."""
        scores = np.full(max(size, int(self.owners.max(initial=0)) + 1) + 1, -np.inf, np.float32)
        # Not `@`: BLAS would wake its threads, which then spin and take the other requests' processors.
        np.maximum.at(scores, self.owners, np.vecdot(self.vectors, vector))
        scores[scores == -np.inf] = np.nan
        return scores[:size]


class Matrix:
    """A row for each chunk. Rows are only added at the end, and those of changed memories are dropped when it grows."""

    def __init__(self, dimension: int, room: int) -> None:
        self._vectors = np.zeros((room, dimension), np.float32)
        self._owners = np.zeros(room, np.intp)
        self._used = 0

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes + self._owners.nbytes

    def rows(self) -> Rows:
        return Rows(self._vectors[: self._used], self._owners[: self._used].copy())

    def remove(self, positions: Collection[int]) -> None:
        rows = np.flatnonzero(np.isin(self._owners[: self._used], list(positions)))
        self._vectors[rows], self._owners[rows] = 0, NOBODY

    def add(self, by_position: Mapping[int, NDArray[np.float32]]) -> None:
        owners = np.repeat(list(by_position), list(map(len, by_position.values())))
        if self._used + len(owners) > len(self._owners):
            live = np.flatnonzero(self._owners[: self._used] != NOBODY)
            room = (len(live) + len(owners)) * 5 // 4
            vectors, holders = np.zeros((room, self._vectors.shape[1]), np.float32), np.zeros(room, np.intp)
            np.take(self._vectors, live, axis=0, out=vectors[: len(live)], mode="clip")
            holders[: len(live)] = self._owners[live]
            self._vectors, self._owners, self._used = vectors, holders, len(live)
        rows = slice(self._used, self._used + len(owners))
        np.concatenate(list(by_position.values()), out=self._vectors[rows])
        self._owners[rows] = owners
        self._used = rows.stop
