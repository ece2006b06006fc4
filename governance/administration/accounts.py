"""Listing a namespace's accounts."""

from contextlib import suppress
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import Count, F, QuerySet

from memory.access.namespaces import newest_first
from memory.api.answers import Described
from memory.base.errors import NotFound, SetupError, Unavailable
from memory.models import Account, AuditEvent, Candidate, Memory, Namespace, State, StuckEntry
from memory.models.candidates import still_waiting

Status = Literal["active", "erasing", "erased", "sealed", "fenced"]


class AccountCounts(Described):
    memories: int
    """All that it holds, of any status but forgotten or merged."""
    ever_saved: int
    """Since it was last erased."""
    candidates: int
    """Those that wait for a decision."""


class AccountInfo(Described):
    account: str | None
    """Null once it is erased, while it is fenced, and if it was only ever written by its reference."""
    account_ref: UUID
    status: Status
    """`fenced` while it waits for a ledger entry, or its key cannot be read."""
    shared: bool
    counts: AccountCounts
    created_at: datetime


def status_of(account: Account) -> Status:
    return "erasing" if account.erasing else "sealed" if account.sealed else "active" if account.has_key else "erased"


def listed(namespace: Namespace, after: UUID | None = None, shared: bool | None = None) -> QuerySet[Account]:
    """Newest first."""
    if after and not namespace.accounts.filter(id=after).exists():
        raise NotFound("cursor: there is no such account.")
    accounts = namespace.accounts.all()
    return newest_first(accounts if shared is None else accounts.filter(shared=shared), after)


def fenced_among(accounts: list[Account]) -> set[UUID]:
    stuck = StuckEntry.unapplied().filter(account_ref__in=[each.id for each in accounts])
    return set(stuck.values_list("account_ref", flat=True))


def describe(accounts: list[Account], actor: str) -> list[AccountInfo]:
    """Some accounts of one namespace. A name is content, so showing them is recorded first."""
    if not accounts:
        return []
    AuditEvent.objects.create(namespace_id=accounts[0].namespace_id, actor=actor, action="view_account_names")
    present = {"account__in": accounts, "generation": F("account__generation")}
    held = Memory.objects.filter(**present).exclude(state__in=[State.FORGOTTEN, State.MERGED])
    memories, candidates = (
        dict(rows.values_list("account").annotate(Count("id")))
        for rows in (held, Candidate.objects.filter(still_waiting(), **present))
    )
    fenced = fenced_among(accounts)

    def info(account: Account) -> AccountInfo:
        name, status = _name_and_status(account, account.id in fenced)
        counts = AccountCounts(
            memories=memories.get(account.id, 0), ever_saved=account.size, candidates=candidates.get(account.id, 0)
        )
        own = {"account_ref": account.id, "shared": account.shared, "created_at": account.created_at}
        return AccountInfo(account=name, status=status, counts=counts, **own)

    return [*map(info, accounts)]


def _name_and_status(account: Account, is_stuck: bool) -> tuple[str | None, Status]:
    # One account's lost key must not cost the list its other accounts.
    with suppress(SetupError, Unavailable):
        if not is_stuck:
            return account.content.get("name"), status_of(account)
    return None, "fenced"
