"""The job that sends one webhook's deliveries. A receiver's failure is recorded on them, and is none of the job's."""

from datetime import datetime, timedelta
from http import HTTPStatus

from django.db import transaction
from django.utils import timezone

from governance.models import Delivery, DeliveryStatus, Webhook
from governance.webhooks.addresses import Unreachable
from governance.webhooks.posting import post
from memory.base import tallies
from memory.jobs.running import backoff
from memory.jobs.work import Work
from memory.models import AuditEvent

# After this many failures in a row a receiver's rest stops doubling, at about ten minutes.
RECEIVER_DOUBLINGS = 8
# And after this many attempts, one delivery's wait.
DELIVERY_DOUBLINGS = 20


def send(work: Work) -> None:
    ready = Webhook.objects.filter(id=work.pointer["webhook"], paused=False, namespace__erased_at=None)
    # Read afresh each time, since it may be deleted, paused or given a new secret meanwhile.
    while webhook := ready.filter(resumes_at__lte=timezone.now()).select_related("namespace").first():
        due = webhook.deliveries.filter(status=DeliveryStatus.PENDING, due_at__lte=timezone.now())
        delivery = due.order_by("due_at", "id").first()
        if delivery is None or not _attempt(work, webhook, delivery):
            return
        work.give_way()


def _attempt(work: Work, webhook: Webhook, delivery: Delivery) -> bool:
    try:
        status = post(webhook, delivery)
        result = f"HTTP {status}" + (", and redirects are not followed." if 300 <= status < 400 else "")
    except Unreachable as cause:
        status, result = 0, str(cause)
    taken, attempts = 200 <= status < 300, delivery.attempts + 1
    tallies.count("webhook_attempts", "delivered" if taken else "failed")
    with transaction.atomic():
        receiver = Webhook.objects.filter(id=webhook.id)
        if taken:
            receiver.update(failures=0)
        else:
            failures = webhook.failures + 1
            receiver.update(failures=failures, resumes_at=_after(min(failures, RECEIVER_DOUBLINGS)))
        if status == HTTPStatus.GONE and receiver.update(paused=True):
            event = {"actor": "webhooks", "action": "change_webhook", "outcome": "gone", "subject": webhook.id}
            AuditEvent.objects.create(namespace=webhook.namespace, **event)
        # One that failed goes behind the others, so that it cannot hold them up.
        then = {"status": DeliveryStatus.DELIVERED} if taken else {"due_at": _after(min(attempts, DELIVERY_DOUBLINGS))}
        Delivery.objects.filter(id=delivery.id).update(
            attempts=attempts, attempted_at=timezone.now(), result=result, **then
        )
        work.hold()
    return taken


def _after(failures: int) -> datetime:
    return timezone.now() + timedelta(seconds=backoff(failures))
