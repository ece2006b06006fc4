"""Where a namespace wants to be told of changes, and what it has been told."""

import json
from functools import lru_cache
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memory.models import Namespace
from memory.models.handling import Handling, Keep, Omit, new_id
from memory.vault.ciphers import Cipher, derive
from memory.vault.keys import LOOKUP_KEY, Vault, get_vault


class EventType(models.TextChoices):
    FORGOTTEN = "memory.forgotten", "A memory was forgotten"
    CORRECTED = "memory.corrected", "A memory was corrected"
    WAITING = "candidate.waiting", "A candidate waits for a decision"
    VERIFIED = "erasure.verified", "An erasure was verified"


class DeliveryStatus(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


@lru_cache(maxsize=1)
def _cipher(vault: Vault) -> Cipher:
    lookup = vault.secret(LOOKUP_KEY)
    assert lookup
    return Cipher(derive(lookup, "webhooks"))


class Webhook(models.Model):
    """Its content is its `url`, which may hold a token, its `secret`, and the `retired` secrets that still sign."""

    id = models.UUIDField(primary_key=True, default=new_id)
    namespace = models.ForeignKey(Namespace, models.PROTECT, related_name="webhooks")
    encrypted = models.BinaryField()
    events = ArrayField(models.CharField(max_length=32, choices=EventType))
    paused = models.BooleanField(default=False)
    # Attempts that failed since the last that did not. The receiver is left alone for longer after each.
    failures = models.PositiveIntegerField(default=0)
    resumes_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def content(self) -> dict[str, Any]:
        return dict(json.loads(_cipher(get_vault()).decrypt(bytes(self.encrypted), f"webhook/{self.id}")))

    @content.setter
    def content(self, value: dict[str, Any]) -> None:
        self.encrypted = _cipher(get_vault()).encrypt(json.dumps(value).encode(), f"webhook/{self.id}")

    @property
    def url(self) -> str:
        return str(self.content["url"])

    @property
    def status(self) -> str:
        return "paused" if self.paused else "failing" if self.failures else "active"


class Unannounced(models.Model):
    """An audit event that webhooks have yet to hear of. A trigger writes it in the event's own transaction."""

    event_id = models.BigIntegerField(primary_key=True)


class Delivery(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    # Derived from what happened, so that it is the same if a restored database tells of it again.
    message_id = models.UUIDField(unique=True)
    type = models.CharField(max_length=32)
    occurred_at = models.DateTimeField()
    account_ref = models.UUIDField(null=True)
    # Ids, never content.
    data = models.JSONField(default=dict)

    status = models.CharField(max_length=10, choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    queued_at = models.DateTimeField(default=timezone.now, db_index=True)
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    attempted_at = models.DateTimeField(null=True)
    # What came of the last attempt, in our words and not the receiver's.
    result = models.CharField(max_length=200, blank=True)

    handling = Handling(
        forget=Keep("It holds only ids, and may be the news of that forget."),
        erase=Keep("Webhook deliveries hold ids and times, and are deleted after 30 days."),
        export=Omit("It repeats an audit event."),
    )

    class Meta:
        indexes = [
            models.Index(fields=["webhook", "id"], name="delivery_webhook"),
            models.Index(fields=["webhook", "due_at"], name="delivery_due", condition=models.Q(status="pending")),
        ]
        verbose_name_plural = "deliveries"
