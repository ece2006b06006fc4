"""Writing a memory's vectors."""

from memory.commits.locking import LockedAccount
from memory.jobs.catalogue import EMBED
from memory.jobs.queueing import enqueue
from memory.models import Memory, Vector
from memory.recall.vectors import Embedding


def store_vectors(account: LockedAccount, memory: Memory, embedding: Embedding | None) -> None:
    """Put these vectors in place of any that the memory has. Without an embedding they are owed, and a job pays."""
    if not memory._state.adding:
        account.rows(Vector).filter(memory=memory).delete()
    memory.space = embedding.space if embedding else ""
    if embedding:
        for vector in account.row.key.mask.apply(embedding.vectors):
            account.add(Vector, memory_id=memory.id, position=memory.position, space=embedding.space, vector=vector)
    else:
        enqueue(EMBED, account.row)
    account.touch(memory)
