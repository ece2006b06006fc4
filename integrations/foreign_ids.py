"""Finding a memory by the id that it had in another system, and that id by the memory."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F
from pydantic import BaseModel, ConfigDict

from integrations.models import ForeignId
from memory.access.locking import LockedAccount
from memory.models import Account, Memory, Namespace, Receipt, State
from memory.vault.keys import get_vault

NO_ACCOUNT = UUID(int=0)


class Origin(BaseModel):
    """What the other system knew of a memory, and a revision has no place for."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    id: str
    created_at: datetime | None = None
    updated_at: datetime | None = None
    # Such as mem0's categories and role.
    fields: dict[str, Any] = {}
    # Of the row as it was imported.
    digest: str = ""
    # Its source had deleted it, or closed its window.
    has_ended: bool = False


def hash_id(namespace: Namespace, id: str) -> bytes:
    return get_vault().hash_key(NO_ACCOUNT, "foreign id", f"{namespace.name}/{id}")


def resolve(namespace: Namespace, id: str, account: UUID | None = None) -> tuple[UUID, UUID] | None:
    """The account's reference and the memory that a foreign id or a Keepwell id names.

    None if it is unknown, forgotten or erased, or if several accounts have it and `account` does not choose.
    """
    scope = {"account__namespace": namespace, "generation": F("account__generation")}
    scope |= {"account_id": account} if account else {}
    found: list[tuple[UUID, UUID]] = []
    if own := as_uuid(id):
        memories = Memory.objects.filter(id=own, **scope).exclude(state=State.FORGOTTEN)
        found = list(memories.values_list("account_id", "id"))
    if not found:
        links = ForeignId.objects.filter(id_hash=hash_id(namespace, id), **scope).exclude(ciphertext=None)
        found = list(links.values_list("account_id", "memory_id")[:2])
    return found[0] if len(found) == 1 else None


def origins(account: Account, memories: Collection[UUID]) -> dict[UUID, Origin]:
    """For those of these memories that were imported with an id. Of rows that were folded into one, the first."""
    links = account.rows(ForeignId).filter(memory_id__in=memories)
    return {link.memory_id: Origin(**link.content) for link in links.exclude(ciphertext=None).order_by("-id")}


def link(account: LockedAccount, namespace: Namespace, origin: Origin, receipt: Receipt, **columns: Any) -> None:
    """Call it in the transaction of the commit that `receipt` answers."""
    id_hash = hash_id(namespace, origin.id)
    row = account.rows(ForeignId).filter(id_hash=id_hash).first() or account.build(ForeignId, id_hash=id_hash, writes=0)
    for name, value in ({"memory_id": receipt.memory_id, "revision": receipt.revision} | columns).items():
        setattr(row, name, value)
    row.writes += 1
    if not (row.ciphertext or row.new_leaf):
        account.give_leaf(row)
    row.content = origin.model_dump(mode="json")
    row.save()


def as_uuid(id: str) -> UUID | None:
    try:
        return UUID(id)
    except ValueError:
        return None
