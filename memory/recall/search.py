"""Recall: the channels nominate, ranking orders, and the database decides what is returned."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

import numpy as np
from django.conf import settings

from memory.access.policy import local_time
from memory.access.sharing import SharedAccount
from memory.base import account_queues
from memory.language.embedding import Embedding, model_tag
from memory.language.topics import Chances, Topic, has_any, named
from memory.recall.corpus import Corpus, Mask
from memory.recall.deadline import Deadline
from memory.recall.disputes import ANY_DISPUTED
from memory.recall.eligibility import Held, Selection
from memory.recall.index import index_for, index_of
from memory.recall.keywords import Keywords, match
from memory.recall.postings import Positions
from memory.recall.queries import Query
from memory.recall.ranking import Ranking, rank
from memory.recall.shared import NO_NOMINEES, Nominees, nominate
from memory.recall.vectors import Scores
from memory.recall.weights import DIRECT_ONLY, WEIGHTS, Weights

Mode = Literal["hybrid", "keyword", "vector"]


class Step(NamedTuple):
    """From this memory, by this kind of association."""

    memory: UUID
    via: str


@dataclass(frozen=True)
class Hit:
    held: Held
    score: float
    topics: list[Topic]
    # The name of its account, if that is a shared one.
    shared_in: str | None
    _place: int = field(repr=False)
    _ranking: Ranking = field(repr=False)
    _ids: Mapping[int, UUID] = field(repr=False)

    @property
    def signals(self) -> dict[str, float]:
        return self._ranking.signals(self._place)

    @property
    def path(self) -> list[Step]:
        return [Step(self._ids[position], via) for position, via in self._ranking.path(self._place)]


@dataclass(frozen=True)
class Recalled:
    hits: list[Hit] = field(default_factory=list)
    unindexed: int = 0
    # The channels that were skipped.
    degraded: list[str] = field(default_factory=list)
    any_disputed: bool = False


class Matched(NamedTuple):
    """The query's words among these memories, when the index had this stamp."""

    stamp: tuple[int, int]
    eligible: Mask
    keywords: Keywords


class Asked(NamedTuple):
    query: Query
    embedding: Embedding | None
    weights: Weights = WEIGHTS
    matched: Matched | None = None

    def keywords(self, corpus: Corpus, stamp: tuple[int, int], eligible: Mask) -> Keywords:
        if self.matched and self.matched.stamp == stamp and np.array_equal(self.matched.eligible, eligible):
            return self.matched.keywords
        return match(corpus, self.query.words, eligible)


class Ranked(NamedTuple):
    """What a choice is made from. It may be used only while the choice is being made."""

    corpus: Corpus
    eligible: Mask
    ranking: Ranking


class Chosen(NamedTuple):
    """As the database has them, in the order chosen."""

    # By their places in the ranking, which for the account's own are their positions.
    held: dict[int, Held]
    ranking: Ranking
    ids: Mapping[int, UUID]
    unindexed: int
    any_disputed: bool = False


def recall(
    selection: Selection,
    query: str,
    limit: int = 10,
    mode: Mode = "hybrid",
    deadline: Deadline | None = None,
    asked_at: datetime | None = None,
    min_score: float = 0.0,
    topics: Collection[str] = (),
    shared: Sequence[SharedAccount] = (),
) -> Recalled:
    """With `topics`, among the memories that have any of them."""
    asked = ask(selection, query, mode, deadline, asked_at)
    chances: dict[int, Chances] = {}

    def choose(ranked: Ranked) -> list[int]:
        order: list[int] = ranked.ranking.best(limit, min_score).tolist() if limit else []
        chances.update(zip(order, ranked.corpus.chances[order], strict=True))
        return order

    others = nominate(selection, shared, asked.query, asked.embedding, limit, topics)
    found, ranking, ids, unindexed, any_disputed = search(selection, asked, choose, topics, others)
    hits = [
        Hit(held, ranking.scores.item(at), named(chances[at]), others.name_of(held), at, ranking, ids)
        for at, held in found.items()
    ]
    degraded = [] if asked.embedding or mode == "keyword" else ["vector"]
    return Recalled(hits, unindexed, degraded + others.degraded, any_disputed)


def ask(selection: Selection, query: str, mode: Mode, deadline: Deadline | None, asked_at: datetime | None) -> Asked:
    account_queues.enter("read", selection.account.id)
    if mode == "keyword":
        return Asked(Query.of_words(query), None, DIRECT_ONLY)
    deadline = deadline or Deadline()
    if mode == "vector":
        embedding = deadline.embed(query)
        return Asked(Query() if embedding else Query.of_words(query), embedding, DIRECT_ONLY)
    read = Query.read(query, local_time(selection.account, asked_at or selection.now))
    matched = _matched(selection, read) if deadline.is_ahead(query) else None
    embedding = deadline.embed(query)
    return Asked(read.with_topics(query, embedding), embedding, matched=matched)


def _matched(selection: Selection, query: Query) -> Matched:
    """While another thread embeds the query, this one wakes the index and does what needs no vector."""
    with index_of(selection.account) as index:
        eligible = index.matching(selection)
        return Matched((index.changes, index.token), eligible, match(index.corpus, query.words, eligible))


def search(
    selection: Selection,
    asked: Asked,
    choose: Callable[[Ranked], list[int]],
    topics: Collection[str] = (),
    others: Nominees = NO_NOMINEES,
) -> Chosen:
    """`choose` names places. If the database overrules any, it is called again without those."""
    account, embedding = selection.account, asked.embedding
    index, cosines = index_for(account), None
    if embedding:
        cosines = index.similarities(account, embedding.vectors, embedding.space)
    overruled: list[int] = []
    while True:
        with index.held(account):
            # Once the lock is let go, another thread may start the index again with a new mapping.
            eligible, ids, stamp = index.matching(selection), index.ids, (index.changes, index.token)
            eligible[[position for position in overruled if position < len(eligible)]] = False
            if topics:
                eligible &= has_any(index.corpus.chances, topics)
            own = len(eligible)
            corpus, eligible, every = others.beside(
                index.corpus, eligible, None if cosines is None else fitted(cosines, own)
            )
            keywords = asked.keywords(corpus, stamp, eligible)
            ranking = rank(corpus, eligible, asked.query, keywords, every, settings.EMBEDDING_FLOOR, asked.weights)
            unindexed = index.unindexed(model_tag(), embedding.space if embedding else None)
            order = choose(Ranked(corpus, eligible, ranking))
        found, failed, any_disputed = _check(selection, ids, stamp, ranking, [at for at in order if at < own])
        if not failed:
            # Those of shared accounts were read from the database in this request.
            held = {at: found[at] if at < own else others.held[at - own] for at in order}
            return Chosen(held, ranking, ids, unindexed, any_disputed)
        # An erasure leaves nothing to try again with.
        overruled += failed if found or selection.count() else range(own)


def fitted(cosines: Scores, size: int) -> Scores:
    """A memory saved since the vectors were compared counts as one whose vector is owed."""
    missing = size - len(cosines)
    return np.pad(cosines, (0, missing), constant_values=np.nan) if missing > 0 else cosines[:size]


def _check(
    selection: Selection, ids: Mapping[int, UUID], stamp: tuple[int, int], ranking: Ranking, order: list[int]
) -> tuple[dict[int, Held], set[int], bool]:
    """The results as the database has them, which of them or their sources it overrules, and if any may be disputed."""
    if not order:
        return {}, set(), False
    results, now = replace(selection, ids=[ids[position] for position in order]).read_stamped(None, ANY_DISPUTED)
    found = {held.memory.position: held for held in results}
    failed = set(order) - found.keys()
    # With the same stamp nothing has changed since the index was read, and so no source has.
    if now and now[:2] != stamp and (sources := set().union(*map(ranking.sources, order)) - set(order)):
        standing = replace(selection, ids=[ids[position] for position in sources]).read()
        failed |= sources - {held.memory.position for held in standing}
    return found, failed, bool(now and now.any_disputed)


def confirmed(selection: Selection, ids: Mapping[int, UUID], order: Positions, limit: int) -> Iterator[Held]:
    """The first `limit` nominees that the database finds eligible at this moment."""
    while limit and len(order):
        nominees, order = order[:limit].tolist(), order[limit:]
        named = [ids[position] for position in nominees if position in ids]
        found = {held.memory.position: held for held in replace(selection, ids=named).read()}
        yield from (found[position] for position in nominees if position in found)
        limit = max(limit - len(found), 0)
