"""Storing the snapshots of accounts' indexes. Nothing depends on one: without it, an account only wakes more slowly."""

from django.db.models import Exists, OuterRef, QuerySet

from memory.access.releases import all_run
from memory.base import sql
from memory.commits.snapshots import SNAPSHOT_EVERY, ask_for_snapshot
from memory.job_kinds import SNAPSHOT
from memory.jobs.work import Cancelled, Work
from memory.language import classifiers
from memory.language.embedders import EmbedderDown
from memory.models import Account, IndexSnapshot
from memory.models.handling import LeafOf
from memory.models.snapshots import SMALLEST, snapshot_place
from memory.recall import snapshots
from memory.recall.eligibility import current_revisions
from memory.recall.index import AccountIndex
from memory.upkeep.passes import queue_for_each
from memory.vault.keys import get_vault

# Storing one holds the account's lock.
MOST_BYTES = 128 * 2**20
LARGEST = 150_000
# A snapshot is written whole, so a large one stands until it is this many changes behind for each of its memories.
BEHIND = 1 / 25
INSERT = """
    INSERT INTO memory_indexsnapshot (account_id, generation, recipe, changes, ciphertext)
    VALUES (%s, %s, %s, %s, %b) RETURNING id"""


def queue_accounts(work: Work) -> None:
    """Those that no write will bring one: after an upgrade, a change of model or a shredding by upkeep."""
    if _can_be_made():
        queue_for_each(work, SNAPSHOT, _wanting_one().filter(~Exists(_stored().filter(account=OuterRef("id")))))


def store_snapshot(work: Work) -> None:
    row = work.account()
    if not (_can_be_made() and _wanting_one().filter(id=row.id).exists()):
        return
    if _stored().filter(account=row, changes__gt=row.changes - max(SNAPSHOT_EVERY / 2, row.size * BEHIND)).exists():
        return
    # This process may hold a keyring from before a forget, under which nobody else could open it.
    key, index, recipe = get_vault().fresh_key(row.id, row.generation), AccountIndex(row.generation), snapshots.recipe()
    index.update(row)
    data = snapshots.written(index.arrays())
    if len(data) > MOST_BYTES:
        raise Cancelled("The index is too large to store.")
    leaves = current_revisions(account=row, generation=row.generation).values_list(LeafOf(), flat=True)
    ciphertext = key.seal_jointly(data, snapshot_place(recipe), list(leaves))
    with work.locked() as account:
        if (account.row.changes, account.row.token) != (index.changes, index.token):
            ask_for_snapshot(account.row)
            return
        IndexSnapshot.objects.filter(account=row).delete()
        # Not through `pending`, whose cursor would hold on to the bytes.
        sql.query_large(INSERT, [row.id, row.generation, recipe, index.changes, ciphertext])
        work.save(bytes=len(ciphertext))


def _can_be_made() -> bool:
    """Until a process has the embedder's classifiers, its topics are not those that a reader would work out."""
    try:
        classifiers.prepare()
    except EmbedderDown:
        return False
    return all_run(IndexSnapshot.handling.since)


def _wanting_one() -> QuerySet[Account]:
    """A shared account is searched in its catalogue."""
    return Account.objects.filter(size__range=(SMALLEST, LARGEST), in_format_2=True, has_key=True, shared=False)


def _stored() -> QuerySet[IndexSnapshot]:
    return IndexSnapshot.objects.filter(recipe=snapshots.recipe())
