"""Idempotency for writes that are not commits, such as opening a run. They share the receipts' table and fate."""

from typing import Any

from memory import sql
from memory.commits import digests
from memory.commits.commands import Write
from memory.commits.locking import LockedAccount
from memory.errors import KeyReused, PartitionErased
from memory.models import Receipt
from memory.vault.keys import get_vault

SELECT = f"SELECT {sql.columns(Receipt, 'c')} FROM memory_receipt c WHERE c.account_id = %s AND c.key_hash = %s"


class Once:
    """One delivery of a request. `earlier` is what the first delivery recorded, or None if this is the first."""

    def __init__(self, account: LockedAccount, action: str, key: str | None, request: Write) -> None:
        self._account, self._action, self._request = account, action, request
        self._hash = get_vault().hash_key(account.row.id, action, key) if key else None
        self.earlier: dict[str, Any] | None = None
        if self._hash and (rows := sql.query(SELECT, [account.row.id, self._hash])):
            (receipt,) = sql.instances(rows[0], Receipt)
            if receipt.generation != account.row.generation or not receipt.outcome:
                raise PartitionErased("Idempotency-Key: its request was made before the account was erased.")
            if not digests.is_same_request(receipt, request):
                raise KeyReused("Idempotency-Key: it already names a different request in this account.")
            self.earlier = receipt.details
        else:
            account.check_issued(request.issued_at)

    def record(self, **details: Any) -> None:
        """`details` are ids and counts, as JSON."""
        if self._hash:
            request_format, request_digest = digests.request_digest(self._account.row.key, self._request)
            self._account.add(
                Receipt,
                key_hash=self._hash,
                request_format=request_format,
                request_digest=request_digest,
                action=self._action,
                outcome="accepted",
                details=details,
                committed_at=self._account.now,
            )
