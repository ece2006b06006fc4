"""Reading receipts, each with how its memory stands now."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from memory import accounts, sql
from memory.accounts import Address
from memory.errors import NotFound, PartitionErased
from memory.models import Account, Receipt
from memory.recall.eligibility import CURRENT, status_at
from memory.vault.keys import get_vault

SELECT = f"""
    SELECT {sql.columns(Receipt, "c")}, CASE WHEN m.id IS NOT NULL THEN {status_at()} END, m.revision
    FROM memory_receipt c
    LEFT JOIN memory_memory m ON m.id = c.memory_id
    LEFT JOIN memory_revision r ON {CURRENT}
    WHERE c.account_id = %(account)s AND c.key_hash = ANY(%(hashes)s)"""


@dataclass(frozen=True)
class Answer:
    key: str
    receipt: Receipt
    status: str | None
    revision: int | None
    replayed: bool

    def render(self) -> dict[str, Any]:
        receipt = self.receipt
        return {
            "key": self.key,
            "account_ref": receipt.account_id,
            "action": receipt.action,
            "outcome": receipt.outcome,
            "memory": receipt.memory_id,
            "revision": receipt.revision,
            "replayed": self.replayed,
            "committed_at": receipt.committed_at,
            "current": {"status": self.status, "revision": self.revision} if self.status else None,
            **receipt.details,
        }


def hash_key(account: Account, key: str) -> bytes:
    return get_vault().hash_key(account.id, "commit", key)


def find(account: Account, keys: Collection[str], replayed: bool = True) -> dict[str, Answer]:
    by_hash = {hash_key(account, key): key for key in keys}
    answers = {}
    for row in sql.query(SELECT, {"account": account.id, "hashes": list(by_hash), "at": timezone.now()}):
        receipt, status, revision = sql.instances(row, Receipt)
        key = by_hash[receipt.key_hash]
        answers[key] = Answer(key, receipt, status, revision, replayed)
    return answers


def check_not_erased(account: Account, answer: Answer) -> None:
    if answer.receipt.generation != account.generation or not answer.receipt.outcome:
        raise PartitionErased("Idempotency-Key: its commit was made before the account was erased.")


def look_up(address: Address, key: str) -> Answer:
    account = accounts.unsealed(address.ref)
    answer = find(account, [key]).get(key) if account else None
    if account is None or answer is None:
        raise NotFound("key: nothing has been committed under it so far, and sending it again is safe.")
    check_not_erased(account, answer)
    return answer
