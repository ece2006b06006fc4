"""The search job. It holds one page of one account at a time, and any step can be run again."""

import logging
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Model
from django.utils import timezone
from pydantic_core import to_json

from governance.models import Search, SearchResult, SkippedAccount
from governance.searches.lifecycle import live, opened
from governance.searches.reading import Reader, Skipped, reading
from memory.access import accounts
from memory.base import sql
from memory.jobs.work import Cancelled, Work
from memory.language.spotting import Sought
from memory.models import Account, AuditEvent
from memory.models.handling import new_id

ACCOUNTS_AT_ONCE = 100
ROWS_AT_ONCE = 200
# The job takes no lock, so the statement that stores a row also checks that no erasure has begun.
STORE = """
    INSERT INTO {table} ({columns}) SELECT {columns} FROM jsonb_populate_recordset(NULL::{table}, %s::jsonb) new
    WHERE EXISTS (SELECT FROM memory_account a WHERE (a.id, a.generation) = (new.account_id, new.generation))
    ON CONFLICT DO NOTHING RETURNING id"""

logger = logging.getLogger(__name__)


def search(work: Work) -> None:
    found = opened(live().filter(id=work.pointer["search"]).first())
    if found is None:
        raise Cancelled("Its search is gone.")
    row, sought = found.row, Sought(found.words)
    while ids := _next_accounts(row, work.checkpoint.get("after")):
        for id in ids:
            _search_account(work, row, id, sought)
            work.save(after=str(id), done=work.checkpoint.get("done", 0) + 1, within=None)
            Search.objects.filter(id=row.id).update(done=work.checkpoint["done"])
            work.give_way()
    with transaction.atomic():
        work.hold()
        done = work.checkpoint.get("done", 0)
        finished = {"finished_at": timezone.now(), "total": done, "done": done}
        if Search.objects.filter(id=row.id, finished_at=None).update(**finished):
            event = {"actor": row.requested_by, "action": "search", "subject": row.id}
            outcome = "incomplete" if row.skipped.exists() else "done"
            AuditEvent.objects.create(namespace_id=row.namespace_id, outcome=outcome, **event)


def _next_accounts(search: Search, after: str | None) -> list[UUID]:
    rows = Account.objects.filter(namespace_id=search.namespace_id, **{"id__gt": after} if after else {})
    return list(rows.order_by("id").values_list("id", flat=True)[:ACCOUNTS_AT_ONCE])


def _search_account(work: Work, search: Search, id: UUID, sought: Sought) -> None:
    account = accounts.find(id)
    if account is None:
        return
    within = work.checkpoint.get("within") or {}
    # For each type of record, the last row that was read. Another account may have been made before this one since.
    passed = within["passed"] if within.get("account") == str(id) else {}
    try:
        with reading(account, sought) as reader:
            for record in reader.records():
                while rows := _next_rows(reader, record, passed.get(record)):
                    _search_rows(search, reader, record, rows)
                    passed[record] = str(rows[-1].pk)
                    if len(rows) < ROWS_AT_ONCE:
                        break
                    work.save(within={"account": str(id), "passed": passed})
                    work.give_way()
    except Skipped as skipped:
        _skip(search, account, skipped)


def _next_rows(reader: Reader, record: str, after: str | None) -> list[Any]:
    return list(reader.rows(record).filter(**{"pk__gt": after} if after else {})[:ROWS_AT_ONCE])


def _search_rows(search: Search, reader: Reader, record: str, rows: list[Any]) -> None:
    """A damaged row hides no other."""
    found, trouble = [], None
    for row in rows:
        try:
            if reader.matches(record, row):
                found.append({"record": record, "row": str(row.pk), "memory_id": getattr(row, "memory_id", None)})
        except Skipped as skipped:
            trouble = skipped
    _store(SearchResult, search, reader.account, [each | {"forgot_at": reader.account.forgot_at} for each in found])
    if trouble:
        _skip(search, reader.account, trouble)


def _skip(search: Search, account: Account, skipped: Skipped) -> None:
    logger.warning("Account %s is not searched in full: it is %s. %s", account.id, skipped.reason, skipped.cause)
    _store(SkippedAccount, search, account, [{"reason": skipped.reason}])


def _store(model: type[Model], search: Search, account: Account, rows: Sequence[dict[str, Any]]) -> None:
    owner = {"search_id": search.id, "account_id": account.id, "generation": account.generation}
    if whole := [{"id": new_id(), **owner, **row} for row in rows]:
        statement = STORE.format(table=model._meta.db_table, columns=", ".join(f'"{name}"' for name in whole[0]))
        sql.query(statement, [to_json(whole).decode()])
