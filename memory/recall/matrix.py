"""An account's vectors in this process. All are compared by their high eight bits, and the nearest again by all twelve.

Each row is stretched until its largest number is 1, so the first pass is off by only about 0.0005.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Self

import numkong
import numpy as np
from numpy.typing import NDArray

from memory.models.vectors import SCALE, pack_rows, packed_bytes, unpack_rows
from memory.recall.arrays import Arrays

NOBODY = -1
# More than the most results that a request may ask for.
RESCORED = 128
# What the low four bits add on average.
HALF_A_STEP = 7.5


class Rows(NamedTuple):
    packed: NDArray[np.uint8]
    # What each was divided by.
    peaks: NDArray[np.float32]
    owners: NDArray[np.intp]

    @classmethod
    def blank(cls, count: int, width: int) -> Self:
        return cls(np.zeros((count, width), np.uint8), np.zeros(count, np.float32), np.zeros(count, np.intp))

    def at(self, rows: slice | NDArray[np.intp]) -> "Rows":
        return Rows(self.packed[rows], self.peaks[rows], self.owners[rows])

    def similarities(self, vector: NDArray[np.float32], size: int) -> NDArray[np.float32]:
        """As `vectors.similarities` answers."""
        scores = np.full(max(size, int(self.owners.max(initial=0)) + 1) + 1, -np.inf, np.float32)
        np.maximum.at(scores, self.owners, self._cosines(vector))
        scores[scores == -np.inf] = np.nan
        return scores[:size]

    def _cosines(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        if len(self.owners) <= RESCORED:
            return self._exactly(vector)
        step = (float(np.abs(vector).max()) or 1) / 127
        high = self.packed[:, : len(vector)].view(np.int8)
        products = np.asarray(numkong.cdist(np.rint(vector / step).astype(np.int8)[None], high, "dot"), np.float32)[0]
        cosines: NDArray[np.float32] = (products * (16 * step) + HALF_A_STEP * vector.sum()) * (self.peaks / SCALE)
        nearest = np.argpartition(cosines, -RESCORED)[-RESCORED:]
        cosines[nearest] = self.at(nearest)._exactly(vector)
        return cosines

    def _exactly(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        # Not `@`: BLAS would wake its threads, which then spin and take the other requests' processors.
        cosines: NDArray[np.float32] = np.vecdot(unpack_rows(self.packed), vector) * self.peaks
        return cosines


class Matrix:
    """A row for each chunk. Rows are only added at the end, and those of changed memories are dropped when it grows."""

    def __init__(self, dimension: int, room: int) -> None:
        self._all, self._used = Rows.blank(room, packed_bytes(dimension)), 0

    @classmethod
    def of(cls, arrays: Arrays) -> Self:
        matrix = cls(0, 0)
        matrix._all, matrix._used = Rows(**arrays), len(arrays["owners"])
        return matrix

    def arrays(self) -> Arrays:
        return self._live()._asdict()

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in self._all)

    def rows(self) -> Rows:
        """Safe to use without the index's lock: a later change at most blanks the rows of the memory that changed."""
        packed, peaks, owners = self._all.at(slice(self._used))
        return Rows(packed, peaks, owners.copy())

    def remove(self, positions: Collection[int]) -> None:
        packed, peaks, owners = self._all
        rows = np.flatnonzero(np.isin(owners[: self._used], list(positions)))
        packed[rows], peaks[rows], owners[rows] = 0, 0, NOBODY

    def add(self, by_position: Mapping[int, NDArray[np.float32]]) -> None:
        vectors = np.concatenate(list(by_position.values()))
        peaks = np.abs(vectors).max(axis=1, initial=np.finfo(np.float32).tiny)
        owners = np.repeat(list(by_position), list(map(len, by_position.values())))
        if self._used + len(owners) > len(self._all.owners):
            live = self._live()
            self._all, self._used = Rows.blank((len(live.owners) + len(owners)) * 9 // 8 + 8, live.packed.shape[1]), 0
            self._append(live)
        self._append(Rows(pack_rows(vectors / peaks[:, None]), peaks, owners))

    def _append(self, rows: Rows) -> None:
        free = self._all.at(slice(self._used, self._used + len(rows.owners)))
        free.packed[:], free.peaks[:], free.owners[:] = rows
        self._used += len(rows.owners)

    def _live(self) -> Rows:
        return self._all.at(np.flatnonzero(self._all.owners[: self._used] != NOBODY))
