"""Revisions that a restore has brought back without their keys, and that no ledger entry has dealt with."""

import logging
from collections.abc import Collection
from uuid import UUID

from memory.access.locking import LockedAccount
from memory.base import sql
from memory.base.idle_transactions import keeping_alive
from memory.commits.earlier_revisions import Earlier, remove_earlier
from memory.commits.extent import describe
from memory.commits.forget import remove
from memory.commits.remainders import Fate, recover
from memory.commits.shortening import shorten
from memory.models import Revision, Tombstone

NO_ENTRY = "Account %s has %s revisions whose keys are shredded, and that no ledger entry took."

logger = logging.getLogger(__name__)


def drop_revisions(account: LockedAccount, ids: Collection[int]) -> None:
    """A memory goes with its current revision. This retires nothing: another backup may need what else it had."""
    rows = account.rows(Revision).filter(id__in=ids)
    current = dict(rows.values_list("memory_id", "memory__revision"))
    cut, whole, earlier = set(), set(), []
    for each in keeping_alive(sql.streamed(rows)):
        if recover(each) is Fate.CUT:
            cut.add(each.memory_id)
        elif each.number == current[each.memory_id]:
            whole.add(each.memory_id)
        else:
            earlier.append(Earlier(memory=each.memory_id, number=each.number, created_at=each.created_at, digests=[]))
    logger.warning(NO_ENTRY, account.row.id, len(ids))
    _forget(account, whole)
    derived = remove_earlier(account, [each for each in earlier if each.memory not in whole], account.now)
    _forget(account, derived)
    for id in cut.difference(whole, derived):
        shorten(account, id, set())


def _forget(account: LockedAccount, ids: Collection[UUID]) -> None:
    if doomed := describe(account.row, ids):
        remove(account, account.now, doomed, digests=[])
        blocked = ({"memory_id": each.id, "digest": digest} for each in doomed for digest in each.digests)
        sql.insert_missing(account.build(Tombstone, created_at=account.now, **each) for each in blocked)
