"""One attempt at learning from a source, and the check that it may still have effects."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memory.access.locking import LockedAccount, lock_for_writing
from memory.access.policy import Policy, policy_of
from memory.base import sql
from memory.commits.screening import Screen
from memory.commits.sentences import Sentences
from memory.jobs.work import Cancelled, Work
from memory.learning.proposals import BUILTIN
from memory.learning.sources import why_not_learning
from memory.models import Namespace, Source, SourceMessage, SourceReply, SourceStatus

NOT_PENDING = "Its source is no longer pending."
# Every finished turn has these run, and the ORM would take longer over them than the proposer over the message.
PENDING = f"SELECT {sql.columns(Source, 's')} FROM memory_source s WHERE id = %s AND job_id = %s AND status = %s"
MESSAGES = f"""
    SELECT {sql.columns(SourceMessage, "m")} FROM memory_sourcemessage m
    WHERE source_id = %s AND number BETWEEN %s AND coalesce(%s, number) ORDER BY number"""
STILL_PENDING = f"""
    SELECT {sql.columns(Source, "s")}, {sql.columns(Namespace, "n")} FROM memory_source s, memory_namespace n
    WHERE n.id = %s AND s.id = %s AND s.account_id = %s AND s.generation = %s AND s.job_id = %s AND s.status = %s"""
NOTE = "UPDATE memory_source SET outcomes = outcomes || %s::jsonb WHERE id = %s RETURNING id"
DONE = "UPDATE memory_source SET status = %s, reason = %s, proposer = %s WHERE id = %s RETURNING id"


class NoLongerLearning(Cancelled):
    """Learning was switched off after the source came in."""


class Unscreened(Exception):
    """The account has a mute with which this attempt has not compared its source."""


def pending_source(work: Work) -> Source:
    if not (rows := sql.query(PENDING, [work.pointer["source"], work.job.id, SourceStatus.PENDING.value])):
        raise Cancelled(NOT_PENDING)
    source: Source = sql.instances(rows[0], Source)[0]
    return source


@dataclass
class Lesson:
    work: Work
    source: Source
    policy: Policy
    proposer: str
    screen: Screen = field(default_factory=Screen)
    # The mutes with which the source has been compared.
    screened: set[UUID] = field(default_factory=set)
    _sentences: dict[UUID, Sentences] = field(default_factory=dict)

    @property
    def actor(self) -> str:
        return f"learning:{self.proposer}"

    @property
    def may_activate(self) -> bool:
        return self.policy.builtin_activates or self.proposer.partition(":")[0] != BUILTIN

    @property
    def labels(self) -> list[str]:
        return list(self.source.content["labels"])

    def messages(self, first: int = 0, last: int | None = None) -> list[SourceMessage]:
        """As they are now, from one number to another."""
        rows = sql.query(MESSAGES, [self.source.id, first, last])
        messages = [sql.instances(row, SourceMessage)[0] for row in rows]
        for message in messages:
            message.observed_at = message.observed_at or self.source.observed_at
        return messages

    def sentences_of(self, message: SourceMessage) -> Sentences:
        """As the message was when this attempt read it. A forget may have shortened it since."""
        if message.id not in self._sentences:
            self._sentences[message.id] = Sentences(message.account_key, message.content["text"])
        return self._sentences[message.id]

    def answered(self, message: SourceMessage) -> QuerySet[SourceReply]:
        replies = SourceReply.objects.filter(source=self.source, answered_by=message.number)
        return replies if self.policy.keep_replies else replies.none()

    def check(self, account: LockedAccount) -> None:
        """Call it under the account's lock, before any effect."""
        self.work.hold()
        asked = [self.source.id, account.row.id, account.row.generation, self.work.job.id, SourceStatus.PENDING.value]
        if not (rows := sql.query(STILL_PENDING, [account.row.namespace_id, *asked])):
            raise Cancelled(NOT_PENDING)
        self.source, namespace = sql.instances(rows[0], Source, Namespace)
        self.policy = policy_of(namespace)
        if reason := why_not_learning(account.row, self.policy):
            raise NoLongerLearning(reason)
        if not self.screened.issuperset(account.row.mutes):
            raise Unscreened

    @contextmanager
    def locked(self) -> Iterator[LockedAccount]:
        assert self.work.job.generation
        with lock_for_writing(self.work.address, self.work.job.generation) as account:
            self.check(account)
            yield account

    def is_settled(self, slot: str) -> bool:
        return any(outcome["slot"] == slot for outcome in self.source.outcomes)

    def note(self, account: LockedAccount, slot: str, outcome: str, reason: str = "", **ids: Any) -> None:
        """Record what became of a proposal, in the transaction that brought it about. The counts are read from this."""
        named = {name: str(id) for name, id in ids.items()}
        self.source.outcomes.append({"slot": slot, "outcome": outcome, "reason": reason or None, **named})
        sql.query(NOTE, [json.dumps(self.source.outcomes[-1:]), self.source.id])
        account.pending.audit(self.actor, f"proposal_{outcome}", reason, next(iter(ids.values()), self.source.id))

    def finish(self, account: LockedAccount, reason: str) -> None:
        """Under `locked`, which has found the source pending."""
        sql.query(DONE, [SourceStatus.DONE.value, reason, self.proposer, self.source.id])
        account.row.pending_sources = max(account.row.pending_sources - 1, 0)
