"""Recall: the channels nominate, ranking orders, and the database decides what is returned."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.recall.deadline import Deadline
from memory.recall.eligibility import Held, Selection
from memory.recall.index import index_of
from memory.recall.ranking import rank
from memory.recall.terms import query_terms
from memory.recall.vectors import model_tag, similarities

Mode = Literal["hybrid", "keyword", "vector"]


@dataclass(frozen=True)
class Hit:
    held: Held
    score: float
    signals: dict[str, float]


@dataclass(frozen=True)
class Recalled:
    hits: list[Hit] = field(default_factory=list)
    unindexed: int = 0
    # The channels that were skipped.
    degraded: list[str] = field(default_factory=list)


def recall(
    selection: Selection, query: str, limit: int = 10, mode: Mode = "hybrid", deadline: Deadline | None = None
) -> Recalled:
    account = selection.account
    embedding = None if mode == "keyword" else (deadline or Deadline()).embed(query)
    by_words = mode != "vector" or embedding is None
    words = query_terms(query) if by_words else []
    with index_of(account) as index:
        # Once the lock is let go, another thread may start the index again with a new mapping.
        eligible, ids = index.matching(selection), index.ids
        keyword = index.terms.bm25(words, index.slots["length"], eligible) if by_words else None
        unindexed = index.unindexed(model_tag(), embedding.space if embedding else None)
    vector = None
    if embedding is not None:
        vector = similarities(account, account.key.mask.apply(embedding.vectors), embedding.space, len(eligible))
    ranking = rank(eligible, keyword, vector)
    order = ranking.best_first(eligible if embedding else eligible & (ranking.scores > 0))
    hits = [
        Hit(
            held,
            float(ranking.scores[held.memory.position]),
            {name: float(signal[held.memory.position]) for name, signal in ranking.signals.items()},
        )
        for held in confirmed(selection, ids, order, limit)
    ]
    return Recalled(hits, unindexed, [] if embedding or mode == "keyword" else ["vector"])


def confirmed(selection: Selection, ids: Mapping[int, UUID], order: NDArray[np.intp], limit: int) -> Iterator[Held]:
    """The first `limit` nominees that the database finds eligible at this moment."""
    while limit and len(order):
        nominees, order = order[:limit].tolist(), order[limit:]
        named = [ids[position] for position in nominees if position in ids]
        found = {held.memory.position: held for held in replace(selection, ids=named).read()}
        yield from (found[position] for position in nominees if position in found)
        limit = max(limit - len(found), 0)
