"""The one definition of eligible, and the one query that reads memories through it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Least
from django.utils import timezone

from memory.base import sql
from memory.models import Account, Kind, Memory, Revision, State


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
END_COLUMNS = ("valid_until", "supported_until")
ENDS = f"least({', '.join(f'r.{column}' for column in END_COLUMNS)})"


def status_at(state: str = "m.state") -> str:
    """A memory's status at %(at)s. It is eligible when that is 'active'."""
    return f"""CASE
        WHEN {state} <> 'active' THEN {state}
        WHEN {ENDS} <= %(at)s THEN CASE WHEN r.valid_until <= %(at)s THEN 'expired' ELSE 'stale' END
        WHEN {STARTS} > %(at)s THEN 'scheduled'
        ELSE 'active' END"""


def ends_at(revision: Revision) -> datetime | None:
    return min(filter(None, (getattr(revision, column) for column in END_COLUMNS)), default=None)


def is_current(revision: Revision) -> bool:
    return revision.number == revision.memory.revision


def current_revisions(**where: Any) -> QuerySet[Revision]:
    """CURRENT for the ORM, with ENDS as `ends` for the three conditions below. A test holds them to `status_at`."""
    return Revision.objects.filter(number=F("memory__revision"), **where).alias(ends=Least(*END_COLUMNS))


def unended(at: datetime) -> Q:
    return Q(ends__isnull=True) | Q(ends__gt=at)


def eligible(at: datetime) -> Q:
    return unended(at) & Q(memory__state=State.ACTIVE) & ~Q(valid_from__gt=at)


def lapsed(before: datetime) -> Q:
    """Faded or ended by then. History that is saved already expired gets the full time too."""
    faded = Q(memory__state=State.FADED, memory__state_since__lte=before)
    return faded | Q(ends__lte=before, created_at__lte=before)


FILTERS = {
    "statuses": "{status} = ANY(%(statuses)s::text[])",
    "kinds": "r.kind = ANY(%(kinds)s::text[])",
    "labels": "r.label_digests @> %(labels)s",
    "labels_or_none": "(r.label_digests @> %(labels_or_none)s OR cardinality(r.label_digests) = 0)",
    "ids": "m.id = ANY(%(ids)s::uuid[])",
    "nominated": "m.id = n.memory_id",
    "value_digest": "r.account_id = a.id AND r.value_digest = %(value_digest)s",
    "windowed": "coalesce(r.valid_from, r.valid_until) IS NOT NULL",
    "before": "m.position < %(before)s",
    "after": "m.position > %(after)s",
}


class Held(NamedTuple):
    """A memory that is not forgotten, with the revision and the status that it had at the time asked about."""

    memory: Memory
    revision: Revision
    status: Status

    def supports(self, at: datetime) -> bool:
        """Whether something may be derived from it. Its status does not tell: `faded` and `merged` hide the rest."""
        end = ends_at(self.revision)
        return not ((end and end <= at) or self.memory.outdated or self.memory.state == State.STALE)


class Stamp(NamedTuple):
    changes: int
    token: int
    # False only if no correction waits, which spares most requests the statement that asks for which memories.
    any_disputed: bool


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
    ids: Collection[UUID | str] | None = None
    value_digest: bytes | None = None
    # Only those with a start or an end.
    windowed: bool = False
    newest_first: bool = False
    # Past this position, in the order asked for.
    after: int | None = None
    # The fields of the memory and its revision to read, if not all. Parsing the rest takes as long as the statement.
    only: frozenset[str] = sql.EVERY
    now: datetime = field(default_factory=timezone.now)
    # Or a memory may have no label at all, in place of `labels`.
    or_unlabelled: bool = False

    @property
    def at(self) -> datetime:
        return self.valid_at or self.known_at or self.now

    def read(self, limit: int | None = None) -> list[Held]:
        return self.read_stamped(limit)[0]

    def read_stamped(self, limit: int | None = None, any_disputed: str = "true") -> tuple[list[Held], Stamp | None]:
        """If it finds any, also how the account stood at the same moment. `any_disputed` is SQL."""
        order = "" if limit is None else f"ORDER BY m.position {'DESC' if self.newest_first else ''} LIMIT %(limit)s"
        held = f"{sql.columns(Memory, 'm', self.only)}, {sql.columns(Revision, 'r', self.only)}"
        read = self._query(f"{held}, {{status}}, a.changes, a.token, {any_disputed}", order, limit)
        rows = [sql.instances(row, Memory, Revision, only=self.only) for row in read]
        found = [Held(memory, revision, Status(status)) for memory, revision, status, *_ in rows]
        found.sort(key=lambda held: held.memory.position, reverse=self.newest_first)
        return found, Stamp(*rows[0][-3:]) if rows else None

    def read_best(self, nominees: str, parameters: dict[str, Any], limit: int) -> list[tuple[Held, float]]:
        """Of those that a statement names in `memory_id`, the ones with the highest `score`, and that score."""
        held = f"{sql.columns(Memory, 'm', self.only)}, {sql.columns(Revision, 'r', self.only)}"
        one, own = self._statement(f"{held}, {{status}}", nominated=True)
        # OFFSET has each nominee looked up in turn until there are enough. A join might read every memory.
        statement = f"""
            SELECT held.*, n.score FROM ({nominees} ORDER BY score DESC) n, LATERAL ({one} OFFSET 0) held
            ORDER BY n.score DESC LIMIT %(limit)s"""
        read = sql.query(statement, parameters | own | {"limit": limit})
        rows = (sql.instances(row, Memory, Revision, only=self.only) for row in read)
        return [(Held(memory, revision, Status(status)), score) for memory, revision, status, score in rows]

    def admits(self, labels: Collection[str]) -> bool:
        """Its filter of labels, for what is no memory."""
        return set(self.labels).issubset(labels) or (self.or_unlabelled and not labels)

    def tokens(self) -> dict[int, int]:
        """Each memory's token, by position. Any change to what a memory says or to its state draws a new one."""
        return dict(self._query("m.position, m.token"))

    def ends(self) -> dict[str, datetime | None]:
        """When each revision ends, under its memory's id and its number with a dot between them."""
        return dict(self._query(f"m.id || '.' || r.number, {ENDS}"))

    def count(self) -> int:
        return int(self._query("count(*)")[0][0])

    def _query(self, columns: str, order: str = "", limit: int | None = None) -> list[tuple[Any, ...]]:
        statement, parameters = self._statement(columns, order)
        return sql.query(statement, parameters | {"limit": limit})

    def _statement(self, columns: str, order: str = "", nominated: bool = False) -> tuple[str, dict[str, Any]]:
        labels = [self.account.key.digest("label", label) for label in self.labels]
        filters = {
            "statuses": sql.array(map(Status, self.statuses)) if self.statuses else None,
            "kinds": sql.array(map(Kind, self.kinds)) if self.kinds else None,
            "labels_or_none" if self.or_unlabelled else "labels": labels or None,
            "ids": None if self.ids is None else sql.array(id if isinstance(id, str) else id.hex for id in self.ids),
            "nominated": nominated or None,
            "value_digest": self.value_digest,
            "windowed": self.windowed or None,
            "before" if self.newest_first else "after": self.after,
        }
        given = {name: value for name, value in filters.items() if value is not None}
        scope = {"account": self.account.id, "generation": self.account.generation}
        statement = _statement(columns, tuple(given), self.known_at is not None, order)
        return statement, given | scope | {"at": self.at, "known_at": self.known_at}


@cache
def _statement(columns: str, filters: tuple[str, ...], looks_back: bool, order: str) -> str:
    conditions = "".join(f" AND {FILTERS[name]}" for name in filters)
    # Where most accounts are small, a kept plan would find ids by reading the whole account, a large one too.
    owned = f"({OF_THIS_GENERATION}) IS TRUE" if {"ids", "nominated"} & {*filters} else OF_THIS_GENERATION
    return f"""
        SELECT {columns} FROM memory_account a
        JOIN memory_memory m ON {owned}
        JOIN memory_revision r ON {CURRENT_THEN if looks_back else CURRENT}
        WHERE a.id = %(account)s AND a.generation = %(generation)s{conditions} {order}""".format(
        status=status_at(STATE_THEN) if looks_back else status_at()
    )
