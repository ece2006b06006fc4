"""The one definition of eligible, and the one query that reads memories through it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple
from uuid import UUID

from django.utils import timezone

from memory import sql
from memory.models import Account, Memory, Revision


class Status(StrEnum):
    ACTIVE = "active"
    SCHEDULED = "scheduled"
    EXPIRED = "expired"
    FADED = "faded"
    STALE = "stale"
    MERGED = "merged"


# In these fragments a is the account, m the memory and r its revision.
OF_THIS_GENERATION = "m.account_id = a.id AND m.generation = a.generation"
CURRENT = "r.memory_id = m.id AND r.number = m.revision"
CURRENT_THEN = "r.memory_id = m.id AND r.created_at <= %(known_at)s AND coalesce(r.replaced_at > %(known_at)s, true)"
STATE_THEN = "CASE WHEN m.state_since > %(known_at)s THEN 'active' ELSE m.state END"
STARTS = "r.valid_from"
ENDS = "least(r.valid_until, r.supported_until)"


def status_at(state: str = "m.state") -> str:
    """A memory's status at %(at)s. It is eligible when that is 'active'."""
    return f"""CASE
        WHEN {state} <> 'active' THEN {state}
        WHEN {ENDS} <= %(at)s THEN CASE WHEN r.valid_until <= %(at)s THEN 'expired' ELSE 'stale' END
        WHEN {STARTS} > %(at)s THEN 'scheduled'
        ELSE 'active' END"""


class Held(NamedTuple):
    """A memory that is not forgotten, with the revision and the status that it had at the time asked about."""

    memory: Memory
    revision: Revision
    status: Status


@dataclass(frozen=True)
class Selection:
    """Which of an account's memories to read. By default, those that are eligible now."""

    account: Account
    valid_at: datetime | None = None
    known_at: datetime | None = None
    # Empty means any: a forgotten memory has no revision, so it is never read.
    statuses: Collection[Status] = (Status.ACTIVE,)
    kinds: Collection[str] = ()
    # A memory must have all of them.
    labels: Collection[str] = ()
    ids: Collection[UUID] | None = None
    value_digest: bytes | None = None
    # Only those with a start or an end.
    windowed: bool = False
    newest_first: bool = False
    # Past this position, in the order asked for.
    after: int | None = None
    now: datetime = field(default_factory=timezone.now)

    @property
    def at(self) -> datetime:
        return self.valid_at or self.known_at or self.now

    def read(self, limit: int | None = None) -> list[Held]:
        return self.read_stamped(limit)[0]

    def read_stamped(self, limit: int | None = None) -> tuple[list[Held], tuple[int, int] | None]:
        """If it finds any, also the account's change stamp at the same moment."""
        source, parameters = self._source()
        columns = f"{sql.columns(Memory, 'm')}, {sql.columns(Revision, 'r')}, {self._status}, a.changes, a.token"
        statement = f"SELECT {columns} {source}"
        if limit is not None:
            statement += f" ORDER BY m.position {'DESC' if self.newest_first else ''} LIMIT %(limit)s"
        rows = [sql.instances(row, Memory, Revision) for row in sql.query(statement, parameters | {"limit": limit})]
        found = [Held(memory, revision, Status(status)) for memory, revision, status, _, _ in rows]
        found.sort(key=lambda held: held.memory.position, reverse=self.newest_first)
        return found, (rows[0][-2], rows[0][-1]) if rows else None

    def count(self) -> int:
        source, parameters = self._source()
        return int(sql.query(f"SELECT count(*) {source}", parameters)[0][0])

    @property
    def _status(self) -> str:
        return status_at(STATE_THEN) if self.known_at else status_at()

    def _source(self) -> tuple[str, dict[str, Any]]:
        parameters = {
            "account": self.account.id,
            "generation": self.account.generation,
            "at": self.at,
            "known_at": self.known_at,
            "statuses": [str(status) for status in self.statuses] or None,
            "kinds": [str(kind) for kind in self.kinds] or None,
            "labels": [self.account.key.digest("label", label) for label in self.labels] or None,
            "ids": None if self.ids is None else list(self.ids),
            "value_digest": self.value_digest,
            "windowed": self.windowed or None,
            "after": self.after,
        }
        filters = {
            "statuses": f"{self._status} = ANY(%(statuses)s)",
            "kinds": "r.kind = ANY(%(kinds)s)",
            "labels": "r.label_digests @> %(labels)s",
            "ids": "m.id = ANY(%(ids)s)",
            "value_digest": "r.account_id = a.id AND r.value_digest = %(value_digest)s",
            "windowed": "coalesce(r.valid_from, r.valid_until) IS NOT NULL",
            "after": f"m.position {'<' if self.newest_first else '>'} %(after)s",
        }
        conditions = "".join(f" AND {condition}" for name, condition in filters.items() if parameters[name] is not None)
        source = f"""
            FROM memory_account a
            JOIN memory_memory m ON {OF_THIS_GENERATION}
            JOIN memory_revision r ON {CURRENT_THEN if self.known_at else CURRENT}
            WHERE a.id = %(account)s AND a.generation = %(generation)s{conditions}"""
        return source, parameters
