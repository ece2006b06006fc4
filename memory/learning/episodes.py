"""Keeping a source's messages as episodes. It comes after their proposals, which tell what their sentences state."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F

from memory.access.locking import LockedAccount
from memory.access.policy import Policy
from memory.base.errors import Forbidden
from memory.base.values import TEXT_CHARACTERS
from memory.commits.actors import Actor, Permit
from memory.commits.citing import by_sentence
from memory.commits.commands import Command, Save
from memory.commits.outdating import stated_in, tie
from memory.commits.sentences import Sentences
from memory.commits.transaction import Item, commit_batch
from memory.language.sentences import split
from memory.language.topics import touches_a_topic
from memory.learning.lessons import Lesson
from memory.learning.repeated_memories import embedded_or_wait, given_to, repeated_in
from memory.models import (
    Account,
    Candidate,
    Receipt,
    Role,
    Source,
    SourceMessage,
    SourceReply,
    Tombstone,
    Trust,
)

# The origin of kept episodes, by which an operator can withdraw them.
KEEPER = "conversation"
AT_ONCE = 25


def is_kept(role: Role, policy: Policy) -> bool:
    return policy.learning == "automatic" and (policy.keep_conversations if role == Role.USER else policy.keep_replies)


def keep_episodes(lesson: Lesson, unread: Collection[UUID]) -> None:
    if not any(is_kept(role, lesson.policy) for role in Role):
        return
    messages = SourceMessage.objects.filter(source=lesson.source).exclude(id__in=unread).exclude(seen_at=None)
    replies = SourceReply.objects.filter(source=lesson.source, is_new=True)
    for role, rows in ((Role.USER, messages), (Role.ASSISTANT, replies)):
        while is_kept(role, lesson.policy) and by_sentence():
            step = f"next_{role}_episode"
            some: list[Any] = list(
                rows.filter(number__gte=lesson.work.checkpoint.get(step, 0)).order_by("number")[:AT_ONCE]
            )
            if not some:
                break
            _keep(lesson, role, some)
            lesson.work.save(**{step: some[-1].number + 1})
            lesson.work.give_way()


@dataclass(frozen=True)
class _Episode:
    role: Role
    seen_at: datetime
    # The digests that take one of its sentences, and those that take all of it.
    sentences: set[bytes]
    whole: set[bytes]


@dataclass
class _Keeping(Permit):
    lesson: Lesson
    # By the identity of the command, since two messages can say the same.
    episodes: dict[int, _Episode] = field(default_factory=dict)
    _checked: LockedAccount | None = None
    _current: _Episode | None = None

    def check(self, account: LockedAccount, command: Command) -> None:
        if account is not self._checked:
            self.lesson.check(account)
            self._checked = account
        self._current = episode = self.episodes[id(command)]
        blocked = account.rows(Tombstone).filter(digest__in=[*episode.sentences, *episode.whole])
        if (
            not is_kept(episode.role, self.lesson.policy)
            or _is_before_a_forget(account.row, episode.seen_at)
            or blocked.exists()
        ):
            raise Forbidden("This message may no longer be kept.")

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        assert self._current
        assert receipt.memory_id
        tie(account, receipt.memory_id, self._current.sentences, self._current.whole)
        account.rows(Source).filter(id=self.lesson.source.id).update(episodes=F("episodes") + 1)


def _is_before_a_forget(account: Account, seen_at: datetime) -> bool:
    """It could be the forgotten thing in other words."""
    return account.forgot_at is not None and seen_at < account.forgot_at


def _keep(lesson: Lesson, role: Role, rows: list[Any]) -> None:
    account, source, permit, items = lesson.work.account(), lesson.source, _Keeping(lesson), []
    rows = [row for row in rows if not _is_before_a_forget(account, row.seen_at)]
    given = given_to(account, source) if role == Role.ASSISTANT else []
    for row, allowed in zip(rows, _allowed(lesson, account, [row.content["text"] for row in rows]), strict=True):
        for part, text in enumerate(_parts(allowed)):
            own = Sentences(account.key, text).worded
            if role == Role.USER:
                episode = _Episode(role, row.seen_at, own, {bytes(row.message_digest)})
            else:
                echoed = {*map(bytes, row.echoes), *repeated_in(account, text, given)}
                episode = _Episode(role, row.seen_at, set(), own | echoed)
            said = {"text": text, "role": role, "observed_at": row.observed_at, "metadata": row.content["metadata"]}
            save = Save.model_validate(
                {"action": "save", "kind": "episode", "thread": source.content["thread"], **said}
            )
            permit.episodes[id(save)] = episode
            # Without the round, so that learning again keeps no message twice.
            items.append(Item(f"episode:{row.id}:{part}", save))
    if items:
        name, labels = f"learning:{KEEPER}", lesson.labels
        actor = Actor(lesson.work.address, name, Trust.AUTOMATIC, source.generation, labels, permit, KEEPER)
        # A refusal, such as of a text that was forgotten, leaves out that episode alone.
        commit_batch(actor, items)


def _allowed(lesson: Lesson, account: Account, texts: list[str]) -> list[str]:
    """Each text without the sentences that touch a review topic, or that state something forgotten or declined."""
    each = [Sentences(account.key, text) for text in texts]
    pieces = {digest: piece for one in each for piece, digest in zip(one.pieces, one.digests, strict=True)}
    stated = stated_in(account, pieces)
    tombstones = account.rows(Tombstone).filter(digest__in={value for value, _ in stated})
    declined = set(map(bytes, tombstones.values_list("digest", flat=True)))
    barred = {sentence for value, sentence in stated if value in declined}
    if topics := lesson.policy.review_topics:
        held = account.rows(Candidate).filter(waiting=True, reason="topic", sentences__holds_any=list(pieces))
        barred |= {bytes(digest) for digests in held.values_list("sentences", flat=True) for digest in digests or ()}
        embedded = embedded_or_wait(list(pieces.values()))
        barred |= {digest for digest, piece in pieces.items() if touches_a_topic(topics, piece, embedded[piece])}
    return [one.without(barred) for one in each]


def _parts(text: str) -> Iterator[str]:
    """A message may be longer than a memory."""
    part = ""
    for sentence in split(text):
        if part and len(part) + len(sentence.rstrip()) > TEXT_CHARACTERS:
            yield part.rstrip()
            part = ""
        part += sentence
    if part:
        yield part.rstrip()
