"""An inverted index over positions, and BM25 on it."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

K1 = 0.9
B = 0.4


class Postings:
    def __init__(self) -> None:
        self._lists: dict[str, tuple[array[int], array[int]]] = {}
        self._words: dict[int, tuple[str, ...]] = {}
        self._entries = 0

    @property
    def bytes(self) -> int:
        """An estimate, on the high side."""
        return 400 * len(self._lists) + 120 * len(self._words) + 80 * self._entries

    def put(self, position: int, words: Iterable[str]) -> None:
        """Index a position under these words, in place of any that it had."""
        for word in self._words.pop(position, ()):
            positions, counts = self._lists[word]
            at = positions.index(position)
            del positions[at], counts[at]
            self._entries -= 1
            if not positions:
                del self._lists[word]
        counted = Counter(words)
        for word, count in counted.items():
            if word not in self._lists:
                self._lists[word] = (array("i"), array("i"))
            positions, counts = self._lists[word]
            positions.append(position)
            counts.append(count)
        if counted:
            self._words[position] = tuple(counted)
            self._entries += len(counted)

    def words(self, position: int) -> tuple[str, ...]:
        return self._words.get(position, ())

    def having(self, word: str, size: int) -> NDArray[np.bool_]:
        mask = np.zeros(size, np.bool_)
        if word in self._lists:
            mask[np.array(self._lists[word][0])] = True
        return mask

    def bm25(self, query: Iterable[str], lengths: NDArray[np.float32], among: NDArray[np.bool_]) -> NDArray[np.float32]:
        """Scores by position. Statistics come from `among` alone, so that nothing outside it shows in a score."""
        scores = np.zeros(len(lengths), np.float32)
        total = int(among.sum())
        if not total:
            return scores
        mean_length = max(float(lengths[among].mean()), 1.0)
        for word in dict.fromkeys(query):
            if word not in self._lists:
                continue
            positions, counts = (np.array(values) for values in self._lists[word])
            kept = among[positions]
            positions, counts = positions[kept], counts[kept]
            rarity = math.log(1 + (total - len(positions) + 0.5) / (len(positions) + 0.5))
            scores[positions] += (
                rarity * counts * (K1 + 1) / (counts + K1 * (1 - B + B * lengths[positions] / mean_length))
            )
        return scores
