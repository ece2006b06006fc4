"""Receipts: the one way in which a request that is delivered again is recognised."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory.access import accounts
from memory.access.accounts import Address
from memory.access.locking import LockedAccount
from memory.access.shredding import finish_forgets
from memory.base import sql
from memory.base.errors import KeyReused, NotFound, PartitionErased, Refusal
from memory.commits import digests
from memory.commits.commands import Write
from memory.models import Account, Receipt
from memory.recall.eligibility import CURRENT, status_at
from memory.vault.keys import get_vault

COLUMNS = f"{sql.columns(Receipt, 'c')}, CASE WHEN m.id IS NOT NULL THEN {status_at()} END, m.revision"
NAMED = "c.account_id = %(account)s AND c.key_hash = {}"
STANDING = f"LEFT JOIN memory_memory m ON m.id = c.memory_id LEFT JOIN memory_revision r ON {CURRENT}"
SELECT = f"SELECT {COLUMNS} FROM memory_receipt c {STANDING} WHERE {NAMED}"
BY_HASH = f"SELECT {sql.columns(Receipt, 'c')} FROM memory_receipt c WHERE c.account_id = %s AND c.key_hash = %s"
WITH_ACCOUNT = f"""
    SELECT {accounts.COLUMNS}, {COLUMNS}
    FROM memory_account a LEFT JOIN memory_receipt c ON {NAMED} {STANDING} WHERE a.id = %(account)s"""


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


def hash_key(ref: UUID, key: str) -> bytes:
    return get_vault().hash_key(ref, "commit", key)


def find(account: Account, keys: Collection[str], replayed: bool = True) -> dict[str, Answer]:
    by_hash, rows = _read(SELECT, account.id, keys)
    return _answers(by_hash, (sql.instances(row, Receipt) for row in rows), replayed)


def find_with_account(ref: UUID, keys: Collection[str]) -> tuple[Account | None, dict[str, Answer]]:
    """In one round trip, which is all that a replay needs."""
    by_hash, rows = _read(WITH_ACCOUNT, ref, keys)
    found = [accounts.read(row) for row in rows]
    answers = _answers(by_hash, (sql.instances(rest, Receipt) for _, rest in found), replayed=True)
    return found[0][0] if found else None, answers


def _read(statement: str, ref: UUID, keys: Collection[str]) -> tuple[dict[bytes, str], list[tuple[Any, ...]]]:
    by_hash = {hash_key(ref, key): key for key in keys}
    wanted, hashes = sql.one_of("%(hashes)s", by_hash)
    return by_hash, sql.query(statement.format(wanted), {"account": ref, "hashes": hashes, "at": timezone.now()})


def _answers(by_hash: dict[bytes, str], rows: Iterable[list[Any]], replayed: bool) -> dict[str, Answer]:
    return {
        key: Answer(key, receipt, status, revision, replayed)
        for receipt, status, revision in rows
        if (key := by_hash.get(receipt.key_hash)) is not None
    }


def add(account: LockedAccount, key_hash: bytes, request: Write, **fields: Any) -> Receipt:
    request_format, request_digest = digests.request_digest(account.row.key, request)
    known_by = {"key_hash": key_hash, "request_format": request_format, "request_digest": request_digest}
    return account.pending.add(Receipt, committed_at=account.now, **known_by, **fields)


def check_replay(account: Account, receipt: Receipt, request: Write | None = None) -> None:
    if receipt.generation != account.generation or not receipt.outcome:
        raise PartitionErased("Idempotency-Key: its request was made before the account was erased.")
    if request and not digests.is_same_request(receipt, request):
        raise KeyReused("Idempotency-Key: it already names a different request in this account.")


def look_up(address: Address, key: str) -> Answer:
    account = accounts.unsealed(address.ref)
    answer = find(account, [key]).get(key) if account else None
    if account is None or answer is None:
        raise NotFound("key: nothing has been committed under it so far, and sending it again is safe.")
    check_replay(account, answer.receipt)
    finish_shredding([answer])
    return answer


def finish_shredding(results: Iterable[Answer | Refusal]) -> None:
    """The first delivery of a forget may have died after its commit, and before it had destroyed the keys."""
    replays = [each.receipt for each in results if isinstance(each, Answer) and each.replayed]
    if forgets := [receipt for receipt in replays if receipt.outcome == "forgotten"]:
        transaction.on_commit(partial(finish_forgets, forgets[0].account_id, forgets))


class Once:
    """A receipt for a write that is no commit, such as opening a run. `earlier` is what its first delivery recorded.

    A commit looks before the lock too, which spares a replay the embedder, and its answer tells how its memory stands.
    Neither concerns these writes. Each action has keys of its own, apart from the commits'.
    """

    def __init__(self, account: LockedAccount, action: str, key: str | None, request: Write) -> None:
        self._account, self._action, self._request = account, action, request
        self._hash = get_vault().hash_key(account.row.id, action, key) if key else None
        self.earlier: dict[str, Any] | None = None
        if self._hash and (rows := sql.query(BY_HASH, [account.row.id, self._hash])):
            (receipt,) = sql.instances(rows[0], Receipt)
            check_replay(account.row, receipt, request)
            self.earlier = receipt.details
        else:
            account.check_issued(request.issued_at)

    def record(self, **details: Any) -> None:
        """`details` are ids and counts, as JSON."""
        if self._hash:
            add(self._account, self._hash, self._request, action=self._action, outcome="accepted", details=details)
