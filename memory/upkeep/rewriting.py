"""Bringing an account's rows to format 2, and its vectors to the form that its namespace's policy names."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet

from memory.access.locking import LockedAccount
from memory.access.policy import policy_of
from memory.access.releases import all_run
from memory.base import sql
from memory.commits.snapshots import ask_for_snapshot
from memory.commits.vectors import put
from memory.job_kinds import REWRITE
from memory.jobs.work import Work
from memory.models import Account, EarlierVector, Memory, Namespace, Revision, Vector
from memory.models.accounts import VectorForm
from memory.models.handling import SHREDDING_SINCE, Encrypted, LeafOf, encrypted
from memory.upkeep.passes import queue_for_each

AT_ONCE = 200


def unrewritten() -> QuerySet[Account]:
    forms = [(each.id, policy_of(each).vectors) for each in Namespace.objects.all()]
    of_another_form = [
        Q(namespace__in=[id for id, its in forms if its == form]) & ~Q(vectors=form) for form in VectorForm.values
    ]
    return Account.objects.filter(reduce(or_, of_another_form, Q(in_format_2=False)), has_key=True)


def in_first_format(model: type[Encrypted]) -> QuerySet[Any]:
    """A row that was blanked has no content in any format."""
    rows: QuerySet[Any] = model._default_manager.annotate(its_leaf=LeafOf())
    return rows.filter(its_leaf__isnull=True, ciphertext__isnull=False).exclude(ciphertext=b"")


def queue_accounts(work: Work) -> None:
    if all_run(SHREDDING_SINCE):
        queue_for_each(work, REWRITE, unrewritten())


def rewrite(work: Work) -> None:
    """What is left to do is read from the rows themselves, so it may be killed at any point."""
    if not work.account().in_format_2:
        with work.locked() as account:
            account.ensure_keyring()
            if account.row.ciphertext:
                account.row.content = account.row.content
        for model in encrypted():
            _in_steps(work, in_first_format(model), _rewrite_rows)
        with work.locked() as account:
            account.row.in_format_2 = True
            ask_for_snapshot(account.row)
    while True:
        with work.locked() as account:
            left = [_of_the_other_form(account, model) for model in (Vector, EarlierVector)]
            if not any(rows.exists() for rows in left):
                if account.row.vectors != account.vector_form:
                    account.row.vectors, account.row.masked_until = account.vector_form, account.now
                return
        for rows in left:
            _in_steps(work, rows, _rewrite_vectors)


def _in_steps(work: Work, rows: QuerySet[Any], step: Callable[[LockedAccount, list[Any]], None]) -> None:
    ids = list(rows.filter(account=work.job.account_id).order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), AT_ONCE):
        with work.locked() as account:
            # Expiry blanks and deletes rows without the account's lock.
            some = list(rows.filter(pk__in=ids[start : start + AT_ONCE]).order_by("pk").select_for_update())
            step(account, some)
            work.save(rows=work.checkpoint.get("rows", 0) + len(some))
        work.give_way()


def _rewrite_rows(account: LockedAccount, rows: list[Encrypted]) -> None:
    key = account.row.key
    for row in rows:
        account.give_leaf(row)
        row.ciphertext = key.seal(key.open(bytes(row.ciphertext), row.place), row.place, row.new_leaf)
    sql.write([], rows)


def _of_the_other_form(account: LockedAccount, model: type[Vector] | type[EarlierVector]) -> QuerySet[Any]:
    return account.rows(model).filter(ciphertext__isnull=account.vector_form == VectorForm.ENCRYPTED)


def _rewrite_vectors(account: LockedAccount, rows: list[Any]) -> None:
    ids = {row.memory_id for row in rows}
    current = dict(account.rows(Memory).filter(id__in=ids).values_list("id", "revision"))
    revisions = account.rows(Revision).filter(memory_id__in=ids).values_list("memory_id", "number", LeafOf())
    leaves = {(id, number): leaf for id, number, leaf in revisions}
    kept = []
    for row in rows:
        if leaf := leaves.get((row.memory_id, getattr(row, "number", current[row.memory_id]))):
            put(account, row, row.values, leaf)
            kept.append(row)
        else:
            # A stray, of a revision that is gone.
            row.delete()
    sql.write([], kept)
