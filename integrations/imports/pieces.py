"""A memory that was put together from pieces, such as a heading and a bullet, must not bring back any of them."""

from collections.abc import Sequence
from uuid import UUID

from integrations.imports.target import Target
from memory.access.locking import LockedAccount
from memory.base import sql
from memory.commits.extent import digests_in
from memory.language.sentences import split
from memory.language.terms import terms
from memory.models import Trace


def trace(account: LockedAccount, memory: UUID, words: str) -> None:
    """A forget blocks the whole text, and this its own words, through any door. One word alone says too little."""
    if len(terms(words)) > 1:
        sql.insert_missing([account.build(Trace, memory_id=memory, digests=digests_in(account.row, words))])


def any_forgotten(target: Target, pieces: Sequence[str]) -> bool:
    return bool(pieces) and target.blocks({*pieces, *(sentence for piece in pieces for sentence in split(piece))})
