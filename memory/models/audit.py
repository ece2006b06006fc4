"""Who did what and when, without content."""

from django.db import models
from django.utils import timezone

from memory.models.handling import Export, Handling, Keep
from memory.models.namespaces import Namespace


class AuditEvent(models.Model):
    # With a constraint, every commit in a namespace would take a share of the lock on its one row.
    # It is null for what concerns all namespaces, such as a key that spans them.
    namespace = models.ForeignKey(
        Namespace, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )
    account_ref = models.UUIDField(null=True)
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=200)
    action = models.CharField(max_length=32)
    outcome = models.CharField(max_length=24, blank=True)
    subject = models.UUIDField(null=True)

    handling = Handling(
        forget=Keep("An event holds no content."),
        erase=Keep("Audit events hold ids, actions and times, and no content."),
        export=Export("audit_event"),
    )

    class Meta:
        indexes = [
            models.Index(fields=["namespace", "at"], name="audit_namespace"),
            models.Index(fields=["account_ref", "id"], name="audit_account"),
            # A run's id is all that its host sends, and after an erasure only this tells whose run it was.
            models.Index(fields=["subject"], name="audit_run", condition=models.Q(action="open_run")),
        ]
