"""An erasure, and in the end its report."""

from django.db import models

from memory.models import Namespace
from memory.models.handling import Export, Handling, Keep


class ErasureStatus(models.TextChoices):
    RUNNING = "running"
    VERIFIED = "verified"
    FAILED = "failed"


class Erasure(models.Model):
    # Derived from the account and the idempotency key, so that a repeated request finds it.
    id = models.UUIDField(primary_key=True)
    namespace = models.ForeignKey(Namespace, models.PROTECT, related_name="erasures")
    account_ref = models.UUIDField(db_index=True)
    # It destroys this generation and every earlier one.
    generation = models.PositiveIntegerField()
    # As asked, to recognise the request by; and as it came out, since no request unseals.
    asked_sealed = models.BooleanField()
    sealed = models.BooleanField()
    reference = models.CharField(max_length=200, blank=True)
    requested_by = models.CharField(max_length=200)
    requested_at = models.DateTimeField()
    status = models.CharField(max_length=10, choices=ErasureStatus, default=ErasureStatus.RUNNING)
    # Rows so far, by store.
    removed = models.JSONField(default=dict)
    report = models.JSONField(null=True)

    handling = Handling(
        forget=Keep("A report says nothing about any memory."),
        erase=Keep("The reports of the account's erasures."),
        export=Export("erasure"),
    )
