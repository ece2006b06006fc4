"""The active memories that may be about a subject, as far as the index can tell. It errs towards too many."""

from collections.abc import Mapping, Sequence
from uuid import UUID

import numpy as np

from memory.language import topics
from memory.language.subjects import OFFERED, TOPIC, WORDS, Subject
from memory.models import Account
from memory.recall.associations import Scores, best
from memory.recall.corpus import Corpus, Mask
from memory.recall.index import index_for, index_of
from memory.recall.postings import Postings
from memory.recall.search import fitted

# Of those that have neither the subject's words nor its topic.
MOST_BY_MEANING, MOST_FURTHER = 300, 100


def nominees(account: Account, subject: Subject) -> tuple[Subject, list[UUID]]:
    """The likeliest first, and the subject with the rarity of its words in this account."""
    index, cosines = index_for(account), np.zeros(0, np.float32)
    if embedding := subject.embedding:
        cosines = index.similarities(account, embedding.vectors, embedding.space)
    with index.held(account):
        corpus, active = index.corpus, index.corpus["active"]
        subject, shared = words_in_common(corpus, subject)
        likeness = np.where(active, promise(fitted(cosines, corpus.size), shared), -1)
        likely = best(likeness, MOST_BY_MEANING)
        likely = likely[likeness[likely] >= subject.least - (0 if subject.is_statement else TOPIC)]
        named = _named(corpus, subject.required)
        if subject.whole_topic:
            named |= active & (corpus.chance(subject.whole_topic) >= topics.POSSIBLE)
        if subject.is_earlier:
            named |= active & np.isfinite(corpus["ends"])
        return subject, [index.ids[at] for at in dict.fromkeys([*likely.tolist(), *np.flatnonzero(named).tolist()])]


def nearest(account: Account, vector: Scores, space: str) -> list[UUID]:
    index = index_for(account)
    cosines = index.similarities(account, vector, space)
    with index.held(account):
        likeness = np.where(index.corpus["active"], np.nan_to_num(fitted(cosines, index.corpus.size), nan=-1), -1)
        return [index.ids[at] for at in best(likeness, MOST_FURTHER).tolist() if likeness[at] > 0]


def words_in_common(corpus: Corpus, subject: Subject) -> tuple[Subject, Scores]:
    """The subject with the rarity of its words, and what those add to each memory's cosine."""
    active = corpus["active"]
    holders = {word: corpus.terms.holders(word, active)[0] for word in subject.words}
    subject = subject.among(int(active.sum()), lambda word: len(holders[word]))
    shared = np.zeros(corpus.size, np.float32)
    for word, positions in holders.items():
        shared[positions] += subject.shared([word])
    return subject, np.minimum(shared, WORDS)


def promise(cosines: Scores, shared: Scores) -> Scores:
    """Without a vector, a rare word in common is enough to be offered."""
    return np.where(np.isnan(cosines), shared / np.float32(WORDS) * (OFFERED + 0.01), cosines + shared)


def holders_of(account: Account, names: Mapping[str, Sequence[str]]) -> tuple[dict[str, list[UUID]], int]:
    """For each name, given with its terms, the memories that have them, and how many there are in all."""
    with index_of(account) as index:
        corpus = index.corpus
        having = {name: _named(corpus, words) for name, words in names.items()}
        ids = {name: [index.ids[at] for at in np.flatnonzero(each).tolist()] for name, each in having.items()}
        return ids, int(corpus["active"].sum())


def _named(corpus: Corpus, words: Sequence[str]) -> Mask:
    found: Mask = _all(corpus, corpus.terms, words) | _all(corpus, corpus.beside, words)
    return found


def _all(corpus: Corpus, postings: Postings, words: Sequence[str]) -> Mask:
    having: Mask = corpus["active"] & bool(words)
    for word in words:
        positions, _ = postings.holders(word, having)
        having = np.zeros(corpus.size, np.bool_)
        having[positions] = True
    return having
