"""Mending an account whose keyring is ahead of the database: a row whose leaf is shredded counts as deleted."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db import OperationalError
from django.db.models import BigIntegerField, ExpressionWrapper, QuerySet
from psycopg.errors import LockNotAvailable

from governance.job_kinds import MEND
from memory.access import accounts
from memory.access.accounts import Address
from memory.access.locking import LockedAccount, lock
from memory.base.errors import SetupError, Unavailable
from memory.base.idle_transactions import keeping_alive
from memory.commits.remainders import Fate, recover_for_good
from memory.commits.shredded_revisions import drop_revisions
from memory.jobs.queueing import enqueue
from memory.jobs.work import Paused, Work
from memory.learning.sources import let_go
from memory.models import Account, Mute, Namespace, Revision, Source, SourceStatus
from memory.models.handling import Blank, Encrypted, LeafOf, declared, encrypted
from memory.vault.account_keys import AccountKey
from memory.vault.key_files import PARTS, owners_in
from memory.vault.keys import get_vault
from memory.vault.leaves import PART_HEIGHT

# Whoever mends may have another account's request to answer.
LOCK_SECONDS = 0.5
AT_ONCE = 200
PART = ExpressionWrapper(LeafOf().bitrightshift(PART_HEIGHT), BigIntegerField())


def shredded_in(account: Account, key: AccountKey) -> dict[type[Encrypted], list[Any]]:
    """The primary keys of its rows whose leaves a whole key does not hold."""
    found = {}
    for model in encrypted() if (parts := list(key.parts)) else ():
        rows = account.rows(model).annotate(its_leaf=LeafOf(), part=PART)
        leaves = keeping_alive(rows.filter(part__in=parts).values_list("pk", "its_leaf"))
        if ids := [id for id, leaf in leaves if not key.holds(leaf)]:
            found[model] = ids
    return found


def with_shredded_leaves() -> QuerySet[Account]:
    ids = {account for account, _ in owners_in(get_vault().store, PARTS)}
    return Account.objects.filter(id__in=ids, has_keyring=True)


def count_shredded() -> tuple[int, int]:
    """The rows of all accounts whose leaves are shredded, and the accounts of which that cannot be told."""
    rows = unreadable = 0
    for account in with_shredded_leaves():
        try:
            key = get_vault().whole_key(account.id, account.generation)
            rows += sum(map(len, shredded_in(account, key).values()))
        except (SetupError, Unavailable):
            unreadable += 1
    return rows, unreadable


def queue_mending(of: Iterable[Account]) -> None:
    for account in of:
        enqueue(MEND, account)


def mend(ref: UUID) -> int:
    """Returns how many rows were dropped or cut."""
    row = accounts.readable(ref)
    key = get_vault().whole_key(ref, row.generation) if row and row.has_keyring else None
    # Without the lock first, since there is mostly nothing to do.
    if not (row and key and shredded_in(row, key)):
        return 0
    get_vault().drop_key(ref)
    with lock(Address(Namespace.objects.get(id=row.namespace_id), ref), LOCK_SECONDS) as account:
        # A ledger entry that waits would know better what to do with these rows.
        accounts.check_writable(account.row, row.generation)
        found = shredded_in(account.row, key)
        for model, ids in found.items():
            if model is Revision:
                drop_revisions(account, ids)
            else:
                _drop_or_cut(account, model, ids)
        if found:
            account.pending.audit("recovery", "drop_shredded")
        return sum(map(len, found.values()))


def _drop_or_cut(account: LockedAccount, model: type[Encrypted], ids: list[Any]) -> None:
    for start in range(0, len(ids), AT_ONCE):
        rows = account.rows(model).filter(pk__in=ids[start : start + AT_ONCE])
        _drop(account, rows.filter(pk__in=[each.pk for each in rows if recover_for_good(each) is Fate.GONE]))


def _drop(account: LockedAccount, rows: QuerySet[Any]) -> None:
    model = rows.model
    if isinstance(model.handling.forget, Blank):
        rows.update(**model.handling.forget.values)
        return
    if model is Source:
        let_go(account, rows, SourceStatus.CANCELLED, "deleted")
    if model is Mute:
        lifted = set(rows.values_list("id", flat=True))
        account.row.mutes = [id for id in account.row.mutes if id not in lifted]
    for child, _ in declared():
        for field in child._meta.concrete_fields:
            if field.related_model is model:
                child._default_manager.filter(**{f"{field.name}__in": rows}).delete()
    rows.delete()


def run_job(work: Work) -> None:
    try:
        work.save(rows=mend(work.address.ref))
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable):
            raise Paused("The account is busy.", seconds=1) from None
        raise
