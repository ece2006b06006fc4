"""A memory that was put together from pieces, such as a heading and a bullet, must not bring back any of them."""

from collections.abc import Sequence
from uuid import UUID

from integrations.imports.target import Target
from memory.access.locking import LockedAccount
from memory.base import sql
from memory.language.sentences import bare, split
from memory.language.terms import terms
from memory.models import Account, Tombstone, Trace


def trace(account: LockedAccount, memory: UUID, words: str) -> None:
    """A forget blocks the whole text, and this its own words under any heading. One word alone says too little."""
    if len(terms(words)) > 1:
        sql.insert_missing([account.build(Trace, memory_id=memory, digests=[_digest(account.row, words)])])


def any_forgotten(target: Target, pieces: Sequence[str]) -> bool:
    if not pieces:
        return False
    texts = {*pieces, *(sentence for piece in pieces for sentence in split(piece))}
    if target.blocks(texts):
        return True
    if not (target.row.forgot_at and target.row.has_key):
        return False
    forgotten = target.rows(Trace).filter(memory_id__in=target.rows(Tombstone).values("memory_id"))
    return forgotten.filter(digests__holds_any=[_digest(target.row, text) for text in texts]).exists()


def _digest(account: Account, words: str) -> bytes:
    return account.key.digest("note", bare(words))
