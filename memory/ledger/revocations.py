"""Revoking an API key, in a manner that no restore undoes."""

from typing import Literal
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory.ledger.entries import Entry
from memory.models import ApiKey, AuditEvent, SpanningKey


class Revocation(Entry):
    """With no namespace, the key is one that spans them."""

    kind: Literal["revoke_key"] = "revoke_key"
    key: UUID

    def apply(self) -> None:
        keys = ApiKey.objects if self.namespace else SpanningKey.objects
        for key in keys.select_for_update().filter(id=self.key, revoked_at=None):
            key.revoked_at = self.at
            key.save(update_fields=["revoked_at"])
            namespace = key.namespace_id if isinstance(key, ApiKey) else None
            AuditEvent.objects.create(namespace_id=namespace, actor=self.actor, action=self.kind, subject=key.id)


@transaction.atomic
def revoke_key(key: ApiKey | SpanningKey, actor: str) -> None:
    namespace = key.namespace.name if isinstance(key, ApiKey) else ""
    decision = Revocation(namespace=namespace, at=timezone.now(), actor=actor, key=key.id)
    decision.record()
    decision.apply()
