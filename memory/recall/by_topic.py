"""The topics of memories that were not found by a search. No column holds them: they follow from vector and words."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from memory.language import topics
from memory.language.embedding import model_tag
from memory.language.terms import analyser, terms
from memory.language.topics import Topic
from memory.models import Account
from memory.recall.eligibility import Held, Selection
from memory.recall.index import index_of
from memory.recall.vectors import stored

AT_ONCE = 500


def topics_of(account: Account, found: Sequence[Held]) -> list[list[Topic]]:
    """As the index tells them. It has no earlier revision, which goes by its words."""
    if not found:
        return []
    model, current_analyser, contents = model_tag(), analyser(), [held.revision.content for held in found]
    words = [each.terms if each.analyser == current_analyser else terms(each.text) for each in contents]
    spaces = [
        memory.space if memory.revision == revision.number and topics.is_read(content.text) else ""
        for (memory, revision, _), content in zip(found, contents, strict=True)
    ]
    space = next((each for each in spaces if each.startswith(model)), None)
    positions = [held.memory.position if each == space else -1 for held, each in zip(found, spaces, strict=True)]
    vectors = stored(account, space, set(positions) - {-1}) if space else {}
    return list(map(topics.named, topics.classify(words, list(map(vectors.get, positions)))))


def read_about(selection: Selection, wanted: Collection[Topic], limit: int) -> list[tuple[Held, list[Topic]]]:
    """The first that have any of these topics, or the first of all if none is named."""
    batches = _possible(selection, wanted, limit) if wanted else [selection.read(limit)]
    each = (pair for found in batches for pair in zip(found, topics_of(selection.account, found), strict=True))
    return list(islice(((held, its) for held, its in each if not wanted or set(its) & set(wanted)), limit))


def _possible(selection: Selection, wanted: Collection[Topic], limit: int) -> Iterator[list[Held]]:
    """The index rules out most, so that a rare topic does not have the whole account decrypted."""
    with index_of(selection.account) as index:
        corpus, ids = index.corpus, index.ids
        possible = topics.has_any(corpus.chances, wanted) | ~corpus["active"] | (selection.known_at is not None)
    positions = np.flatnonzero(possible)
    positions = positions[positions > (-1 if selection.after is None else selection.after)].tolist()
    while positions:
        some, positions, limit = positions[:limit], positions[limit:], max(limit, AT_ONCE)
        yield replace(selection, ids=[ids[position] for position in some if position in ids]).read()
