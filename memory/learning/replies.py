"""Which of the assistant's messages a source keeps. None is ever quoted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property

from memory.access.locking import LockedAccount
from memory.base.idle_transactions import keeping_alive
from memory.commits.sentences import Sentences
from memory.language.echoes import Statement, words_of
from memory.language.secrets import find_secret
from memory.language.sentences import split
from memory.language.transcripts import Message, is_the_assistants, own_words
from memory.learning.repeats import REPEATED
from memory.learning.sayings import Saying, scope_of, seen
from memory.learning.withholding import by_its_time
from memory.models import SeenMessage

# How many of the person's earlier messages a reply is compared with.
RECENT = 5
# The account is locked meanwhile, so a reply is compared with no more sentences of one message, or of those left out.
MOST_COMPARED = 200


@dataclass
class Reply:
    text: str
    at: datetime
    # The person's messages in a row that it answers, the latest ones before it, and the one right after it.
    asked: list[Saying]
    recent: list[Saying]
    answered_by: Saying | None = None
    name: str | None = None
    is_dated: bool = False
    # The mark that taking it added, if it is new.
    mark: bytes | None = None
    is_new: bool = False
    # The digests of the messages that it answers, and of the person's recent sentences that it repeats.
    echoes: set[bytes] = field(default_factory=set)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.text)

    @property
    def seen_at(self) -> datetime:
        """The earliest time at which its writer may have read a memory."""
        return min([self.at, *(saying.seen_at or saying.at for saying in self.asked)])


def replies_in(
    account: LockedAccount, messages: list[Message], sayings: list[Saying], labels: list[str], at: datetime
) -> list[Reply]:
    """Those that are new, or that a new message answers, and that cannot bring back what was left out."""
    replies = list(_read(messages, sayings, at))
    scope = scope_of(account, labels)
    marks = [account.row.key.digest("reply", f"{scope} {reply.text}") for reply in replies]
    known = set(seen(account, marks))
    for reply, mark in zip(replies, marks, strict=True):
        reply.is_new = mark not in known or bool(reply.asked and not reply.asked[-1].left_out)
        if mark not in known:
            known.add(mark)
            reply.mark = mark
            account.pending.add(SeenMessage, message_digest=mark, first_seen_at=account.now)
    wanted = [reply for reply in replies if reply.is_new or (reply.answered_by and not reply.answered_by.left_out)]
    wanted = [reply for reply in keeping_alive(wanted) if _is_on_the_record(account, reply)]
    wanted = _without_repeats(wanted, _barred(sayings)) if wanted else []
    _find_echoes(account, [reply for reply in wanted if reply.is_new])
    return wanted


def _read(messages: list[Message], sayings: list[Saying], at: datetime) -> Iterator[Reply]:
    by_message = {id(saying.message): saying for saying in sayings}
    said: list[Saying] = []
    asked: list[Saying] = []
    last: Reply | None = None
    for message in messages:
        if saying := by_message.get(id(message)):
            if last:
                last.answered_by, last, asked = saying, None, []
            said.append(saying)
            asked.append(saying)
        elif is_the_assistants(message) and (text := own_words(message.content)):
            near = said[-1:] or sayings[:1]
            last = Reply(text, message.observed_at or (near[0].at if near else at), asked, said[-RECENT:])
            last.name, last.is_dated = message.name, bool(message.observed_at)
            yield last


def _is_on_the_record(account: LockedAccount, reply: Reply) -> bool:
    row = account.row
    if not (reply.asked or reply.is_dated) and (row.forgot_at or row.erased_at or row.pauses):
        # Nothing tells how old it is.
        return False
    if (row.forgot_at and reply.seen_at < row.forgot_at) or by_its_time(account, reply.at):
        return False
    is_clean = (each.left_out in ("", REPEATED) and not (each.lost or each.has_secret) for each in reply.asked)
    return all(is_clean) and not find_secret(reply.text)


def _barred(sayings: list[Saying]) -> set[str]:
    whole = (saying.text for saying in sayings if saying.left_out not in ("", REPEATED))
    return {*(sentence for text in whole for sentence in split(text)), *(s for saying in sayings for s in saying.lost)}


def _without_repeats(replies: list[Reply], barred: set[str]) -> list[Reply]:
    if len(barred) > MOST_COMPARED:
        words = {word for text in keeping_alive(barred) for word in words_of(text)}
        return [reply for reply in keeping_alive(replies) if words.isdisjoint(reply.words)]
    statements = [Statement(text) for text in barred]
    return [reply for reply in keeping_alive(replies) if not any(s.is_repeated_in(reply.words) for s in statements)]


def _find_echoes(account: LockedAccount, replies: list[Reply]) -> None:
    @cache
    def statements(text: str) -> list[tuple[bytes, Statement]]:
        sentences = Sentences(account.row.key, text)
        return list(zip(sentences.digests, map(Statement, sentences.pieces[:MOST_COMPARED]), strict=False))

    for reply in keeping_alive(replies):
        recent = (pair for saying in reply.recent for pair in statements(saying.text))
        reply.echoes = {digest for digest, statement in recent if statement.is_repeated_in(reply.words)}
        for saying in reply.asked[-RECENT:]:
            taken_up = (digest for digest, each in statements(saying.text) if each.is_taken_up_in(reply.words))
            reply.echoes |= {saying.digest, *taken_up}
