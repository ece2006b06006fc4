"""A message on one occasion, and the marks by which it is known when a transcript brings it again."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from memory.access.locking import LockedAccount
from memory.access.policy import local_time
from memory.base import sql
from memory.commits.digests import message_digest
from memory.language.secrets import find_secret
from memory.language.transcripts import Message, is_the_persons, own_words
from memory.models import SeenMessage

# Every finished turn asks this three times. OFFSET has each mark looked up in the index, however many there are.
SEEN = f"""
    SELECT seen.* FROM unnest(%s::bytea[]) mark, LATERAL (
        SELECT {sql.columns(SeenMessage, "s")} FROM memory_seenmessage s
        WHERE s.account_id = %s AND s.generation = %s AND s.message_digest = mark OFFSET 0) seen"""


@dataclass
class Saying:
    message: Message
    text: str
    digest: bytes
    # Its own time, or else the best guess, as the person's clock showed it.
    at: datetime
    # Whether `at` is its own.
    is_dated: bool
    # That of the time as the host wrote it, if that tells the local day.
    offset: timedelta | None = None
    # It is the message that its run was opened with.
    is_live: bool = False
    # It stands before the latest turn of its run's transcript.
    is_history: bool = False
    # Why it is not taken, as a source's `reason` would say it.
    left_out: str = ""
    # Those that taking it added.
    marks: list[bytes] = field(default_factory=list)
    # The earliest time at which it may have been said.
    seen_at: datetime | None = None
    # The digests of those in `text`, and the text of those that it has lost because they were forgotten.
    sentences: list[bytes] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)

    @cached_property
    def has_secret(self) -> bool:
        return find_secret(self.text) is not None

    def mark(self, account: LockedAccount, *parts: Any) -> bytes:
        return account.row.key.digest("saying", json.dumps([self.digest.hex(), *parts]))


def sayings_in(account: LockedAccount, messages: list[Message], by: datetime) -> list[Saying]:
    """The person's messages. One without a time was said `by` then, and no later than the next that has one."""
    found, at = [], by
    for message in reversed(messages):
        at = message.observed_at or min(at, by)
        if is_the_persons(message) and (text := own_words(message.content)):
            digest = message_digest(account.row.key, text)
            offset = None if at.tzinfo is UTC else at.utcoffset()
            found.append(Saying(message, text, digest, local_time(account.row, at), bool(message.observed_at), offset))
    return found[::-1]


def place_in_run(sayings: list[Saying], messages: list[Message], opened_with: bytes | None) -> None:
    """Tell the run's own turn, which is the last of the person's messages in a row, from the history before it."""
    places = {id(message): n for n, message in enumerate(messages)}
    turn = sayings[-1:]
    for saying in reversed(sayings[:-1]):
        if places[id(saying.message)] != places[id(turn[-1].message)] - 1:
            break
        turn.append(saying)
    for saying in sayings[: len(sayings) - len(turn)]:
        saying.is_history = True
    if live := next((saying for saying in turn if saying.digest == opened_with), None):
        live.is_live = True


def scope_of(account: LockedAccount, labels: list[str]) -> str:
    """A part of each mark: under other labels, the same message is another."""
    return account.row.key.digest("labels", json.dumps(sorted(labels))).hex()


def seen(account: LockedAccount, marks: Iterable[bytes | None]) -> dict[bytes, SeenMessage]:
    rows = sql.query(SEEN, [list(set(filter(None, marks))), account.row.id, account.row.generation])
    return {bytes(each.message_digest): each for row in rows for each in sql.instances(row, SeenMessage)}
