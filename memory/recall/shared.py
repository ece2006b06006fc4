"""What shared accounts put forward for a ranking: their best by meaning and by words, as the database has them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

import numpy as np

from memory.access.sharing import SharedAccount
from memory.language.embedding import Embedding
from memory.language.terms import analyser, terms
from memory.language.topics import has_any
from memory.recall import catalogue, rendering
from memory.recall.catalogue import Scored
from memory.recall.census import Census
from memory.recall.corpus import Corpus, Entry, Joined, Mask
from memory.recall.eligibility import Held, Selection, ends_at
from memory.recall.index import index_of
from memory.recall.queries import Query
from memory.recall.vectors import Scores, stored
from memory.vault.account_keys import AccountKey

# Beyond the results that are wanted, since the catalogue follows the ranking only roughly.
SPARE = 12
MOST_STANDING = 100
# Off their cosines, since the index rounds the person's own, which must still come first in a tie.
ROUNDING = np.float32(0.0002)
FIELDS = rendering.FIELDS | {"space", "supported_until"}


@dataclass
class Nominees:
    held: list[Held] = field(default_factory=list)
    corpus: Corpus = field(default_factory=Corpus)
    # NaN where a vector is owed.
    cosines: Scores = field(default_factory=lambda: np.zeros(0, np.float32))
    # Of all the shared accounts' memories, about how many there are, and how many hold each of the query's terms.
    size: int = 0
    holders: Counter[str] = field(default_factory=Counter)
    names: Mapping[UUID, str] = field(default_factory=dict)
    # False if an account was left out, or its catalogue is behind.
    is_whole: bool = True

    @property
    def degraded(self) -> list[str]:
        return [] if self.is_whole else ["shared"]

    def name_of(self, held: Held) -> str | None:
        """Of its account. None for a memory of the person's own."""
        return self.names.get(held.memory.account_id)

    def beside(self, own: Corpus, eligible: Mask, cosines: Scores | None) -> tuple[Corpus, Mask, Scores | None]:
        """The same three, as if the account held the shared accounts' memories too."""
        if not self.held:
            return own, eligible, cosines
        unseen = max(self.size - len(self.held), 0)
        beyond = {term: max(count - self.corpus.terms.frequency(term), 0) for term, count in self.holders.items()}
        return (
            Joined(own, self.corpus, unseen, beyond),
            np.concatenate([eligible, self.corpus["active"]]),
            None if cosines is None else np.concatenate([cosines, self.cosines - ROUNDING]),
        )


NO_NOMINEES = Nominees()


def nominate(
    like: Selection,
    shared: Sequence[SharedAccount],
    query: Query,
    embedding: Embedding | None,
    count: int,
    topics: Collection[str] = (),
    standing: bool = False,
) -> Nominees:
    """Under the filters of the selection `like`, for a ranking from which `count` results are wanted."""
    if not shared:
        return NO_NOMINEES
    readable = {each.row.id: each for each in shared if each.may_be_read and each.row.id != like.account.id}
    is_whole = not any(each.is_fenced or (each.may_be_read and _is_behind(each, embedding)) for each in shared)
    nominees = Nominees(names={ref: each.name for ref, each in readable.items()}, is_whole=is_whole)
    by_meaning, by_words, by_identifier = Scored(), Scored(), Scored()
    always: list[Held] = []
    # A query in a script that the embedder cannot read goes by its words.
    meant = embedding if query.is_read else None
    worded = count if meant else count + SPARE
    for each in readable.values():
        selection = _about(replace(like, account=each.row, only=FIELDS), topics)
        always += catalogue.standing(selection, MOST_STANDING) if standing else ()
        if not count:
            continue
        census = Census.of(each.row)
        words, share = census.words(each.row, list(dict.fromkeys(query.words))), census.share_under(selection)
        nominees.size += round(share * census.size)
        nominees.holders.update({term: round(share * word.holders) for term, word in words.items()})
        if meant:
            by_meaning += catalogue.nearest(
                selection, query, meant, [*words.values()], count + SPARE, each.approximate_indexes
            )
        by_words += catalogue.holding(selection, [*words.values()], worded, beside_meaning=bool(meant))
        # Whatever has an identifier, or the query's only word, comes first.
        exact = [words[term] for whole in query.wholes for term in whole if term in words]
        by_identifier += catalogue.holding(selection, exact, count)
    best = [*_best(by_meaning, count + SPARE), *_best(by_words, worded), *_best(by_identifier, count), *always]
    # The oldest first, as in an account's own index.
    found = sorted({held.memory.id: held for held in best}.values(), key=lambda held: held.memory.id)
    keys = {ref: each.row.key for ref, each in readable.items()}
    _open(nominees, [held for held in found if _opens(held, keys[held.memory.account_id])], readable, embedding)
    return nominees


def _is_behind(shared: SharedAccount, embedding: Embedding | None) -> bool:
    lacks_vectors = embedding and (shared.owes_vectors or shared.settled_space not in ("", embedding.space))
    return bool(lacks_vectors) or shared.row.catalogued != analyser()


def _about(selection: Selection, topics: Collection[str]) -> Selection:
    """No column holds topics, so this filter alone needs the account's index in this process."""
    if not topics:
        return selection
    with index_of(selection.account) as index:
        positions = np.flatnonzero(index.matching(selection) & has_any(index.corpus.chances, topics))
        return replace(selection, ids=[index.ids[position] for position in positions.tolist()])


def _best(scored: Scored, count: int) -> list[Held]:
    return [held for held, _ in sorted(scored, key=lambda each: -each[1])[:count]]


def _opens(held: Held, key: AccountKey) -> bool:
    """A forget in a shared account may overtake this request, and must not make it fail."""
    revision = held.revision
    revision.snapshot_key = key
    return revision.leaf is None or key.holds(revision.leaf)


def _open(
    nominees: Nominees, found: list[Held], shared: Mapping[UUID, SharedAccount], embedding: Embedding | None
) -> None:
    """The vectors are the memories' own, so a text gets the same cosine and topics here as in a person's account."""
    entries = {place: _entry(held, nominees.names[held.memory.account_id]) for place, held in enumerate(found)}
    vectors: dict[int, Scores] = {}
    nominees.held, nominees.cosines = found, np.full(len(found), np.nan, np.float32)
    for ref, space in {(held.memory.account_id, held.memory.space) for held in found}:
        places = {m.position: n for n, (m, _, _) in enumerate(found) if (m.account_id, m.space) == (ref, space)}
        for position, chunks in stored(shared[ref].row, space, places).items():
            vectors[places[position]] = chunks
            if embedding and embedding.space == space:
                nominees.cosines[places[position]] = np.vecdot(chunks, embedding.vectors).max()
    nominees.corpus.put(len(found), dict(entries), vectors)


def _entry(held: Held, name: str) -> Entry:
    """Without its thread, parts and links, which lead to memories that were not read."""
    memory, revision, content = held.memory, held.revision, held.revision.content
    starts, ends = (each.timestamp() if each else None for each in (revision.valid_from, ends_at(revision)))
    return Entry(
        content.text,
        content.terms if content.analyser == analyser() else terms(content.text),
        revision.kind,
        (revision.observed_at or memory.created_at).timestamp(),
        revision.trust,
        starts,
        ends,
        pinned=revision.pinned,
        role=revision.role,
        shared_in=name,
    )
