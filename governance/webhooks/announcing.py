"""Turning audit events into deliveries, and having them sent.

A trigger on the audit table lists the events that matter in `Unannounced`, in their own transactions. So the engine
does not know of webhooks, a save writes nothing more, and no cursor can pass an event that commits late.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from governance.job_kinds import SEND_WEBHOOK
from governance.models import Delivery, DeliveryStatus, EventType, Unannounced, Webhook
from memory.jobs.queueing import enqueue
from memory.jobs.work import Work
from memory.models import AuditEvent, Job, Memory, Revision, State
from memory.models.jobs import UNSETTLED

AT_ONCE = 500
TRIED_FOR = timedelta(days=3)
KEPT_FOR = timedelta(days=30)


class Announcement(NamedTuple):
    type: EventType
    at: datetime
    data: dict[str, Any]


def announce(work: Work) -> None:
    while _announce_some():
        _have_due_ones_sent()
        work.give_way()
    _have_due_ones_sent()


def _have_due_ones_sent() -> None:
    now = timezone.now()
    due = Delivery.objects.filter(webhook=OuterRef("id"), status=DeliveryStatus.PENDING, due_at__lte=now)
    for id in Webhook.objects.filter(Exists(due), paused=False, resumes_at__lte=now).values_list("id", flat=True):
        have_sent(id)


def have_sent(webhook: UUID) -> None:
    """One job at a time for a webhook, so that no receiver takes more than one thread or one dead letter."""
    if not Job.objects.filter(name=f"{SEND_WEBHOOK.name}:{webhook}", state__in=UNSETTLED).exists():
        enqueue(SEND_WEBHOOK, webhook=webhook)


@transaction.atomic
def _announce_some() -> int:
    ids = list(
        Unannounced.objects.select_for_update(skip_locked=True).order_by("pk").values_list("pk", flat=True)[:AT_ONCE]
    )
    by_account: dict[tuple[int | None, UUID | None], list[AuditEvent]] = defaultdict(list)
    for event in AuditEvent.objects.filter(id__in=ids).order_by("id"):
        by_account[event.namespace_id, event.account_ref].append(event)
    # Locked, so that none is deleted before its deliveries are written.
    listening = Webhook.objects.filter(namespace__in={namespace for namespace, _ in by_account})
    webhooks = list(listening.select_for_update(no_key=True).order_by("id"))
    deliveries = [
        Delivery(
            webhook=webhook,
            message_id=uuid5(webhook.id, "/".join(map(str, [each.type, account, *each.data.values()]))),
            type=each.type,
            occurred_at=each.at,
            account_ref=account,
            data=each.data,
        )
        for (namespace, account), events in by_account.items()
        if account
        for each in sorted(_announcements(account, events), key=lambda each: each.at)
        for webhook in webhooks
        if webhook.namespace_id == namespace and each.type in webhook.events
    ]
    Delivery.objects.bulk_create(deliveries, ignore_conflicts=True, batch_size=1000)
    Unannounced.objects.filter(pk__in=ids).delete()
    return len(ids)


def _announcements(account: UUID, events: list[AuditEvent]) -> Iterator[Announcement]:
    forgets = [event for event in events if event.action in ("forget", "forget_about", "withdraw")]
    if forgets:
        # An event names one memory. All that went with it, as a summary does, carry the same time.
        stubs = Memory.objects.filter(account=account, state=State.FORGOTTEN)
        gone = {event.subject: event.at for event in forgets if event.subject}
        gone |= stubs.filter(state_since__in=[event.at for event in forgets]).values_list("id", "state_since")
        yield from (Announcement(EventType.FORGOTTEN, at, {"memory": str(id)}) for id, at in gone.items())
    changes = [event for event in events if event.action in ("replace", "retract", "supersede", "confirm")]
    if changes := [*changes, *forgets]:
        # The revisions must tell: a supersede names the new memory, and a forget may shorten an episode.
        made = Revision.objects.filter(account=account, number__gt=1, created_at__gte=min(each.at for each in changes))
        for id, number, at in made.values_list("memory_id", "number", "created_at"):
            yield Announcement(EventType.CORRECTED, at, {"memory": str(id), "revision": number})
    for event in events:
        if event.action in ("proposal_held", "merge_proposed"):
            yield Announcement(EventType.WAITING, event.at, {"candidate": str(event.subject)})
        elif event.action in ("erase", "erase_report"):
            yield Announcement(EventType.VERIFIED, event.at, {"erasure": str(event.subject)})


def clear_old(work: Work) -> None:
    now = timezone.now()
    overdue = Delivery.objects.filter(status=DeliveryStatus.PENDING, queued_at__lt=now - TRIED_FOR)
    while Delivery.objects.filter(id__in=overdue.values("id")[:AT_ONCE]).update(status=DeliveryStatus.FAILED):
        work.give_way()
    old = Delivery.objects.filter(queued_at__lt=now - KEPT_FOR)
    while Delivery.objects.filter(id__in=old.values("id")[:AT_ONCE]).delete()[0]:
        work.give_way()
