"""Ranking: a pure function from the channels' scores to one score between 0 and 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
KEYWORD_WEIGHT = 0.4


@dataclass(frozen=True)
class Ranking:
    scores: Scores
    # What each signal added to the scores.
    signals: dict[str, Scores]

    def best_first(self, among: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Positions by falling score; of two that score the same, the newer first."""
        positions = np.flatnonzero(among)[::-1]
        return positions[np.argsort(-self.scores[positions], kind="stable")]


def rank(eligible: NDArray[np.bool_], keyword: Scores | None, vector: Scores | None) -> Ranking:
    """A weighted sum of scaled scores. Fusing ranks instead would lose how far ahead a good match is."""
    signals = {}
    if keyword is not None:
        signals["keyword"] = _scaled(keyword, eligible, floor=0.0)
    if vector is not None:
        embedded = eligible & ~np.isnan(vector)
        # A memory whose vector is owed is judged by its words alone, and not marked down for the debt.
        signals["vector"] = np.where(embedded, _scaled(vector, embedded), signals.get("keyword", 0)).astype(np.float32)
    if len(signals) == 2:
        signals = {"keyword": signals["keyword"] * KEYWORD_WEIGHT, "vector": signals["vector"] * (1 - KEYWORD_WEIGHT)}
    return Ranking(sum(signals.values(), np.zeros(len(eligible), np.float32)), signals)


def _scaled(scores: Scores, among: NDArray[np.bool_], floor: float | None = None) -> Scores:
    if not among.any():
        return np.zeros_like(scores)
    high = float(scores[among].max())
    low = float(scores[among].min()) if floor is None else floor
    if high == low:
        return np.where(among, np.clip(high, 0, 1), 0).astype(np.float32)
    return np.where(among, (scores - low) / (high - low), 0).astype(np.float32)
