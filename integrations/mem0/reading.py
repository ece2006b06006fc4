"""get, get_all, search, history and users."""

from datetime import date, datetime, time
from typing import Any
from uuid import uuid5

from django.db.models import Exists, OuterRef
from django.utils import timezone

from governance.access import origins
from integrations.mem0 import filters, shapes
from integrations.mem0.door import Call
from integrations.mem0.filters import Filter, Record
from integrations.mem0.records import records, shown
from memory.access import accounts
from memory.access.policy import local_time
from memory.api import reading
from memory.base import account_queues
from memory.base.errors import Invalid
from memory.base.values import PAGE
from memory.models import Account, Memory, Revision, State, StuckEntry
from memory.recall.eligibility import Selection
from memory.recall.search import recall

# How many more results a search asks for at first, when a filter will drop some.
MARGIN = 100


def ping(call: Call) -> dict[str, Any]:
    # The client passes `user_email` to its telemetry, so it names nobody.
    return {"status": "ok", "org_id": "keepwell", "project_id": call.caller.namespace.name, "user_email": "keepwell"}


def get(call: Call, id: str) -> dict[str, Any]:
    account, held = call.read(id)
    return shown(records(account, [held])[0])


def get_all(call: Call) -> dict[str, Any]:
    page, asked = reading.query(call.request, shapes.Page), reading.body(call.request, shapes.GetAll)
    between = {name: day for name, day in (("gte", asked.start_date), ("lte", asked.end_date)) if day is not None}
    wanted = filters.parse(asked.filters, **asked.entities, categories=asked.categories, created_at=between or None)
    account = accounts.readable(call.address(wanted.user_id).ref)
    if account is None:
        return _page(call, page, 0, [])
    account_queues.enter("read", account.id)
    selection = Selection(account, statuses=asked.statuses, labels=wanted.labels)
    start, end = (page.page - 1) * page.page_size, page.page * page.page_size
    if wanted.plain:
        count, found = selection.count(), records(account, selection.read(end)[start:])
    else:
        matching = [record for record in records(account, selection.read()) if wanted.matches(record)]
        count, found = len(matching), matching[start:end]
    return _page(call, page, count, [shown(record, asked.fields) for record in found])


def search(call: Call) -> dict[str, Any]:
    asked = reading.body(call.request, shapes.Search)
    wanted = filters.parse(
        asked.filters, **asked.entities, categories=asked.categories, metadata=asked.metadata or None
    )
    account = accounts.readable(call.address(wanted.user_id).ref)
    return {"results": [shown(record, asked.fields) for record in (_best(account, asked, wanted) if account else [])]}


def _best(account: Account, asked: shapes.Search, wanted: Filter) -> list[Record]:
    """Metadata is encrypted, so a filter on it is applied to the results, for as far down as it takes."""
    limit = asked.top_k if wanted.plain else asked.top_k + MARGIN
    selection = Selection(account, statuses=asked.statuses, labels=wanted.labels)
    asked_at = _instant(account, asked.reference_date)
    while True:
        recalled = recall(selection, asked.query, limit, asked_at=asked_at)
        hits = [hit for hit in recalled.hits if round(hit.score, 4) >= asked.threshold]
        scored = zip(records(account, [hit.held for hit in hits]), hits, strict=True)
        found = [record | {"score": round(hit.score, 4)} for record, hit in scored if wanted.matches(record)]
        if len(found) >= asked.top_k or len(hits) < limit:
            return found[: asked.top_k]
        limit *= 10


def _instant(account: Account, given: date | None) -> datetime | None:
    """A bare date is that day in the account's time zone."""
    if given is None or isinstance(given, datetime):
        return given
    return datetime.combine(given, time(12), local_time(account, timezone.now()).tzinfo)


def history(call: Call, id: str) -> list[dict[str, Any]]:
    account, held = call.read(id)
    account_queues.enter("read", account.id)
    latest = list(Revision.objects.filter(memory=held.memory).order_by("-number")[: PAGE + 1])[::-1]
    versions = records(account, [held._replace(revision=revision) for revision in latest])
    return [
        {
            "id": uuid5(held.memory.id, str(revision.number)),
            "memory_id": version["id"],
            "event": "UPDATE" if before else "ADD",
            "old_memory": before and before["memory"],
            "new_memory": version["memory"],
            **{name: version[name] for name in ("user_id", "metadata", "categories", "created_at", "updated_at")},
        }
        for revision, before, version in zip(latest, [None, *versions], versions, strict=False)
    ][-PAGE:]


def users(call: Call) -> dict[str, Any]:
    page = reading.query(call.request, shapes.Page)
    held = Memory.objects.filter(account=OuterRef("id"), generation=OuterRef("generation"), **call.reach)
    named = Account.objects.filter(namespace=call.caller.namespace, has_key=True).exclude(ciphertext=None)
    named = named.exclude(id__in=StuckEntry.unapplied().values("account_ref"))
    named = named.filter(Exists(held.exclude(state=State.FORGOTTEN))).order_by("created_at", "id")
    count = named.count()
    if not page.model_fields_set - {"source"}:
        # The client's reset() deletes those of this one answer, and then says that all are gone.
        if count > shapes.BATCH:
            raise Invalid(
                f"There are {count:,} users, and users() and reset() take at most {shapes.BATCH:,}. "
                "Ask for /mem0/v1/entities/?page=1 instead."
            )
        page = shapes.Page(page_size=shapes.BATCH)
    results = [
        {"id": account.id, "type": "user", "name": account.content["name"], "created_at": account.created_at}
        for account in named[(page.page - 1) * page.page_size : page.page * page.page_size]
    ]
    return _page(call, page, count, results)


def _page(call: Call, page: shapes.Page, count: int, results: list[Any]) -> dict[str, Any]:
    def link(number: int) -> str:
        return f"{origins.of_request(call.request)}{call.request.path}?page={number}&page_size={page.page_size}"

    return {
        "count": count,
        "next": link(page.page + 1) if page.page * page.page_size < count else None,
        "previous": link(page.page - 1) if page.page > 1 else None,
        "results": results,
    }
