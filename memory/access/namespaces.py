"""A namespace's accounts in order, and keeping new rows out of a namespace that is being erased."""

from uuid import UUID

from django.db.models import Q, QuerySet

from memory.base import sql
from memory.base.errors import PartitionErased
from memory.models import Account, Namespace

ERASED = "namespace: it was erased, and its name cannot be used again."


def newest_first(accounts: QuerySet[Account], after: UUID | str | None = None) -> QuerySet[Account]:
    """In the order of their index, from the one past `after`. No account's row is ever deleted, so a place holds."""
    if after:
        made = Account.objects.values_list("created_at", flat=True).get(id=after)
        accounts = accounts.filter(Q(created_at__lt=made) | Q(id__lt=after), created_at__lte=made)
    return accounts.order_by("-created_at", "-id")


def hold(namespace: Namespace) -> None:
    """For a transaction that adds a row to the namespace. An erasure waits for it before it looks for rows.

    Whether the namespace is erased must be asked in a later statement: this one may see it as it was before a wait.
    """
    sql.query("SELECT FROM memory_namespace WHERE id = %s FOR KEY SHARE", [namespace.id])


def hold_open(namespace: Namespace) -> None:
    hold(namespace)
    if Namespace.objects.filter(id=namespace.id, erased_at__isnull=False).exists():
        raise PartitionErased(ERASED)
