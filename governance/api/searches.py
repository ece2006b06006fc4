"""Searching a whole namespace for a name or an identifier."""

from datetime import datetime
from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from governance.api.governed import Governed
from governance.models.searches import SkipReason
from governance.searches.lifecycle import NewSearch, OpenSearch, SearchStatus, delete_search, find_search, start_search
from governance.searches.results import Found, Results
from memory.api import reading
from memory.api.answers import Described, Page
from memory.api.endpoints import OPTIONAL_KEY, answer, documented
from memory.api.paging import PagedById
from memory.language.spotting import Sought
from memory.models import AuditEvent

TAG = "Governance"


class SearchResult(Described):
    account: str | None
    """Null if Keepwell holds no name for it, as after an erasure."""
    account_ref: UUID
    record: str
    """Its type in the account's export, such as `revision`, `candidate`, `source_message` or `account`."""
    id: str
    """Its `id` there."""
    memory: UUID | None
    revision: int | None
    fields: list[str]
    """Those that hold the words, such as `text`, `labels` or `metadata`."""


class SkippedAccount(Described):
    account_ref: UUID
    reason: SkipReason


class SearchInfo(Page):
    id: UUID
    status: SearchStatus
    """`failed` while its job is dead."""
    created_at: datetime
    expires_at: datetime
    accounts: int
    accounts_done: int
    results: list[SearchResult]
    """What has been found so far, and is still held. A page may be short, or empty, and have a `next`."""
    not_searched: list[SkippedAccount]
    """The first 500 of the accounts that could not be read, in whole or in part. They may hold the words."""
    not_searched_total: int


class DeletedSearch(Described):
    id: UUID
    deleted: bool


class Searching(Governed):
    def page(self, search: OpenSearch, paging: PagedById, status: int = 200) -> HttpResponse:
        results = Results(search.row, Sought(search.words))
        page = paging.page_of(search.row.results.all(), lambda rows: [*map(Found.rendered, results.confirm(rows))])
        if page["results"]:
            event = {"actor": self.caller.name, "action": "view_search", "subject": search.row.id}
            AuditEvent.objects.create(namespace=self.caller.namespace, **event)
        return answer(search.rendered() | page | results.not_searched(), status)


class Searches(Searching):
    @documented(
        "create_search",
        "Search every account for a name or an identifier",
        tag=TAG,
        body=NewSearch,
        headers=[OPTIONAL_KEY],
        answers={202: SearchInfo},
        examples={"A name": {"text": "Ann Okafor"}},
        problems=[409],
    )
    def post(self, request: Request) -> HttpResponse:
        """A job reads every record that the accounts' exports would hold. The words are destroyed after a day."""
        namespace, asked = self.namespace, reading.body(request, NewSearch)
        search = start_search(namespace, asked, reading.optional_key(request), self.caller.name)
        response = self.page(search, PagedById(), 202)
        response["Location"] = f"{request.path}/{search.row.id}"
        return response


class OneSearch(Searching):
    @documented("get_search", "Read a search", tag=TAG, query=PagedById, answers=SearchInfo, problems=[404])
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """The results are complete once the status is `done`, but for the accounts in `not_searched`."""
        namespace, paging = self.namespace, reading.query(request, PagedById)
        return self.page(find_search(namespace, id), paging)

    @documented("delete_search", "Delete a search", tag=TAG, answers=DeletedSearch, problems=[404])
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """Stops it, and destroys the key of its words. What it found stays where it is."""
        delete_search(find_search(self.namespace, id).row, self.caller.name)
        return answer({"id": id, "deleted": True})
