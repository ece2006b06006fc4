"""All namespaces, for a key that spans them."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.http import HttpResponse
from pydantic import RootModel
from rest_framework.request import Request

from governance.administration import namespaces
from governance.administration.namespaces import NamespaceDetail, NamespaceInfo, NewNamespace
from governance.api.erasures import Signature, Store, Ticket
from governance.api.governed import Spanning
from governance.erasure.namespace_reports import report_of
from governance.models import ErasureStatus
from memory.access.accounts import namespace_named
from memory.access.policy import Policy, change_policy
from memory.api import reading
from memory.api.answers import Described, Page
from memory.api.endpoints import answer, documented
from memory.api.paging import Paged
from memory.base.values import Flag, Shape
from memory.models import Namespace

TAG = "Namespaces"


class NamespacePage(Page):
    results: list[NamespaceInfo]


class NamespaceChange(Shape):
    policy: Policy
    """The fields to set. The others are kept."""


class NamespaceErasureRequest(Shape):
    reference: Ticket | None = None
    """Such as a ticket number. It stays readable in the report. That of a repeated request is not kept."""
    dry_run: Flag = False
    """Only count what would go."""


class AccountsErased(Described):
    erased: int
    remaining: int


class NamespaceStores(Described):
    namespace: str
    accounts: AccountsErased
    stores: list[Store]
    """Empty while the erasure runs."""
    kept: list[str]
    outside: list[str]


class NamespaceErasurePreview(NamespaceStores):
    dry_run: Literal[True]


class NamespaceReport(NamespaceStores):
    format: int
    type: Literal["namespace_erasure"]
    id: UUID
    status: ErasureStatus
    reference: str | None
    requested_by: str
    requested_at: datetime
    finished_at: datetime | None
    checked: list[str]
    signature: Signature | None


class NamespaceReportOrPreview(RootModel[NamespaceReport | NamespaceErasurePreview]):
    pass


class Namespaces(Spanning):
    @documented(
        "create_namespace",
        "Make a namespace",
        tag=TAG,
        body=NewNamespace,
        answers={200: NamespaceDetail, 201: NamespaceDetail},
        examples={"A tenant that learns": {"name": "acme", "policy": {"learning": "shadow"}}},
        problems=[409],
    )
    def post(self, request: Request) -> HttpResponse:
        """201 if it is new, and 200 if it exists with that policy. An erased namespace's name gets 410."""
        namespace, is_new = namespaces.create(reading.body(request, NewNamespace), self.operator.name)
        return answer(namespaces.describe(namespace), 201 if is_new else 200)

    @documented("list_namespaces", "List namespaces", tag=TAG, query=Paged, answers=NamespacePage)
    def get(self, request: Request) -> HttpResponse:
        """Oldest first, erased ones included."""
        query = reading.query(request, Paged)
        rows = Namespace.objects.filter(id__gt=query.cursor or 0).select_related("erasure").order_by("id")
        return answer(query.page(list(rows[: query.limit + 1]), lambda row: row.id, NamespaceInfo.of))


class OneNamespace(Spanning):
    @documented("describe_namespace", "Read a namespace", tag=TAG, answers=NamespaceDetail, problems=[404])
    def get(self, request: Request, namespace: str) -> HttpResponse:
        """Its status, how many accounts it has, and its policy."""
        return answer(namespaces.describe(namespace_named(namespace)))

    @documented(
        "configure_namespace",
        "Change a namespace's policy",
        tag=TAG,
        body=NamespaceChange,
        answers=NamespaceDetail,
        examples={"Deny memory to every run": {"policy": {"memory": False}}},
        problems=[404, 409],
    )
    def patch(self, request: Request, namespace: str) -> HttpResponse:
        """As `PATCH /namespace` does for one of its own keys."""
        row, asked = namespaces.open_namespace(namespace), reading.body(request, NamespaceChange)
        change_policy(row, asked.policy.model_dump(mode="json", exclude_unset=True), self.operator.name)
        return answer(namespaces.describe(row))


class NamespaceErasures(Spanning):
    @documented(
        "erase_namespace",
        "Erase a namespace",
        tag=TAG,
        body=NamespaceErasureRequest,
        answers={200: NamespaceReportOrPreview, 202: NamespaceReport},
        examples={"A tenant leaves": {"reference": "OFF-77"}, "Count first": {"dry_run": True}},
        problems=[404, 409],
    )
    def post(self, request: Request, namespace: str) -> HttpResponse:
        """It is fenced when this answers: 200 with the signed report, or 202 while the rest runs.

        A namespace has one erasure. Asking again gives that one, and tries again whatever has failed.
        """
        row, asked = namespace_named(namespace), reading.body(request, NamespaceErasureRequest)
        if asked.dry_run:
            return answer(namespaces.preview_erasure(row))
        erasure = namespaces.erase(row, self.operator.name, asked.reference or "")
        response = answer(report_of(erasure), 202 if erasure.status == ErasureStatus.RUNNING else 200)
        response["Location"] = request.path
        return response

    @documented(
        "get_namespace_erasure", "Read a namespace's erasure report", tag=TAG, answers=NamespaceReport, problems=[404]
    )
    def get(self, request: Request, namespace: str) -> HttpResponse:
        """While the status is `running` it shows progress, and has no signature."""
        return answer(report_of(namespaces.erasure_of(namespace_named(namespace))))
