"""Writing a memory's vectors."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from memory.access.locking import LockedAccount
from memory.commits import catalogue
from memory.commits.states import touch
from memory.job_kinds import EMBED
from memory.jobs.queueing import enqueue
from memory.language.embedding import Embedding, space_of
from memory.models import EarlierVector, Memory, Revision, Vector
from memory.models.accounts import VectorForm
from memory.models.vectors import StoredVector


def take_vectors(account: LockedAccount, embeddings: dict[str, Embedding]) -> None:
    """Take the embeddings that were made before the lock."""
    account.vectors = {text: each.vectors for text, each in embeddings.items()}


def store_vectors(account: LockedAccount, memory: Memory, current: Revision | None) -> None:
    """Put its text's vectors in place of any that the memory has. If there are none they are owed, and a job pays."""
    vectors = account.vectors.get(current.content.text) if current else None
    if not memory._state.adding:
        account.rows(Vector).filter(memory=memory).delete()
    if current is None or vectors is None:
        memory.space = ""
        enqueue(EMBED, account.row)
    else:
        memory.space = space_of(vectors)
        _add(account, memory, current, vectors)
    if current:
        catalogue.enter(account, [(memory, current, () if vectors is None else vectors)])
    touch(account, memory)


def replace_vectors(account: LockedAccount, memory: Memory, old: Revision, new: Revision) -> None:
    """Each revision's vectors are under its own leaf, even if the two have one text."""
    rows = account.rows(Vector).filter(memory=memory).order_by("id")
    present = list(rows)
    # A kept message is searched by sentence, and needs none of its earlier ones.
    if not old.role and account.has_release(EarlierVector.handling.since):
        for each in present:
            stored = {"space": each.space, "vector": each.vector, "ciphertext": each.ciphertext}
            account.pending.add(EarlierVector, memory_id=memory.id, number=old.number, **stored)
    if not present or old.content.text != new.content.text:
        store_vectors(account, memory, new)
        return
    if any(each.ciphertext for each in present):
        rows.delete()
        _add(account, memory, new, [each.values for each in present])
    catalogue.enter(account, [(memory, new, (each.values for each in present))])


def put(account: LockedAccount, row: StoredVector, values: NDArray[np.float32], leaf: int | None) -> None:
    """In the form that the policy names. A revision in format 1 has no leaf, so its vectors are masked."""
    form = account.vector_form if leaf else VectorForm.MASKED
    row.put(values, leaf if form == VectorForm.ENCRYPTED else None)
    if account.row.vectors != form:
        account.row.vectors = VectorForm.MIXED.value


def _add(account: LockedAccount, memory: Memory, current: Revision, vectors: Iterable[NDArray[np.float32]]) -> None:
    for values in vectors:
        row = account.pending.add(Vector, memory_id=memory.id, position=memory.position, space=memory.space)
        put(account, row, values, current.leaf)
