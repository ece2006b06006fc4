"""The two-way audit of the index: every memory has its vector, and nothing hangs on a memory that is gone."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from memory.accounts import Address
from memory.commits.locking import lock
from memory.commits.vectors import store_vectors
from memory.jobs.indexing import current_space, each_account
from memory.jobs.work import Work
from memory.models import Account, Memory, State, Vector
from memory.models.handling import Delete, declared


def audit_index(work: Work) -> None:
    space = current_space()
    for account in each_account(work):
        if not any(rows.exists() for rows in (_without_vector(account, space), *_strays(account))):
            continue
        with lock(Address(account.namespace, account.id)) as locked:
            if not locked.row.has_key:
                continue
            missing = list(_without_vector(account, space))
            for memory in missing:
                store_vectors(locked, memory, None)
            strays = sum(rows.delete()[0] for rows in _strays(account))
            work.save(
                missing=work.checkpoint.get("missing", 0) + len(missing),
                strays=work.checkpoint.get("strays", 0) + strays,
            )


def _without_vector(account: Account, space: str) -> QuerySet[Memory]:
    vectors = Vector.objects.filter(memory=OuterRef("id"), space=space)
    return Memory.objects.filter(~Exists(vectors), account=account).exclude(state=State.FORGOTTEN)


def _strays(account: Account) -> list[QuerySet[Any]]:
    """The rows that a forget would have deleted."""
    live = Memory.objects.filter(account=account).exclude(state=State.FORGOTTEN)
    return [
        model._default_manager.filter(
            ~Exists(live.filter(id=OuterRef(rule.by))), account_id=account.id, **{f"{rule.by}__isnull": False}
        )
        for model, handling in declared()
        if isinstance(rule := handling.forget, Delete)
    ]
