"""Reading the audit log."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from memory.access.accounts import Address
from memory.api.answers import Described
from memory.base.errors import Invalid
from memory.base.values import AccountName, EndInstant, Instant, Shape
from memory.models import Account, AuditEvent, Namespace

# A whole reference, or the last 8 characters that the pages show.
REFERENCE = r"([0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{4})?[0-9a-fA-F]{8}"
Reference = Annotated[str, Field(pattern=f"^{REFERENCE}$")]
Word = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class AuditFilter(Shape):
    account: AccountName | None = None
    account_ref: Reference | None = None
    """The whole reference, or its last 8 characters."""
    subject: Reference | None = None
    """The id of a memory, key, job or the like, or its last 8 characters."""
    action: Word | None = None
    actor: Word | None = None
    """One that ends in a colon, such as `key:` or `staff:`, stands for all that start so."""
    since: Instant | None = None
    until: EndInstant | None = None
    """A time, which is left out, or a last day in UTC."""


class AuditEventInfo(Described):
    id: int
    at: datetime
    actor: str
    action: str
    outcome: str
    account_ref: UUID | None
    subject: UUID | None

    @classmethod
    def of(cls, event: AuditEvent) -> Self:
        return cls.model_validate(event, from_attributes=True)


def events(namespace: Namespace | None, asked: AuditFilter) -> QuerySet[AuditEvent]:
    """Newest first. Without a namespace, the events that concern none."""
    conditions = {
        "action": asked.action,
        "actor__startswith" if (asked.actor or "").endswith(":") else "actor": asked.actor,
        "at__gte": asked.since,
        "at__lt": asked.until,
    }
    found = AuditEvent.objects.filter(namespace=namespace, **{k: v for k, v in conditions.items() if v})
    if asked.account:
        if namespace is None:
            raise Invalid("account: name its namespace too.")
        found = found.filter(account_ref=Address.of(namespace, asked.account).ref)
    if asked.account_ref:
        accounts = Account.objects.filter(_is("id", asked.account_ref), namespace=namespace)
        refs = list(accounts.values_list("id", flat=True))
        # A name that was looked at before an erasure, and never used, has events and no account.
        found = found.filter(Q(account_ref__in=refs) if refs else _is("account_ref", asked.account_ref))
    if asked.subject:
        found = found.filter(_is("subject", asked.subject))
    return found.order_by("-at", "-id")


def older(events: QuerySet[AuditEvent], than: AuditEvent | None) -> QuerySet[AuditEvent]:
    return events.filter(Q(at__lt=than.at) | Q(id__lt=than.id), at__lte=than.at) if than else events


def in_batches(events: QuerySet[AuditEvent], size: int) -> Iterator[list[AuditEvent]]:
    last = None
    while some := list(older(events, last)[:size]):
        yield some
        last = some[-1]


def _is(column: str, reference: str) -> Q:
    return Q((f"{column}__endswith", reference.lower())) if len(reference) == 8 else Q((column, UUID(reference)))
