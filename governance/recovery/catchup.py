"""Applying the ledger entries that the database lacks: after a restore, or after a transaction that failed."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from math import inf
from typing import Any
from uuid import UUID

from django.db import Error, connection, transaction
from pydantic import ValidationError

from governance.access.links import end_all_links
from governance.access.staff import end_staff_sessions
from governance.job_kinds import CATCH_UP, MEND
from governance.recovery.entry_kinds import ENTRIES, AnyEntry, heading_of
from governance.recovery.erasure_entries import Verified
from governance.recovery.retired_leaves import shred_overdue
from governance.recovery.shredded_rows import queue_mending, with_shredded_leaves
from memory.access import epochs
from memory.access.accounts import Address
from memory.access.locking import LockedAccount, lock
from memory.base import sql
from memory.base.errors import Refusal, SetupError
from memory.base.idle_transactions import limit_idling
from memory.commits.extent import describe, reach
from memory.commits.forget import ForgetEntry, leaves_of, receipts_of
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.jobs.work import Work
from memory.ledger.entries import AccountEntry, is_under_way, mark_applied
from memory.models import AppliedEntry, Deployment, Namespace, StuckEntry
from memory.runs.lifecycle import end_all_runs
from memory.vault import ledger
from memory.vault.keys import get_vault

PLACE = """
    SELECT concat_ws('/', system_identifier, oid, 'memory_deployment'::regclass::oid)
    FROM pg_control_system(), pg_database WHERE datname = current_database()"""
# The largest entry, the longest wait for its account's lock and the longest pass that a request puts up with.
HASTY_BYTES = 256 * 1024
HASTY_SECONDS = 0.5
HASTY_PASS_SECONDS = 5

logger = logging.getLogger(__name__)


def catch_up(retrying: Callable[[StuckEntry], bool] = lambda _: True, in_haste: bool = False) -> int:
    """Apply, in order, every entry that is not marked as applied, and return how many were.

    An entry that cannot be applied fences its account, and the other accounts' entries go ahead. Whoever is
    `in_haste` has a request of some other account to answer, and leaves to the worker what would take long.
    """
    vault = get_vault()
    deployment = Deployment.objects.filter(vault_id=vault.id).first()
    if deployment is None:
        raise SetupError("The database is not the one that belongs to this vault.")
    was_restored = _end_what_a_dump_brought_back(deployment)
    vault.note_epoch(epochs.current())
    start = deployment.ledger_position
    applied = set(AppliedEntry.objects.filter(number__gt=start).values_list("number", flat=True))
    known = StuckEntry.objects.in_bulk()
    missed, under_way = 0, []
    this_pass = _Pass(time.monotonic() + HASTY_PASS_SECONDS if in_haste else inf)
    for number in count(start + 1):
        if number in applied:
            continue
        left = known.get(number)
        if left is None or (retrying(left) and not this_pass.ahead_of(left)):
            data = ledger.read(vault.store, number)
            if data is None:
                break
            # Waiting for it would let one slow account hold up all. If it fails, the next catch-up finishes it.
            if is_under_way(number):
                under_way.append(number)
                continue
            raw, left = connection.connection, this_pass.attempt(number, data)
            # The entry cost the connection. The new one may lead to another database, of which this pass knows nothing.
            if connection.connection is not raw:
                return missed + catch_up(_past(number, retrying), in_haste)
        if left:
            this_pass.leave(left)
        else:
            missed += 1
    if any(later > number for later in applied):
        raise SetupError(
            f"The vault is older than the database, or has lost ledger entry {number}: use its newest copy."
        )
    position = min([number, *under_way, *this_pass.first.values()]) - 1
    Deployment.objects.filter(ledger_position__lt=position).update(ledger_position=position)
    if known:
        StuckEntry.objects.exclude(number__in=StuckEntry.unapplied().values("number")).delete()
    if missed:
        epochs.end_all()
        vault.note_epoch(epochs.current())
    if missed or was_restored:
        drain(this_pass.has_time, handler=MEND.name)
    if missed or not in_haste:
        shred_overdue(this_pass.has_time)
    return missed


def catch_up_for_erasure(account: UUID) -> None:
    """An erasure passes its account's stuck entries, whose work it does, unless they are an earlier erasure's."""
    catch_up(lambda entry: entry.account_ref == account and entry.is_erasure, in_haste=True)
    for entry in StuckEntry.unapplied().filter(account_ref=account):
        if entry.is_erasure:
            raise entry.refusal()


def _past(number: int, retrying: Callable[[StuckEntry], bool]) -> Callable[[StuckEntry], bool]:
    return lambda entry: entry.number > number and retrying(entry)


@dataclass
class _Pass:
    """One pass over the ledger. A hasty one has a deadline."""

    deadline: float
    # By account, the first entry that this pass has left unapplied, and the first of those that is an erasure's.
    first: dict[UUID, int] = field(default_factory=dict)
    first_of_erasure: dict[UUID, int] = field(default_factory=dict)

    def has_time(self) -> bool:
        return time.monotonic() <= self.deadline

    def leave(self, entry: StuckEntry) -> None:
        self.first.setdefault(entry.account_ref, entry.number)
        if entry.is_erasure:
            self.first_of_erasure.setdefault(entry.account_ref, entry.number)

    def ahead_of(self, entry: StuckEntry) -> int | None:
        return (self.first_of_erasure if entry.is_erasure else self.first).get(entry.account_ref)

    def attempt(self, number: int, data: bytes) -> StuckEntry | None:
        """Apply the entry, or else fence its account."""
        heading = heading_of(number, data)
        if heading.account is None:
            _apply_or_stop(number, heading.kind, data)
            return None
        entry = StuckEntry(number=number, account_ref=heading.account, kind=heading.kind[:32])
        ahead, failure = self.ahead_of(entry), None
        try:
            if not ahead and self._apply_unless_slow(number, data):
                return None
            entry.cause = f"It waits for entry {ahead}." if ahead else "It would take long, and waits for a worker."
        except Exception as error:
            entry.cause, failure = _cause(error), error
        upsert: dict[str, Any] = {"update_conflicts": True, "update_fields": ["cause"], "unique_fields": ["number"]}
        StuckEntry.objects.bulk_create([entry], **upsert)
        if not ahead:
            message = "Ledger entry %s (%s) is not applied, and account %s is fenced until it is. %s"
            level = logging.ERROR if failure else logging.WARNING
            logger.log(level, message, number, entry.kind, entry.account_ref, entry.cause, exc_info=failure)
            if self.deadline < inf:
                enqueue(CATCH_UP)
        return entry

    def _apply_unless_slow(self, number: int, data: bytes) -> bool:
        in_haste = self.deadline < inf
        if in_haste and (len(data) > HASTY_BYTES or not self.has_time()):
            return False
        entry = ENTRIES.validate_json(data)
        if in_haste and isinstance(entry, AccountEntry) and entry.is_heavy():
            return False
        _apply(number, entry, HASTY_SECONDS if in_haste else inf)
        return True


def _apply_or_stop(number: int, kind: str, data: bytes) -> None:
    """An entry that is no account's takes away access to all of them, so there is nobody to serve without it."""
    try:
        _apply(number, ENTRIES.validate_json(data), inf)
    except Exception as error:
        raise SetupError(f"Ledger entry {number} ({kind}) cannot be applied. {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return "It is damaged, or was written by a later release."
    if isinstance(error, Refusal | SetupError):
        return str(error)[:300]
    if isinstance(error, Error):
        # The database is never sent content in the clear, and a row's values come after the first line.
        first_line = str(error).partition("\n")[0]
        return f"Applying it failed with {type(error.__cause__ or error).__name__}: {first_line}"[:300]
    return f"Applying it raised {type(error).__name__}; the log has the stack."


def _end_what_a_dump_brought_back(deployment: Deployment) -> bool:
    """Whichever tool restores a dump makes its tables anew. A failover or a restart keeps them."""
    ((place,),) = sql.query(PLACE)
    if deployment.place == place:
        return False
    # Listing a large vault takes longer than a transaction may be idle.
    shredding = with_shredded_leaves()
    with transaction.atomic():
        limit_idling()
        # Other processes wait at this row, so none serves before the rest is done.
        if Deployment.objects.exclude(place=place).update(place=place):
            end_all_runs()
            end_staff_sessions()
            end_all_links()
            epochs.end_all()
            queue_mending(shredding)
    return True


def _apply(number: int, entry: AnyEntry, wait: float) -> None:
    if not isinstance(entry, AccountEntry):
        with transaction.atomic():
            limit_idling()
            entry.apply()
            mark_applied(number)
        return
    namespace, _ = Namespace.objects.get_or_create(name=entry.namespace)
    # A transaction that has begun joins no queue, where it would wait behind that account's own requests.
    with transaction.atomic(), lock(Address(namespace, entry.account), wait) as account:
        # The transaction that wrote the entry held this lock, and may have committed while we waited.
        if AppliedEntry.objects.filter(number=number).exists():
            return
        # The vault's keyring may have lost leaves that this database still uses.
        get_vault().drop_key(entry.account)
        if entry.concerns(account.row) and not _is_void(number, entry, account):
            entry.restore_receipts(account)
            entry.start_retiring(account)
            if sequel := isinstance(entry, ForgetEntry) and _sequel(entry, account):
                sequel.apply(account)
            entry.apply(account)
            entry.retire_leaves(account)
            queue_mending([account.row] if account.row.has_keyring else [])
            # Last, or an entry that fails would add another to the ledger with every attempt.
            if sequel:
                sequel.record()
            # Dated as the decision was, which is how webhooks find the memories that it removed.
            account.now = entry.at
            subject = entry.erasure if isinstance(entry, Verified) else None
            account.pending.audit(entry.actor, entry.kind, "caught up", subject)
        elif entry.generation < account.row.generation:
            # An erasure that passed this entry did not know of the receipts that only the entry holds.
            entry.restore_spent_keys(receipt.key_hash for receipt in entry.receipts)
        mark_applied(number)


def _is_void(number: int, entry: AccountEntry, account: LockedAccount) -> bool:
    """An older backup would apply it, and shred what later ones still need. So the vault is told."""
    if entry.is_void(account):
        ledger.mark_void(get_vault().store, number)
    return ledger.is_marked_void(get_vault().store, number)


def _sequel(entry: ForgetEntry, account: LockedAccount) -> ForgetEntry | None:
    """A forget that is caught up also takes what its memories gained, and their copies. The ledger must learn that."""
    copies = entry.copies(account)
    ids = reach(account.row.id, [*(each.id for each in entry.memories), *copies])
    held, keys = describe(account.row, ids), {receipt.key_hash for receipt in entry.receipts}
    gained = [receipt for receipt in receipts_of(account, ids) if receipt.key_hash not in keys]
    if copies or (held and gained):
        # The entry's own receipts stay last, so that the two stand or fall together.
        taken = {"memories": held, "leaves": leaves_of(account, ids), "receipts": [*gained, *entry.receipts]}
        return entry.model_copy(update=taken | {"spared": None})
    return None


def run_job(work: Work) -> None:
    work.save(applied=catch_up())
