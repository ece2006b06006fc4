"""Logistic regression over a text's vector and its words, with one answer for each label."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float32]
Features = Collection[str]
STEPS = 300


@dataclass(frozen=True)
class Classifier:
    labels: tuple[str, ...]
    vocabulary: tuple[str, ...]
    # Each has a row for a word or a dimension, and a column for a label. The first word is "", which every text has.
    words: Numbers
    dimensions: Numbers

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.vocabulary)}

    @cached_property
    def _by_label(self) -> Numbers:
        return np.ascontiguousarray(self.dimensions.T)

    def chances(self, texts: Sequence[Features], meanings: Numbers | float = 0.0) -> Numbers:
        """For each text, the chance of each label. `meanings` is what `meanings` made of their vectors."""
        return _sigmoid(_Words(texts, self.rows).times(self.words) + meanings)

    def meanings(self, vectors: Numbers) -> Numbers:
        # Not `@`: BLAS would wake its threads, which then spin and take the other requests' processors.
        found: Numbers = np.einsum("td,ld->tl", vectors, self._by_label)
        return found

    def arrays(self, name: str) -> dict[str, Any]:
        return {
            f"{name}.vocabulary": np.frombuffer("\n".join(self.vocabulary).encode(), np.uint8),
            f"{name}.words": self.words.astype(np.float16),
            f"{name}.dimensions": self.dimensions.astype(np.float16),
        }

    @classmethod
    def from_arrays(cls, labels: tuple[str, ...], name: str, arrays: Mapping[str, Any]) -> Self:
        vocabulary = tuple(arrays[f"{name}.vocabulary"].tobytes().decode().split("\n"))
        return cls(
            labels, vocabulary, *(arrays[f"{name}.{part}"].astype(np.float32) for part in ("words", "dimensions"))
        )

    @classmethod
    def fit(
        cls, labels: tuple[str, ...], texts: Sequence[Features], vectors: Numbers, truth: Numbers, freedom: float
    ) -> Self:
        """By Nesterov's descent, which draws no random number. `freedom` is the inverse of the L2 penalty.

        A truth that is not known is NaN.
        """
        counts = Counter(word for text in texts for word in text)
        vocabulary = ("", *sorted(word for word, count in counts.items() if count > 1))
        start = cls(labels, vocabulary, np.zeros(0, np.float32), np.zeros(0, np.float32))
        middle = vectors.mean(axis=0)
        # Some embedders keep all their vectors close together, and the penalty should mean the same for each.
        spread = np.linalg.norm(vectors - middle, axis=1).mean() or np.float32(1)
        vectors = (vectors - middle) / spread
        if vectors.shape[1]:
            # Each text again without its words, as one in another language arrives.
            texts, vectors, truth = [*texts, *[()] * len(texts)], np.tile(vectors, (2, 1)), np.tile(truth, (2, 1))
            freedom /= 2
        words, size = _Words(texts, start.rows), len(vocabulary)

        def forward(weights: Numbers) -> Numbers:
            return words.times(weights[:size]) + vectors @ weights[size:]

        def backward(errors: Numbers) -> Numbers:
            return np.concatenate([words.transposed_times(errors), vectors.T @ errors])

        direction: Numbers = np.ones((size + vectors.shape[1], 1), np.float32)
        for _ in range(20):
            direction = backward(forward(direction / float(np.linalg.norm(direction))))
        step = 1 / (float(np.linalg.norm(direction)) / 4 + 1 / freedom)
        weights: Numbers = np.zeros((len(direction), len(labels)), np.float32)
        ahead = weights
        for n in range(STEPS):
            slope = backward(np.nan_to_num(_sigmoid(forward(ahead)) - truth)) + ahead / freedom
            moved = (ahead - step * slope).astype(np.float32, copy=False)
            weights, ahead = moved, moved + n / (n + 3) * (moved - weights)
        dimensions = weights[size:] / spread
        weights[0] -= middle @ dimensions / _Words.ALWAYS
        return replace(start, words=weights[:size], dimensions=dimensions)


class _Words:
    """Texts as a sparse matrix. A long text's words count for less each, also those that no example has."""

    ALWAYS = 0.25

    def __init__(self, texts: Sequence[Features], rows: dict[str, int]) -> None:
        known = [[0, *filter(None, map(rows.get, text))] for text in texts]
        self.counts = np.array([len(each) for each in known])
        self.starts = np.cumsum(self.counts) - self.counts
        self.rows = np.array([row for each in known for row in each])
        self.values = np.repeat(np.array([max(len(text), 4) ** -0.5 for text in texts], np.float32), self.counts)
        self.values[self.starts] = self.ALWAYS

    def times(self, weights: Numbers) -> Numbers:
        return np.add.reduceat(weights[self.rows] * self.values[:, None], self.starts)

    def transposed_times(self, errors: Numbers) -> Numbers:
        spread = np.repeat(errors, self.counts, axis=0).T * self.values
        return np.stack([np.bincount(self.rows, each) for each in spread], axis=1, dtype=np.float32)


def _sigmoid(odds: Numbers) -> Numbers:
    return (0.5 + 0.5 * np.tanh(odds / 2)).astype(np.float32, copy=False)
