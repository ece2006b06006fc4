"""Applications, and the keys that they call with."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memory.models.handling import Handling, Keep, Omit


class Namespace(models.Model):
    # Account references are derived from the name, so it never changes.
    name = models.CharField(max_length=64, unique=True)
    policy = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    # When its erasure began. The row stays, so that the name is never another tenant's.
    erased_at = models.DateTimeField(null=True)


class Scope(models.TextChoices):
    READ = "read"
    WRITE = "write"
    GOVERN = "govern"


class Key(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    digest = models.BinaryField(unique=True)
    prefix = models.CharField(max_length=12)
    name = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def status(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"

    @property
    def actor(self) -> str:
        """How the audit log names its holder."""
        return f"key:{self.prefix}"


class ApiKey(Key):
    namespace = models.ForeignKey(Namespace, models.PROTECT, related_name="keys")
    scopes = ArrayField(models.CharField(max_length=16, choices=Scope))
    account_ref = models.UUIDField(null=True)
    # The shared accounts that a bound key may read beside its own.
    shared_refs = ArrayField(models.UUIDField(), default=list, db_default=[])

    handling = Handling(
        forget=Keep("A key says nothing about any memory."),
        erase=Keep("A key bound to the account holds only its reference."),
        export=Omit("Keys belong to the application."),
    )


class SpanningKey(Key):
    """A key that spans namespaces. It has a table of its own, so that no release takes it for an ordinary one."""
