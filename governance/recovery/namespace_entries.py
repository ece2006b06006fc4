"""The two ledger entries of a namespace's erasure. Those of its accounts lie between them.

Every request waits for an entry that is no account's, so these two change one row each and leave the rest to a job.
"""

from typing import Any, ClassVar, Literal
from uuid import UUID

from governance.job_kinds import ERASE_NAMESPACE
from governance.models import ErasureStatus, NamespaceErasure
from memory.jobs.queueing import enqueue
from memory.ledger.entries import Entry
from memory.models import AuditEvent, Namespace

SINCE = "0.2.0"


class NamespaceFence(Entry):
    """It names no account and no key, so it also closes those that only some other backup knows."""

    kind: Literal["erase_namespace"] = "erase_namespace"
    since: ClassVar[str] = SINCE
    erasure: UUID
    reference: str

    def apply(self) -> None:
        # A database from before the namespace must refuse its name too.
        namespace, _ = Namespace.objects.get_or_create(name=self.namespace)
        if not Namespace.objects.filter(id=namespace.id, erased_at=None).update(erased_at=self.at):
            return
        asked = {"reference": self.reference, "requested_by": self.actor, "requested_at": self.at}
        NamespaceErasure.objects.create(id=self.erasure, namespace=namespace, **asked)
        event = {"actor": self.actor, "action": self.kind, "outcome": "fenced", "subject": self.erasure}
        AuditEvent.objects.create(namespace=namespace, at=self.at, **event)
        enqueue(ERASE_NAMESPACE, erasure=self.erasure)


class NamespaceVerified(Entry):
    kind: Literal["erase_namespace_report"] = "erase_namespace_report"
    since: ClassVar[str] = SINCE
    erasure: UUID
    report: dict[str, Any]

    def apply(self) -> None:
        """The report stands. The job shows it again once it has found this database as empty as the report says."""
        for erasure in NamespaceErasure.objects.select_for_update().filter(id=self.erasure):
            if not erasure.was_verified:
                erasure.status, erasure.report = ErasureStatus.RUNNING, self.report
                erasure.save(update_fields=["status", "report"])
                enqueue(ERASE_NAMESPACE, erasure=self.erasure)
