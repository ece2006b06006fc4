"""Memories that say nearly the same as a given one."""

from collections.abc import Collection
from uuid import UUID

import numpy as np

from memory.language.embedding import Embedding
from memory.language.subjects import OFFERED, Subject
from memory.language.topics import is_read
from memory.models import Account, Revision, Vector
from memory.recall.associations import best
from memory.recall.eligibility import Selection
from memory.recall.index import index_for, index_of
from memory.recall.nominees import promise, words_in_common
from memory.recall.search import confirmed, fitted

# Plain paraphrases such as "Has diabetes" and "Is diabetic" score under 0.75 with the default model.
NEARLY_THE_SAME = 0.7
MOST = 20
# A text of more chunks than this is compared by its first ones.
CHUNKS = 4
CHARACTERS_COMPARED = 2000


def look_alikes(account: Account, memory: UUID, excluding: Collection[UUID] = ()) -> list[UUID]:
    """In any status, most alike first. It compares stored vectors and digests, so it needs no embedder."""
    excluding = set(excluding)
    own = account.rows(Revision).filter(memory_id=memory)
    values = list(map(bytes, own.values_list("value_digest", flat=True)))
    equal = account.rows(Revision).filter(value_digest__in=values).values_list("memory_id", flat=True)
    nominees = list(equal.exclude(memory_id=memory).order_by("id")[: MOST + len(excluding)])
    current = own.order_by("-number").first()
    nominees += _rewordings(account, current, MOST + len(excluding) + 1) if current else []
    ids = [id for id in dict.fromkeys(nominees) if id != memory and id not in excluding]
    remaining = {held.memory.id for held in Selection(account, statuses=(), ids=ids).read()} if ids else set()
    return [id for id in ids if id in remaining][:MOST]


def _rewordings(account: Account, revision: Revision, most: int) -> list[UUID]:
    """As a plan would offer them for its text. Of memories that are not active, only the vectors are compared."""
    subject = Subject.stated(revision.content.text[:CHARACTERS_COMPARED])
    chunks = account.rows(Vector).filter(memory_id=revision.memory_id).order_by("id")[:CHUNKS]
    with index_of(account) as index:
        size, ids = index.corpus.size, index.ids
        subject, shared = words_in_common(index.corpus, subject)
    vectors = chunks if is_read(subject.text) else ()
    each = [fitted(index.similarities(account, chunk.values, chunk.space), size) for chunk in vectors]
    likeness = promise(np.fmax.reduce(each) if each else np.full(size, np.nan, np.float32), shared)
    return [ids[at] for at in best(likeness, most).tolist() if likeness[at] >= OFFERED and at in ids]


def near(selection: Selection, embedding: Embedding, most: int = 5) -> dict[UUID, float]:
    """The selected memories that say nearly the same as a text, most alike first, each with its cosine."""
    account = selection.account
    index = index_for(account)
    scores = index.similarities(account, embedding.vectors[0], embedding.space)
    with index.held(account):
        eligible, ids = index.matching(selection), index.ids
    scores = fitted(scores, len(eligible))
    positions = np.flatnonzero(eligible & (scores >= NEARLY_THE_SAME))
    order = positions[np.argsort(-scores[positions], kind="stable")]
    return {held.memory.id: float(scores[held.memory.position]) for held in confirmed(selection, ids, order, most)}
