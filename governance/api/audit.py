"""The audit log."""

from django.http import HttpResponse
from rest_framework.request import Request

from governance.administration import audit
from governance.administration.audit import AuditEventInfo, AuditFilter
from governance.api.governed import Governed, Spanning
from memory.access.accounts import namespace_named
from memory.api import reading
from memory.api.answers import Page
from memory.api.endpoints import answer, documented
from memory.api.paging import PagedById
from memory.base.errors import Invalid
from memory.models import AuditEvent, Namespace

TAG = "Governance"


class AuditQuery(PagedById, AuditFilter):
    pass


class AuditPage(Page):
    results: list[AuditEventInfo]


def _page(request: Request, namespace: Namespace) -> HttpResponse:
    query = reading.query(request, AuditQuery)
    last = AuditEvent.objects.filter(namespace=namespace, id=query.cursor).first() if query.cursor else None
    if query.cursor and not last:
        raise Invalid("cursor: is not the `next` of an earlier page.")
    rows = audit.older(audit.events(namespace, query), last)[: query.limit + 1]
    return answer(query.page(list(rows), lambda row: row.id, AuditEventInfo.of))


class AuditLog(Governed):
    @documented("list_audit_events", "Read the audit log", tag=TAG, query=AuditQuery, answers=AuditPage)
    def get(self, request: Request) -> HttpResponse:
        """Newest first. It holds ids, actions and times, and no content."""
        return _page(request, self.namespace)


class NamespaceAuditLog(Spanning):
    @documented(
        "list_namespace_audit_events",
        "Read a namespace's audit log",
        tag=TAG,
        query=AuditQuery,
        answers=AuditPage,
        problems=[404],
    )
    def get(self, request: Request, namespace: str) -> HttpResponse:
        """For a key that spans namespaces, also after the namespace was erased."""
        return _page(request, namespace_named(namespace))
