"""Ledger entries: the decisions that a restore must not undo. governance/recovery/entry_kinds.py lists the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import Any, ClassVar, Literal, Self
from uuid import UUID

from django.db.models import Max
from pydantic import BaseModel, ConfigDict

from memory.access.accounts import Address
from memory.access.locking import LockedAccount
from memory.access.releases import require_release
from memory.base import sql
from memory.models import Account, AppliedEntry, Receipt
from memory.models.handling import FIRST_RELEASE
from memory.vault import ledger
from memory.vault.keys import get_vault

ENTRY_LOCKS = int.from_bytes(b"kw") << 48


class Record(BaseModel):
    """A ledger entry or a part of one. It holds ids, times and digests, and never content, but for a sealed mute."""

    model_config = ConfigDict(frozen=True, from_attributes=True, ser_json_bytes="base64", val_json_bytes="base64")


class Entry(Record):
    format: Literal[1] = 1
    kind: str
    # By name, which a database restored from before the namespace can make again.
    namespace: str
    at: datetime
    actor: str

    # The first release that knows this kind.
    since: ClassVar[str] = FIRST_RELEASE

    def record(self) -> None:
        """Make the decision. Call it in the transaction that carries it out; if that fails, catch-up finishes it."""
        require_release(self.since)
        latest = AppliedEntry.objects.aggregate(number=Max("number"))["number"] or 0
        number = ledger.append(get_vault().store, self.model_dump_json().encode(), after=latest)
        sql.query("SELECT pg_advisory_xact_lock(%s)", [ENTRY_LOCKS + number])
        mark_applied(number)


def is_under_way(number: int) -> bool:
    """Whether the transaction that wrote the entry is still open, and so has acknowledged nothing."""
    return not sql.query("SELECT pg_try_advisory_xact_lock_shared(%s)", [ENTRY_LOCKS + number])[0][0]


def mark_applied(number: int) -> None:
    AppliedEntry.objects.bulk_create([AppliedEntry(number=number)], ignore_conflicts=True)


class ReceiptCopy(Record):
    key_hash: bytes
    request_format: int
    request_digest: bytes
    action: str
    outcome: str
    memory_id: UUID | None
    revision: int | None
    details: dict[str, Any]
    committed_at: datetime


class AccountEntry(Entry, ABC):
    """An entry about one generation of one account, with all that a database which never saw the account needs."""

    account: UUID
    generation: int
    receipts: list[ReceiptCopy] = []

    @classmethod
    def of(cls, account: LockedAccount, address: Address, actor: str, **fields: Any) -> Self:
        where = {"namespace": address.namespace.name, "account": address.ref, "generation": account.row.generation}
        return cls(at=account.now, actor=actor, **(where | fields))

    def concerns(self, account: Account) -> bool:
        """There is nothing to take from a generation that has been erased."""
        return self.generation == account.generation

    def is_void(self, account: LockedAccount) -> bool:
        """Its transaction failed, and its commit came again and got a conflict, which says that nothing was changed."""
        conflicts = account.rows(Receipt).filter(outcome="conflict", committed_at__gt=self.at)
        # The receipt of the commit that made the decision is the last.
        return bool(self.receipts) and conflicts.filter(key_hash=self.receipts[-1].key_hash).exists()

    def record_for(self, account: LockedAccount) -> None:
        self.record()
        account.has_decided = account.will_shred = True
        self.start_retiring(account)

    def start_retiring(self, account: LockedAccount) -> None:
        account.start_retiring(self.receipts[-1].key_hash if self.receipts else b"")

    def including(self, receipt: Receipt) -> Self:
        return self.model_copy(update={"receipts": [*self.receipts, ReceiptCopy.model_validate(receipt)]})

    def restore_receipts(self, account: LockedAccount) -> None:
        sql.insert_missing(account.build(Receipt, **vars(receipt)) for receipt in self.receipts)

    def restore_spent_keys(self, key_hashes: Iterable[bytes]) -> None:
        """The stubs that an erasure leaves of receipts, by which a redelivery is refused."""
        own = {"account_id": self.account, "generation": self.generation}
        sql.insert_missing(Receipt(**own, key_hash=each) for each in key_hashes)

    def retire_leaves(self, account: LockedAccount) -> None:
        """For catch-up, after `apply`: those of rows that it took, and that this database may never have had."""

    def is_heavy(self) -> bool:
        """Whether applying it may take long, however small it is."""
        return False

    @abstractmethod
    def apply(self, account: LockedAccount) -> None:
        """Carry the decision out. Doing so again changes nothing."""
