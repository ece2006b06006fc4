"""Starting a search, finding it again, and deleting it before its time."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from pydantic import AfterValidator

from governance.job_kinds import SEARCH
from governance.models import Search, SearchResult
from governance.repeats import lock_namespace
from memory.access.releases import require_release
from memory.base.errors import KeyReused, NotFound, RateLimited
from memory.base.idle_transactions import limit_idling
from memory.base.values import Name, Shape
from memory.jobs.queueing import enqueue, finish
from memory.language.spotting import Sought
from memory.models import AuditEvent, Job, JobState, Namespace
from memory.models.jobs import UNFINISHED, UNSETTLED
from memory.vault.keys import get_vault

LIFETIME = timedelta(hours=24)
# Each reads the whole namespace, on the queue that retention needs too.
MOST_RUNNING = 20


def _searchable(text: str) -> str:
    if not Sought(text):
        raise ValueError("must not be blank")
    return text


class NewSearch(Shape):
    text: Annotated[Name, AfterValidator(_searchable)]
    """A name or an identifier, such as an email address or a phone number."""


class SearchStatus(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class OpenSearch(NamedTuple):
    row: Search
    words: str
    status: SearchStatus

    def rendered(self) -> dict[str, Any]:
        row = self.row
        times = {"created_at": row.created_at, "expires_at": row.expires_at}
        # Accounts may be made while it runs.
        progress = {"accounts": max(row.total, row.done), "accounts_done": row.done}
        return {"id": row.id, "status": self.status, **times, **progress}


def live() -> QuerySet[Search]:
    has_a_job = Exists(Job.objects.filter(id=OuterRef("job_id"), state__in=UNFINISHED))
    return Search.objects.filter(deleted=False, expires_at__gt=timezone.now()).annotate(has_a_job=has_a_job)


def opened(row: Any) -> OpenSearch | None:
    """Of a row from `live`, if there is one and its key is still held."""
    if row is None or (words := row.words()) is None:
        return None
    unfinished = SearchStatus.RUNNING if row.has_a_job else SearchStatus.FAILED
    return OpenSearch(row, words, SearchStatus.DONE if row.finished_at else unfinished)


def find_search(namespace: Namespace, id: UUID) -> OpenSearch:
    search = opened(live().filter(namespace=namespace, id=id).first())
    if search is None:
        raise NotFound(f"id: there is no search {id}. A search is deleted after a day.")
    return search


@transaction.atomic
def start_search(namespace: Namespace, asked: NewSearch, key: str | None, actor: str) -> OpenSearch:
    """The same key gives the same search, for as long as that lasts."""
    require_release(SearchResult.handling.since)
    limit_idling()
    lock_namespace(namespace)
    own = live().filter(namespace=namespace)
    key_hash = get_vault().hash_key(UUID(int=namespace.id), "search", key) if key else None
    if key_hash and (earlier := opened(own.filter(key_hash=key_hash).order_by("created_at").last())):
        if earlier.words != asked.text:
            raise KeyReused("Idempotency-Key: it already names a search for other words.")
        return earlier
    if Job.objects.filter(id__in=own.values("job_id"), state__in=UNFINISHED).count() >= MOST_RUNNING:
        raise RateLimited(f"A namespace may have {MOST_RUNNING} searches under way. Wait for one, or delete one.")
    now = timezone.now()
    row = Search(namespace=namespace, key_hash=key_hash, requested_by=actor, created_at=now, expires_at=now + LIFETIME)
    row.seal(asked.text)
    row.total, row.job_id = namespace.accounts.count(), enqueue(SEARCH, search=row.id)
    row.save(force_insert=True)
    AuditEvent.objects.create(namespace=namespace, actor=actor, action="search", subject=row.id)
    return OpenSearch(row, asked.text, SearchStatus.RUNNING)


def delete_search(row: Search, actor: str) -> None:
    with transaction.atomic():
        if Search.objects.filter(id=row.id, deleted=False).update(deleted=True):
            AuditEvent.objects.create(namespace=row.namespace, actor=actor, action="delete_search", subject=row.id)
        # Before the commit, so that a request which fails here can be sent again.
        destroy(row)


def destroy(row: Search) -> None:
    """No restore undoes this, so it needs no ledger entry. `clear_searches` removes the rows."""
    get_vault().store.delete(row.key_name)
    finish(Job.objects.filter(id=row.job_id, state__in=UNSETTLED), JobState.CANCELLED, "Its search is gone.")
