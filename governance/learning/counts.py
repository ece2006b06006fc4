"""Whether learning is any good, read from the audit events that it writes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from memory.learning.expiry import LOST
from memory.models import AuditEvent, Namespace, Source, SourceStatus, Tombstone

ACTOR = "learning:"
OUTCOMES = {f"proposal_{name}": name for name in ("activated", "held", "folded", "discarded")}
DECISIONS = {f"candidate_{name}": name for name in ("accepted", "rejected")}
DAYS = 30


@dataclass
class Counts:
    """`forgotten` and `withdrawn` are parts of `activated`, and count on the day of the activation."""

    proposed: int = 0
    activated: int = 0
    held: int = 0
    folded: int = 0
    discarded: int = 0
    accepted: int = 0
    rejected: int = 0
    forgotten: int = 0
    withdrawn: int = 0
    discarded_by_reason: dict[str, int] = field(default_factory=dict)
    held_by_reason: dict[str, int] = field(default_factory=dict)

    def add(self, group: Mapping[str, Any]) -> None:
        name, count = (OUTCOMES | DECISIONS)[group["action"]], group["count"]
        setattr(self, name, getattr(self, name) + count)
        self.proposed += count if group["action"] in OUTCOMES else 0
        self.forgotten += group["forgotten"]
        self.withdrawn += group["withdrawn"]
        if name in ("discarded", "held"):
            reasons = getattr(self, f"{name}_by_reason")
            reasons[group["outcome"]] = reasons.get(group["outcome"], 0) + count


@dataclass(frozen=True)
class Counting:
    """Of the last `days` days in UTC, today included."""

    namespace: Namespace
    days: int = DAYS
    account: UUID | None = None
    today: date = field(default_factory=lambda: timezone.now().date())

    @property
    def since(self) -> datetime:
        return datetime.combine(self.today - timedelta(days=self.days - 1), time.min, UTC)

    def total(self) -> Counts:
        counts = Counts()
        for group in self._groups():
            counts.add(group)
        return counts

    def by_proposer(self) -> dict[str, Counts]:
        counts: dict[str, Counts] = defaultdict(Counts)
        for group in self._groups():
            counts[group["actor"].removeprefix(ACTOR)].add(group)
        return dict(sorted(counts.items()))

    def by_day(self) -> dict[date, Counts]:
        """Every day, oldest first, also those on which nothing happened."""
        counts = {self.since.date() + timedelta(days=n): Counts() for n in range(self.days)}
        for group in self._groups():
            if group["day"] in counts:
                counts[group["day"]].add(group)
        return counts

    def sources(self) -> dict[str, int]:
        """As they stand, whatever their age."""
        rows = Source.objects.filter(account__namespace=self.namespace)
        return count_sources(rows.filter(account=self.account) if self.account else rows)

    def _groups(self) -> Iterator[Mapping[str, Any]]:
        events = AuditEvent.objects.filter(namespace=self.namespace, at__gte=self.since)
        if self.account:
            events = events.filter(account_ref=self.account)

        def gone(action: str) -> Q:
            # What retention deletes says nothing about a proposer.
            named = events.filter(action=action, outcome="forgotten").exclude(actor="upkeep")
            return Q(subject__in=named.values("subject"))

        def later(ending: Q) -> Count:
            return Count("id", filter=Q(action="proposal_activated") & ending)

        # No event names what went by a plan or with another memory. Its tombstones do, until an erasure.
        blocked = Exists(Tombstone.objects.filter(account_id=OuterRef("account_ref"), memory_id=OuterRef("subject")))
        yield from (
            events.filter(action__in=[*OUTCOMES, *DECISIONS], actor__startswith=ACTOR)
            .values("actor", "action", "outcome", day=TruncDate("at", tzinfo=UTC))
            .annotate(
                count=Count("id"), forgotten=later(gone("forget") | Q(blocked)), withdrawn=later(gone("withdraw"))
            )
        )


def count_sources(sources: QuerySet[Source]) -> dict[str, int]:
    return sources.aggregate(
        pending=Count("id", filter=Q(status=SourceStatus.PENDING)), lost=Count("id", filter=Q(reason=LOST))
    )


def lost_since(moment: datetime) -> int:
    # Naming the namespaces lets PostgreSQL use the log's index.
    events = AuditEvent.objects.filter(namespace__in=list(Namespace.objects.values_list("id", flat=True)))
    return events.filter(at__gte=moment, action="source_lost").count()


def report(counting: Counting) -> dict[str, Any]:
    return {
        "since": counting.since,
        "total": counting.total(),
        "proposers": [{"proposer": name, **vars(counts)} for name, counts in counting.by_proposer().items()],
        "sources": counting.sources(),
    }
