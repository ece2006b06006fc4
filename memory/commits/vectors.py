"""Writing a memory's vectors."""

from memory.commits.locking import LockedAccount
from memory.jobs.catalogue import EMBED
from memory.jobs.queueing import enqueue
from memory.models import Memory, Vector


def store_vectors(account: LockedAccount, memory: Memory, text: str | None) -> None:
    """Put the text's vectors in place of any that the memory has. If there are none they are owed, and a job pays."""
    embedding = account.masked.get(text) if text else None
    if not memory._state.adding:
        account.rows(Vector).filter(memory=memory).delete()
    memory.space = embedding.space if embedding else ""
    if embedding:
        for vector in embedding.vectors:
            account.add(Vector, memory_id=memory.id, position=memory.position, space=embedding.space, vector=vector)
    else:
        enqueue(EMBED, account.row)
    account.touch(memory)
