"""How a request that comes again finds what it made the first time."""

from datetime import timedelta
from uuid import UUID

from memory.access.namespaces import hold_open
from memory.models import Namespace
from memory.vault.keys import get_vault

# For how long a repeat is given the secret of what it made.
RETRY_WINDOW = timedelta(minutes=10)


def lock_namespace(namespace: Namespace) -> None:
    """Two deliveries of a request take turns, so the second finds what the first made. An erased one is refused."""
    Namespace.objects.select_for_update(no_key=True).get(id=namespace.id)
    hold_open(namespace)


def id_for(namespace: Namespace, purpose: str, idempotency_key: str) -> UUID:
    return UUID(bytes=get_vault().hash_key(UUID(int=namespace.id), purpose, idempotency_key)[-16:], version=4)
