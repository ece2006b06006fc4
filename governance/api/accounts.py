"""The namespace's accounts."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from governance.administration import accounts
from governance.administration.accounts import AccountInfo
from governance.api.governed import Governed
from memory.api import reading
from memory.api.answers import Page
from memory.api.endpoints import answer, documented
from memory.api.paging import PagedById


class AccountsQuery(PagedById):
    shared: bool | None = None
    """Only the shared accounts, or only the others."""


class AccountsPage(Page):
    results: list[AccountInfo]


class Accounts(Governed):
    @documented(
        "list_accounts", "List the accounts", tag="Accounts", query=AccountsQuery, answers=AccountsPage, problems=[404]
    )
    def get(self, request: Request) -> HttpResponse:
        """Newest first. Their names are content, so each page is an audit event."""
        namespace, query = self.namespace, reading.query(request, AccountsQuery)
        rows = accounts.listed(namespace, UUID(int=query.cursor) if query.cursor else None, query.shared)
        page = query.page(list(rows[: query.limit + 1]), lambda row: row.id.int, lambda row: row)
        return answer(page | {"results": accounts.describe(page["results"], self.caller.name)})
