"""Destroying the keys of rows that are gone. Never in a transaction: only what has committed may be shredded."""

from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from django.db import connection

from memory.base import sql
from memory.models import Account, IndexSnapshot, Receipt
from memory.vault.keys import get_vault
from memory.vault.leaves import Series, part_of, series_of

SELECT = """
    SELECT r.leaf, r.remainder, r.generation, r.id FROM memory_retiredleaf r
    JOIN memory_account a ON (a.id, a.generation) = (r.account_id, r.generation) WHERE r.account_id = %s AND """
UNSHREDDED = SELECT + "r.shredded_at IS NULL"
DUE = UNSHREDDED + " AND (r.decision IS NOT NULL OR r.retired_at <= %s)"
DECIDED = SELECT + "r.decision = ANY(%s)"
# If the mark is lost they are shredded again, so nobody waits for the disk.
MARK = """
    WITH marked AS (
        UPDATE memory_retiredleaf SET shredded_at = now() WHERE id = ANY(%s::bigint[]) AND shredded_at IS NULL)
    SELECT set_config('synchronous_commit', 'off', true)"""


class Retired(NamedTuple):
    leaf: int
    remainder: bytes | None
    generation: int
    id: int


def shred_retired(account: UUID) -> None:
    """All that the account has retired so far."""
    shred(account, list(map(Retired._make, sql.query(UNSHREDDED, [account]))))


def finish_forgets(account: UUID, receipts: Collection[Receipt]) -> None:
    """Whatever they left unshredded. Their own leaves are looked up in the keyring, though they are marked."""
    due = sql.query(DUE, [account, max(each.committed_at for each in receipts if each.committed_at)])
    own = sql.query(DECIDED, [account, [bytes(each.key_hash) for each in receipts]])
    shred(account, list(map(Retired._make, due + own)))


def shred_again(account: Account) -> None:
    """Whatever the keyring holds of all that the account has ever retired."""
    retired = list(map(Retired._make, sql.query(SELECT + "r.shredded_at IS NOT NULL", [account.id])))
    key = get_vault().fresh_key(account.id, account.generation)
    shred(account.id, [each for each in retired if key.holds(each.leaf)])


def shred(account: UUID, retired: list[Retired]) -> None:
    if not retired:
        return
    assert not connection.in_atomic_block
    key = get_vault().account_key(account, retired[0].generation)
    # A restore ends every run and deletes its message, so nothing would take that remainder over and retire it.
    remainders = {each.leaf: None if series_of(each.leaf) == Series.TURNS else each.remainder for each in retired}
    for part, leaves in groupby(sorted(remainders), part_of):
        key.shred(part, {leaf: remainders[leaf] for leaf in leaves})
    # Another thread may have read the keyring meanwhile.
    get_vault().drop_key(account, unless=key)
    if any(series_of(leaf) == Series.LASTING for leaf in remainders):
        # It may no longer open. Without it, the account is given a new one.
        IndexSnapshot.objects.filter(account=account).delete()
    sql.query(MARK, [sql.array(str(each.id) for each in retired)])
