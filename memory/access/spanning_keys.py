"""Keys that span namespaces. They make and erase namespaces and make their keys, and reach no account themselves."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from memory.access import credentials
from memory.access.releases import require_release
from memory.base.errors import Forbidden
from memory.models import AuditEvent, SpanningKey

# An older release would mark the key's revocation as applied, and leave the key as it is.
SINCE = "0.2.0"


@dataclass(frozen=True)
class SpanningCaller:
    key: SpanningKey

    @property
    def name(self) -> str:
        return self.key.actor


def holder_of(secret: str) -> SpanningCaller | None:
    """None if it is no key of this kind."""
    key = credentials.spanning_key(secret)
    return SpanningCaller(key) if key else None


def authenticate(secret: str) -> SpanningCaller:
    if caller := holder_of(secret):
        return caller
    credentials.authenticate(secret)
    raise Forbidden(
        "Authorization: this route needs a key that spans namespaces, from `keepwell key create --all-namespaces`."
    )


@transaction.atomic
def create_spanning_key(*, actor: str, name: str = "", expires_at: datetime | None = None) -> str:
    require_release(SINCE)
    credentials.check_expiry(expires_at)
    key, secret = SpanningKey(name=name, expires_at=expires_at), credentials.new_secret()
    credentials.store(key, secret)
    AuditEvent.objects.create(namespace=None, actor=actor, action="create_key", subject=key.id)
    return secret
