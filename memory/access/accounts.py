"""Finding an account, and the fence that erasure puts around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from memory.base import sql
from memory.base.caches import put_away
from memory.base.errors import NotFound, PartitionErased
from memory.models import Account, Namespace, StuckEntry
from memory.vault.keys import get_vault

# For `read`. Asking here whether an entry is stuck, and for the default time zone, spares a request two statements.
COLUMNS = f"""{sql.columns(Account, "a")}, EXISTS (SELECT FROM memory_stuckentry WHERE account_ref = a.id),
    (SELECT policy ->> 'time_zone' FROM memory_namespace WHERE id = a.namespace_id),
    (SELECT erased_at IS NOT NULL FROM memory_namespace WHERE id = a.namespace_id)"""
SELECT = f"SELECT {COLUMNS} FROM memory_account a WHERE a.id = %s"
SEALED = "account: it was erased and sealed, and cannot be used again."


@dataclass(frozen=True)
class Address:
    """Names an account, whether or not it exists yet."""

    namespace: Namespace
    ref: UUID
    name: str | None = None

    @classmethod
    def of(cls, namespace: Namespace, name: str) -> "Address":
        return cls(namespace, get_vault().account_ref(namespace.name, name), name)

    @classmethod
    def named(cls, namespace: str, name: str) -> "Address":
        return cls.of(namespace_named(namespace), name)


def namespace_named(name: str) -> Namespace:
    namespace = Namespace.objects.filter(name=name).first() if name.isprintable() else None
    if namespace is None:
        raise NotFound("namespace: there is none of that name. `keepwell namespace list` shows them.")
    return namespace


def read(row: Sequence[Any]) -> tuple[Account, list[Any]]:
    """The account that was selected as COLUMNS, and the columns after those."""
    account, account.may_be_stuck, account.namespace_time_zone, *rest = sql.instances(row, Account)
    account.in_erased_namespace = rest.pop(0)
    return account, rest


def find(ref: UUID) -> Account | None:
    rows = sql.query(SELECT, [ref])
    return read(rows[0])[0] if rows else None


def generation_of(ref: UUID) -> int:
    """The generation in which work that begins now is done. Work does not begin behind a fence."""
    account = find(ref)
    if account:
        check_writable(account, account.generation)
    return account.generation if account else 1


def unsealed(ref: UUID) -> Account | None:
    account = find(ref)
    if account and not account.has_key:
        put_away(ref)
    if account and (account.sealed or account.in_erased_namespace):
        raise PartitionErased(SEALED)
    check_caught_up(account or Account(id=ref))
    return account


def readable(ref: UUID) -> Account | None:
    """The account, or None if there is nothing in it to read."""
    account = unsealed(ref)
    return account if account and account.has_key else None


def check_writable(account: Account, generation: int) -> None:
    """Refuse work for an account that is fenced, or that was erased since the work began in `generation`."""
    if account.sealed or account.in_erased_namespace:
        raise PartitionErased(SEALED)
    if account.erasing:
        raise PartitionErased("account: it is being erased, and takes new writes once that is verified.")
    if account.generation != generation:
        raise PartitionErased("account: it was erased after this work began.")
    check_caught_up(account)


def check_caught_up(account: Account) -> None:
    """An account whose ledger entry is not yet applied may still hold what that entry takes away."""
    if account.may_be_stuck and (entry := StuckEntry.unapplied().filter(account_ref=account.id).first()):
        raise entry.refusal()
