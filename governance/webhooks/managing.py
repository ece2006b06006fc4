"""Making, changing and deleting webhooks, for the API and the console alike."""

import base64
import os
import time
from datetime import timedelta
from typing import Annotated, Literal
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone
from pydantic import AfterValidator, Field

from governance.models import DeliveryStatus, EventType, Webhook
from governance.repeats import RETRY_WINDOW, id_for, lock_namespace
from governance.webhooks.addresses import checked_url
from governance.webhooks.announcing import have_sent
from governance.webhooks.posting import PREFIX
from memory.base.errors import Invalid, KeyReused, NotFound
from memory.base.values import Flag, Shape
from memory.ledger.entries import Entry
from memory.models import AuditEvent, Namespace
from memory.models.handling import new_id

MOST = 10
OVERLAP = timedelta(days=1)
RETIRED_SECRETS = 5

Url = Annotated[str, Field(strict=True, min_length=1, max_length=2000), AfterValidator(checked_url)]
Events = Annotated[
    list[EventType],
    Field(min_length=1, max_length=20),
    AfterValidator(lambda chosen: [each for each in EventType if each in chosen]),
]


class NewWebhook(Shape):
    url: Url
    events: Events = list(EventType)


class WebhookChange(Shape):
    url: Url | None = None
    events: Events | None = None
    paused: Flag | None = None
    """While it is paused, its deliveries wait."""


def find(namespace: Namespace, id: UUID, locked: bool = False) -> Webhook:
    webhooks = namespace.webhooks.select_for_update(no_key=True) if locked else namespace.webhooks.all()
    if (webhook := webhooks.filter(id=id).first()) is None:
        raise NotFound(f"id: this namespace has no webhook {id}.")
    return webhook


@transaction.atomic
def create(namespace: Namespace, asked: NewWebhook, key: str | None, actor: str) -> tuple[Webhook, str | None]:
    """Returns the webhook and its secret, which a late retry does not get."""
    lock_namespace(namespace)
    id = id_for(namespace, "webhook", key) if key else new_id()
    if webhook := namespace.webhooks.filter(id=id).first():
        if (webhook.url, webhook.events) != (asked.url, asked.events):
            raise KeyReused("Idempotency-Key: it already names a different webhook.")
        is_recent = timezone.now() < webhook.created_at + RETRY_WINDOW and not webhook.content["retired"]
        return webhook, webhook.content["secret"] if is_recent else None
    if namespace.webhooks.count() >= MOST:
        raise Invalid(f"A namespace may have {MOST} webhooks. Delete one first.")
    webhook, secret = Webhook(id=id, namespace=namespace, events=asked.events), _new_secret()
    webhook.content = {"url": asked.url, "secret": secret, "retired": []}
    webhook.save(force_insert=True)
    _audit(webhook, actor, "create_webhook")
    return webhook, secret


@transaction.atomic
def change(namespace: Namespace, id: UUID, asked: WebhookChange, actor: str) -> Webhook:
    webhook = find(namespace, id, locked=True)
    webhook.content = webhook.content | {"url": asked.url or webhook.url}
    webhook.events = [*(asked.events or webhook.events)]
    webhook.paused = webhook.paused if asked.paused is None else asked.paused
    webhook.save()
    _audit(webhook, actor, "change_webhook")
    _hurry(webhook)
    return webhook


@transaction.atomic
def rotate(namespace: Namespace, id: UUID, actor: str) -> tuple[Webhook, str]:
    """Earlier secrets sign beside the new one for a while, so that the receiver can change over without a gap."""
    webhook, secret, now = find(namespace, id, locked=True), _new_secret(), time.time()
    content = webhook.content
    retired = [[content["secret"], now + OVERLAP.total_seconds()], *content["retired"]]
    webhook.content = content | {"secret": secret, "retired": retired[:RETIRED_SECRETS]}
    webhook.save()
    _audit(webhook, actor, "rotate_webhook_secret")
    return webhook, secret


@transaction.atomic
def resend(namespace: Namespace, id: UUID, actor: str) -> int:
    """Try now all that is not delivered, even what was given up on. Returns how many that is."""
    webhook = find(namespace, id, locked=True)
    failed = webhook.deliveries.filter(status=DeliveryStatus.FAILED)
    failed.update(status=DeliveryStatus.PENDING, queued_at=timezone.now())
    _audit(webhook, actor, "resend_webhook")
    return _hurry(webhook)


@transaction.atomic
def send_test(namespace: Namespace, id: UUID, actor: str) -> None:
    webhook = find(namespace, id, locked=True)
    webhook.deliveries.create(message_id=uuid4(), type="webhook.test", occurred_at=timezone.now())
    _audit(webhook, actor, "test_webhook")
    _hurry(webhook)


class WebhookDeletion(Entry):
    """In the ledger, so that a restore does not start sending to that address again."""

    kind: Literal["delete_webhook"] = "delete_webhook"
    webhook: UUID

    def apply(self) -> None:
        for webhook in Webhook.objects.select_for_update().filter(id=self.webhook, created_at__lte=self.at):
            _audit(webhook, self.actor, self.kind)
            webhook.delete()


@transaction.atomic
def delete(namespace: Namespace, id: UUID, actor: str) -> None:
    if webhook := namespace.webhooks.filter(id=id).first():
        at = max(timezone.now(), webhook.created_at)
        decision = WebhookDeletion(namespace=namespace.name, at=at, actor=actor, webhook=id)
        decision.record()
        decision.apply()


def _hurry(webhook: Webhook) -> int:
    now = timezone.now()
    Webhook.objects.filter(id=webhook.id).update(resumes_at=now)
    waiting = webhook.deliveries.filter(status=DeliveryStatus.PENDING).update(due_at=now)
    if waiting and not webhook.paused:
        have_sent(webhook.id)
    return waiting


def _new_secret() -> str:
    return PREFIX + base64.b64encode(os.urandom(32)).decode()


def _audit(webhook: Webhook, actor: str, action: str) -> None:
    AuditEvent.objects.create(namespace_id=webhook.namespace_id, actor=actor, action=action, subject=webhook.id)
