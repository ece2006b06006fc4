"""A text's sentences under their digests, and what a forget leaves of a kept message."""

from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from memory.access.locking import LockedAccount
from memory.base.errors import Unavailable
from memory.base.idle_transactions import keeping_alive
from memory.commits.digests import sentence_digest
from memory.commits.remainders import Fate, adopt, recover
from memory.language.sentences import joined, letters, places_under, split
from memory.language.transcripts import own_words
from memory.models import Account
from memory.vault.account_keys import AccountKey
from memory.vault.key_files import account_key_name
from memory.vault.keys import get_vault


class Sentences:
    def __init__(self, key: AccountKey, text: str) -> None:
        self.pieces = split(text)
        by_piece = {piece: sentence_digest(key, piece) for piece in keeping_alive(set(self.pieces))}
        self.digests = [by_piece[piece] for piece in self.pieces]

    @cached_property
    def _spelled(self) -> list[str]:
        return [letters(piece) for piece in self.pieces]

    @property
    def distinct(self) -> list[bytes]:
        return list(dict.fromkeys(self.digests))

    @cached_property
    def worded(self) -> set[bytes]:
        """Without those that are only marks or emoji, which no quote touches."""
        return {digest for piece, digest in zip(self.pieces, self.digests, strict=True) if any(map(str.isalnum, piece))}

    def under(self, quote: str) -> list[bytes]:
        return list(dict.fromkeys(self.digests[n] for n in places_under(quote, self._spelled)))

    def among(self, digests: Container[bytes]) -> list[str]:
        return [piece.strip() for piece, digest in zip(self.pieces, self.digests, strict=True) if digest in digests]

    def without(self, digests: Container[bytes]) -> str:
        """Empty if something went and no word is left."""
        wanted = [digest not in digests for digest in self.digests]
        rest = joined(self.pieces, wanted)
        return rest if all(wanted) or any(map(str.isalnum, rest)) else ""


def sentences_of(account: Account, message: Any) -> Sentences:
    """Of a kept message's row."""
    return Sentences(account.key, own_words(message.content["text"]))


@dataclass(frozen=True)
class Cut:
    """Of one row with the `text` and the `sentences` of a message."""

    row: Any
    taken: list[str]
    rest: str
    fate: Fate = Fate.WHOLE

    def make(self, account: LockedAccount, digests: Container[bytes]) -> None:
        if self.fate is Fate.CUT:
            adopt(self.row)
        if not self.rest:
            self.row.delete()
            return
        if self.taken:
            account.give_leaf(self.row)
        self.row.content = self.row.content | {"text": self.rest}
        self.row.sentences = [each for each in map(bytes, self.row.sentences) if each not in digests]
        self.row.save(update_fields=["ciphertext", "sentences"])


def cuts(account: Account, rows: QuerySet[Any], digests: Collection[bytes]) -> Iterator[Cut]:
    """One for each of these rows that has such a sentence."""
    found, wanted = list(rows.filter(sentences__holds_any=list(digests))), set(digests)
    key = key_if_any(account) if found else None
    for row in keeping_alive(found):
        if key is None or (fate := recover(row)) is Fate.GONE:
            yield Cut(row, [], "")
        else:
            sentences = sentences_of(account, row)
            yield Cut(row, sentences.among(wanted), sentences.without(wanted), fate)


def key_if_any(account: Account) -> AccountKey | None:
    """Catch-up may apply a forget to an account whose key a later erasure has destroyed."""
    try:
        return account.key
    except Unavailable:
        if get_vault().secret(account_key_name(account.id, account.generation)) is None:
            return None
        raise
