"""Projection, which keeps what is outdated or forgotten in a host's history from reaching a model again."""

from collections.abc import Container, Sequence
from typing import Annotated

from pydantic import Field

from memory.base.values import IdempotencyKey, Shape
from memory.commits.commands import Parts
from memory.commits.digests import message_digest
from memory.commits.sentences import Sentences
from memory.language.transcripts import MESSAGE_CHARACTERS, own_words
from memory.models import Account, Tombstone
from memory.runs.revision_ids import RevisionId, revision_id
from memory.runs.turns import Turn


class ProjectedItem(Shape):
    id: IdempotencyKey
    """The host's own name for a message or a part of one."""
    depends_on: Parts
    said: Annotated[str, Field(strict=True, max_length=MESSAGE_CHARACTERS)] | None = None
    """The text of an earlier message of the person's. It is dropped if a forget took one of its sentences."""


ProjectedItems = Annotated[list[ProjectedItem], Field(max_length=10_000)]


class Projection(Shape):
    items: ProjectedItems


class History:
    """It can be made before the account's lock is taken, which leaves little to do under it."""

    def __init__(self, account: Account, items: Sequence[ProjectedItem]) -> None:
        self._items = [(item, {revision_id(part.memory, part.revision) for part in item.depends_on}) for item in items]
        self.ids = list(dict.fromkeys(item.id for item in items))
        self.revisions = {each for _, revisions in self._items for each in revisions}
        self._said = {item.said for item in items if item.said}
        self._digests = self._digests_in(account)

    def project(self, account: Account, current: Container[RevisionId]) -> dict[str, list[str]]:
        forgotten = self._with_forgotten_words(account)
        dropped = {
            item.id
            for item, revisions in self._items
            if item.said in forgotten or any(each not in current for each in revisions)
        }
        return {"keep": [id for id in self.ids if id not in dropped], "drop": [id for id in self.ids if id in dropped]}

    def _with_forgotten_words(self, account: Account) -> set[str]:
        """The messages that learning would not take whole if a transcript brought them again."""
        digests = self._digests or self._digests_in(account)
        blocked = account.held_in(Tombstone, "digest", set[bytes]().union(*digests.values())) if digests else set()
        return {message for message in digests if digests[message] & blocked}

    def _digests_in(self, account: Account) -> dict[str, set[bytes]]:
        return {message: _digests(account, own_words(message)) for message in self._said} if account.forgot_at else {}


def _digests(account: Account, text: str) -> set[bytes]:
    return {message_digest(account.key, text), *Sentences(account.key, text).worded} if text else set()


def project(turn: Turn, items: Sequence[ProjectedItem]) -> dict[str, list[str]]:
    history = History(turn.account, items)
    return history.project(turn.account, turn.owners(history.revisions))
