"""Asking for an erasure. The fence goes up in the request; the rest is a job."""

import time
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from governance import stores
from governance.erasure.reports import OUTSIDE
from governance.job_kinds import ERASE
from governance.models import Erasure
from governance.recovery.catchup import catch_up_for_erasure
from governance.recovery.erasure_entries import Fence
from memory.access import accounts
from memory.access.accounts import Address
from memory.access.locking import lock
from memory.base.errors import KeyReused
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.jobs.waking import wake
from memory.models import Job, JobState
from memory.vault.keys import get_vault

# An account of no more memories than this is erased before the request is answered.
SMALL = 500


def erasure_id(account: UUID, key: str) -> UUID:
    return UUID(bytes=get_vault().hash_key(account, "erasure", key)[-16:], version=4)


class Begun(NamedTuple):
    erasure: Erasure
    # None if an earlier request began it.
    job: UUID | None
    is_small: bool


def begin_erasure(
    address: Address, key: str, *, sealed: bool, actor: str, reference: str = "", issued_at: datetime | None = None
) -> Begun:
    """Fence the account, or find the erasure that this key began. No worker is woken for its job."""
    id = erasure_id(address.ref, key)
    # An earlier delivery may have put its decision in the ledger before its transaction failed.
    catch_up_for_erasure(address.ref)
    with lock(address) as account:
        if erasure := Erasure.objects.filter(id=id).first():
            if (erasure.asked_sealed, erasure.reference) != (sealed, reference):
                raise KeyReused("Idempotency-Key: it already names a different erasure of this account.")
            return Begun(erasure, None, False)
        # A late request must not take what was written after a later erasure, unless it is to close the account.
        account.check_issued(None if sealed else issued_at)
        stores.check_all_can_delete(address.ref)
        # Behind a fence the size is 0, however much is left to delete.
        small = account.row.size <= SMALL and not account.row.erasing
        fence = Fence.of(account, address, actor, erasure=id, sealed=sealed, reference=reference)
        fence.record_for(account)
        erasure = fence.raise_fence(account)
        account.pending.audit(actor, "erase", "fenced", id)
        return Begun(erasure, enqueue(ERASE, waking=False, erasure=id), small)


def request_erasure(
    address: Address,
    key: str,
    *,
    sealed: bool,
    actor: str,
    reference: str = "",
    issued_at: datetime | None = None,
    wait: bool = False,
) -> Erasure:
    """Begin the erasure, and finish it here if the account is small. With `wait`, whatever its size."""
    erasure, job, is_small = begin_erasure(
        address, key, sealed=sealed, actor=actor, reference=reference, issued_at=issued_at
    )
    if job and (wait or is_small):
        drain(id=job)
        # A worker may have taken the job first.
        while wait and Job.objects.filter(id=job, state=JobState.RUNNING).exists():
            time.sleep(0.1)
            drain(id=job)
        erasure.refresh_from_db()
    elif job:
        wake(ERASE.queue.value)
    return erasure


def dry_run(address: Address, sealed: bool) -> dict[str, Any]:
    account = accounts.find(address.ref)
    counts = stores.count_all(address.ref, account.generation if account else 1)
    return {
        "dry_run": True,
        "account_ref": address.ref,
        "sealed": sealed or bool(account and account.sealed),
        "stores": [{"name": name, "removed": 0, "remaining": count} for name, count in counts.items()],
        "outside": OUTSIDE,
    }
