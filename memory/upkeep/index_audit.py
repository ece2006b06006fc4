"""The two-way audit of the index: every memory has its vector, and nothing hangs on a memory that is gone."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from memory.access.accounts import Address
from memory.access.locking import lock
from memory.commits.vectors import store_vectors
from memory.job_kinds import EMBED, REEMBED
from memory.jobs.queueing import enqueue
from memory.jobs.work import Work
from memory.models import Account, Job, Memory, State, Vector
from memory.models.handling import Delete, declared
from memory.models.jobs import UNSETTLED
from memory.upkeep.indexing import current_space, each_account, unindexed

MENDED_AT_ONCE = 100


def audit_index(work: Work) -> None:
    space = current_space()
    for account in each_account(work):
        faults = [_lost_vectors(account, space), _owed_by_no_job(account, space), *_strays(account)]
        while any(rows.exists() for rows in faults) and _mend(work, account, space):
            work.give_way()


def _mend(work: Work, account: Account, space: str) -> int:
    """One bounded step. Returns how many rows it dealt with."""
    with lock(Address(account.namespace, account.id)) as locked:
        if not locked.row.has_key:
            return 0
        if missing := _owed_by_no_job(account, space).count():
            enqueue(REEMBED, locked.row)
        for memory in _lost_vectors(account, space)[:MENDED_AT_ONCE]:
            store_vectors(locked, memory, None)
            missing += 1
        strays: int = sum(
            rows.model._default_manager.filter(pk__in=rows.values("pk")[:MENDED_AT_ONCE]).delete()[0]
            for rows in _strays(account)
        )
        found = work.checkpoint
        work.save(missing=found.get("missing", 0) + missing, strays=found.get("strays", 0) + strays)
    return missing + strays


def _lost_vectors(account: Account, space: str) -> QuerySet[Memory]:
    vectors = Vector.objects.filter(memory=OuterRef("id"), space=space)
    return Memory.objects.filter(~Exists(vectors), account=account, space=space).exclude(state=State.FORGOTTEN)


def _owed_by_no_job(account: Account, space: str) -> QuerySet[Memory]:
    """A dead job counts as a job: only a person drives its work again."""
    jobs = Job.objects.filter(account=account, handler__in=[EMBED.name, REEMBED.name], state__in=UNSETTLED)
    return unindexed(space).filter(~Exists(jobs), account=account)


def _strays(account: Account) -> list[QuerySet[Any]]:
    """The rows that a forget would have deleted."""
    live = Memory.objects.filter(account=account).exclude(state=State.FORGOTTEN)
    return [
        model._default_manager.filter(
            ~Exists(live.filter(id=OuterRef(column))), account_id=account.id, **{f"{column}__isnull": False}
        )
        for model, handling in declared()
        if isinstance(rule := handling.forget, Delete)
        for column in rule.by
    ]
