"""An erasure of an account or a namespace, and in the end its report."""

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


class NamespaceErasure(models.Model):
    """The erasure of a whole namespace. Each of its accounts gets an Erasure as well."""

    # Derived from the namespace's name, so that every history of the database agrees on it.
    id = models.UUIDField(primary_key=True)
    namespace = models.OneToOneField(Namespace, models.PROTECT, related_name="erasure")
    reference = models.CharField(max_length=200, blank=True)
    requested_by = models.CharField(max_length=200)
    requested_at = models.DateTimeField()
    status = models.CharField(max_length=10, choices=ErasureStatus, default=ErasureStatus.RUNNING)
    # So far, by table, the rows that belonged to no account.
    removed = models.JSONField(default=dict)
    # After a restore it is signed already, and the status is `running` until it is true of this database too.
    report = models.JSONField(null=True)

    @property
    def accounts_reference(self) -> str:
        """The `reference` of its accounts' erasures."""
        return f"namespace erasure {self.id}"

    @property
    def was_verified(self) -> bool:
        """In this history of the database, or in another."""
        return bool(self.report) and self.report["status"] == ErasureStatus.VERIFIED
