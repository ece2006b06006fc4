"""Finding an account, and the fence that erasure puts around it."""

from dataclasses import dataclass
from uuid import UUID

from memory import sql
from memory.errors import PartitionErased
from memory.models import Account, Namespace
from memory.vault.keys import get_vault

SELECT = f"SELECT {sql.columns(Account, 'a')} FROM memory_account a WHERE a.id = %s"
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


def find(ref: UUID) -> Account | None:
    rows = sql.query(SELECT, [ref])
    return sql.instances(rows[0], Account)[0] if rows else None


def readable(ref: UUID) -> Account | None:
    """The account, or None if there is nothing in it to read."""
    account = find(ref)
    if account is None:
        return None
    if not account.has_key:
        get_vault().put_away(ref)
    if account.sealed:
        raise PartitionErased(SEALED)
    return account if account.has_key else None


def check_writable(account: Account, generation: int) -> None:
    """Refuse work for an account that is fenced, or that was erased since the work began in `generation`."""
    if account.sealed:
        raise PartitionErased(SEALED)
    if account.erasing:
        raise PartitionErased("account: it is being erased, and takes new writes once that is verified.")
    if account.generation != generation:
        raise PartitionErased("account: it was erased after this work began.")
