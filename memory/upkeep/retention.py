"""Retention: fading what is idle or over the cap, and deleting what is too old, or long faded or expired."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from memory.access.policy import Policy
from memory.commits.commands import Command, Fade, Withdraw, WithdrawOld
from memory.commits.fading import idle_since
from memory.commits.withdraw import older
from memory.jobs.work import Work
from memory.learning.sources import let_go
from memory.models import Kind, Revision, Source, SourceMessage, SourceReply, SourceStatus, State, Trust
from memory.recall.eligibility import current_revisions, eligible, lapsed, unended
from memory.upkeep.chores import Chore

# The queries here only nominate. Each change decides for itself, under the account's lock.
AT_ONCE = 100
# The account is locked while they go.
DELETED_AT_ONCE = 25
IDLE_SINCE = Greatest("created_at", "valid_from", "memory__renewed_at", "memory__last_used_at")
LASTING = Q(pinned=True) | Q(kind=Kind.RESPONSE_CONSTRAINT, trust=Trust.EXPLICIT)


def retain(work: Work) -> None:
    """What is due is worked out afresh for each page, so an attempt goes on from wherever the last one stopped."""
    chore, row, now = Chore(work), work.account(), timezone.now()
    account, policy = row.id, chore.policy
    for kind, before in _age_limits(policy, now).items():
        # First, so that their keys are shredded with the episodes'.
        if kind == Kind.EPISODE:
            _let_go_of(chore, _conversations(account, before))
        _until_done(chore, partial(_old_deletions, account, kind, before))
    # A shared account's use is recorded in the people's accounts, so all of it would look idle.
    if (fade_days := policy.fade_days) and not row.shared:
        _until_done(chore, lambda: _fades(_idle(account, now, fade_days), AT_ONCE))
    if (cap := policy.max_memories) and not row.shared:
        active = current_revisions(account=account).filter(eligible(now))
        _until_done(chore, lambda: _fades(active.exclude(LASTING), min(active.count() - cap, AT_ONCE)))
    if policy.delete_days:
        before = now - timedelta(days=policy.delete_days)
        _until_done(chore, lambda: _deletions(account, before))


def has_work(policy: Policy, now: datetime) -> Q:
    """A condition on accounts, which is empty if retention is off."""
    account, due = OuterRef("id"), Q()
    for kind, before in _age_limits(policy, now).items():
        due |= Q(Exists(_old(account, kind, before)))
        if kind == Kind.EPISODE:
            due |= Q(Exists(_conversations(account, before)))
    if policy.fade_days:
        due |= Q(Exists(_idle(account, now, policy.fade_days)), shared=False)
    if policy.max_memories:
        active = current_revisions(account=account).filter(eligible(now))
        due |= Q(Exists(active[policy.max_memories :]), size__gt=policy.max_memories, shared=False)
    if policy.delete_days:
        due |= Q(Exists(_lapsed(account, now - timedelta(days=policy.delete_days))))
    return due


def _until_done(chore: Chore, page: Callable[[], Iterable[Command]]) -> None:
    is_getting_on = True
    while is_getting_on:
        is_getting_on = False
        for command in page():
            if chore.commit(command):
                is_getting_on = True
                chore.work.give_way()


def _fades(revisions: QuerySet[Revision], most: int) -> list[Fade]:
    return [
        Fade(action="fade", memory=each.memory_id, revision=each.number, idle_since=idle_since(each.memory, each))
        for each in revisions.select_related("memory").order_by(IDLE_SINCE, "id")[: max(most, 0)]
    ]


def _deletions(account: Any, before: datetime) -> list[Withdraw]:
    due = _lapsed(account, before).values_list("memory_id", "number")[:AT_ONCE]
    return [Withdraw(action="withdraw", memory=id, revision=number, lapsed_before=before) for id, number in due]


def _old_deletions(account: Any, kind: Kind, before: datetime) -> list[WithdrawOld]:
    due = list(_old(account, kind, before).values_list("memory_id", flat=True)[:DELETED_AT_ONCE])
    return [WithdrawOld(action="withdraw", memories=due, kind=kind, before=before)] if due else []


def _let_go_of(chore: Chore, sources: QuerySet[Source]) -> None:
    while ids := list(sources.values_list("id", flat=True)[:DELETED_AT_ONCE]):
        with chore.work.locked() as account:
            chore.check_policy()
            # By id, since the condition would no longer hold of a source whose messages have gone.
            due = account.rows(Source).filter(id__in=ids).exclude(status=SourceStatus.PENDING)
            let_go(account, due, SourceStatus.DONE, "")
        chore.work.give_way()


def _age_limits(policy: Policy, now: datetime) -> dict[Kind, datetime]:
    return {kind: now - timedelta(days=days) for kind, days in policy.max_age_days.items()}


def _old(account: Any, kind: Kind, before: datetime) -> QuerySet[Revision]:
    return current_revisions(account=account).filter(older(kind, before))


def _conversations(account: Any, before: datetime) -> QuerySet[Source]:
    """The sources that hold the text of such episodes a second time."""
    is_old = Q(created_at__lte=before)
    for model in (SourceMessage, SourceReply):
        is_old |= Q(Exists(model.objects.filter(source=OuterRef("id"), observed_at__lte=before)))
    kept = Source.objects.filter(is_old, account=account, episodes__gt=0, expires_at__isnull=False)
    return kept.exclude(status=SourceStatus.PENDING)


def _idle(account: Any, now: datetime, days: int) -> QuerySet[Revision]:
    """An expired memory is out of use already, and fading it would hide it from questions about the past."""
    is_idle = Q(idle__lte=now - timedelta(days=days), memory__state__in=[State.ACTIVE, State.STALE])
    return current_revisions(account=account).alias(idle=IDLE_SINCE).filter(unended(now), is_idle).exclude(LASTING)


def _lapsed(account: Any, before: datetime) -> QuerySet[Revision]:
    """A merged memory goes with its survivor."""
    return current_revisions(account=account).filter(lapsed(before)).exclude(memory__state=State.MERGED)
