"""The person's search. Unlike a model's recall it covers what is no longer used, and leaves out what is unrelated."""

from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from governance.portal.groups import of_conversations, set_aside
from governance.portal.items import Item, listing_of
from governance.portal.listings import Listing
from memory.language import topics
from memory.language.spelling import forms, unaccented
from memory.language.terms import analyser, query_terms, split, terms
from memory.models import Account, Content
from memory.recall.corpus import Corpus, Mask
from memory.recall.deadline import Deadline
from memory.recall.eligibility import Selection
from memory.recall.index import index_for, index_of
from memory.recall.keywords import match
from memory.recall.search import fitted

Scores = NDArray[np.float32]

# The cosines from which a text with no word in common is still shown: if it has the words' topic, if they have none,
# and if it has another. With the default model, "coffee" is as near to "Fed the cat" as "sibling" to "Her brother…".
ON_TOPIC, WITHOUT_TOPIC, OFF_TOPIC = 0.3, 0.4, 0.45
# If none of the words is known. Random letters come to 0.45.
PLAINLY_RELATED = 0.55
# What the start of a word counts for, against the best match of whole words.
WORD_START = 0.5
SHORTEST_START = 2
SHORTEST_STEM = 3
# The index has no words of faded and stale memories, and only stems of the others. Of each, this many are read.
MOST_READ = 300


class Found(NamedTuple):
    # Those that have the words, facts before conversations, and then those that are only related.
    listing: Listing[Item]
    related: set[UUID]


def search(account: Account, words: str) -> Found:
    asked, aside = list(dict.fromkeys(query_terms(words))), set_aside(account)
    starts = _starts(words, asked)
    with index_of(account) as index:
        corpus, ids = index.corpus, index.ids
        listed, said = corpus["active"].copy(), of_conversations(corpus)
        unclear, least = listed & ~corpus["understood"], _least_cosines(corpus, words)
        by_words, doubtful = _by_words(corpus, asked, starts)
    aside = {at: id for at, id in aside.items() if at < len(listed)}
    listed[list(aside)] = True
    to_read = [ids[at] for some in (doubtful, aside) for at in sorted(some)[-MOST_READ:]]
    for held in Selection(account, statuses=(), ids=to_read).read() if to_read else ():
        by_words[held.memory.position] += _share(held.revision.content, asked, starts)
    cosines = np.where(unclear, 0, _by_meaning(account, words, len(listed)))
    related = listed & (by_words == 0) & (cosines >= least)
    found = np.flatnonzero(listed & (by_words > 0) | related)[::-1]
    order = found[np.lexsort((-(by_words + cosines)[found], said[found], related[found]))]
    listing = listing_of(account, [ids[at] for at in order.tolist()])
    return Found(listing, {ids[at] for at in np.flatnonzero(related).tolist()})


def _starts(words: str, asked: list[str]) -> list[str]:
    """The words as they were typed, without the stop words that `asked` leaves out."""
    typed = (word for word in dict.fromkeys(split(words)[1]) if len(word) >= SHORTEST_START)
    return [unaccented(word) for word in typed if not set(terms(word)).isdisjoint(asked)]


def _by_words(corpus: Corpus, asked: list[str], starts: list[str]) -> tuple[Scores, list[int]]:
    """Also the positions that only their text can decide: "runni" starts "running", whose stem is "run"."""
    everything: Mask = np.ones(corpus.size, np.bool_)
    scores = match(corpus, asked, everything).scores
    scores /= scores.max(initial=0) or 1
    for start in starts:
        scores[corpus.terms.starting_with(start)] += WORD_START / len(starts)
    stems = {start[:length] for start in starts for length in range(SHORTEST_STEM, len(start))}
    return scores, list({at for stem in stems for at in corpus.terms.holders(stem, scores == 0)[0].tolist()})


def _share(content: Content, asked: list[str], starts: list[str]) -> float:
    has = set(content.terms if content.analyser == analyser() else terms(content.text))
    own = [unaccented(word) for word in split(content.text)[1]]
    whole = sum(not has.isdisjoint(forms(term)) for term in asked)
    begun = sum(any(word.startswith(start) for word in own) for start in starts)
    return (whole + WORD_START * begun) / (len(asked) or 1)


def _by_meaning(account: Account, words: str, size: int) -> Scores:
    embedding = Deadline().embed(words) if topics.is_read(words) and topics.is_understood(words) else None
    if embedding is None:
        return np.zeros(size, np.float32)
    return np.nan_to_num(fitted(index_for(account).similarities(account, embedding.vectors, embedding.space), size))


def _least_cosines(corpus: Corpus, words: str) -> NDArray[np.float64] | float:
    if not topics.has_a_known_word(words):
        return PLAINLY_RELATED
    about = topics.named(topics.of_text(words, None))
    return np.where(topics.has_any(corpus.chances, about), ON_TOPIC, OFF_TOPIC) if about else WITHOUT_TOPIC
