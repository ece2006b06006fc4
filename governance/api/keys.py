"""A namespace's keys, for one of its own keys and for a key that spans namespaces."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework.request import Request

from governance.administration import keys
from governance.administration.keys import KeyInfo, KeyWithSecret, NewKey
from governance.administration.namespaces import open_namespace
from governance.api.governed import Spanning, name_of_request
from memory.api import reading
from memory.api.answers import Page
from memory.api.endpoints import OPTIONAL_KEY, Endpoint, answer, documented
from memory.api.paging import PagedById
from memory.base.errors import NotFound
from memory.models import ApiKey, Namespace, Scope, SpanningKey

TAG = "Keys"
EXAMPLES = {
    "For an application": {"name": "checkout", "scopes": ["read", "write"]},
    "For one person": {"account": "ada", "shared": ["handbook"], "expires_at": "2999-12-31"},
}


class KeyPage(Page):
    results: list[KeyInfo]


def _create(request: Request, namespace: Namespace, maker: ApiKey | SpanningKey) -> HttpResponse:
    asked = keys.within(reading.body(request, NewKey), maker)
    made = keys.create(namespace.name, asked, maker.actor, name_of_request(request))
    return answer(KeyWithSecret.of(made.key, secret=made.secret))


def _list(request: Request, rows: QuerySet[ApiKey]) -> HttpResponse:
    return answer(reading.query(request, PagedById).page_of(rows, lambda found: [*map(KeyInfo.of, found)]))


def _revoke(rows: QuerySet[ApiKey], id: UUID, actor: str) -> HttpResponse:
    key = rows.filter(id=id).first()
    if key is None:
        raise NotFound(f"id: there is no key {id}.")
    keys.revoke(key, actor)
    return answer(KeyInfo.of(key))


class OwnKeys(Endpoint):
    @property
    def reachable(self) -> QuerySet[ApiKey]:
        self.caller.require(Scope.GOVERN)
        every, bound_to = self.caller.namespace.keys.all(), self.caller.key.account_ref
        return every.filter(account_ref=bound_to) if bound_to else every


class Keys(OwnKeys):
    @documented(
        "create_key",
        "Make a key",
        tag=TAG,
        body=NewKey,
        headers=[OPTIONAL_KEY],
        answers=KeyWithSecret,
        examples=EXAMPLES,
    )
    def post(self, request: Request) -> HttpResponse:
        """It can have no scope, account, shared account or time that the caller's own key lacks."""
        self.caller.require(Scope.GOVERN)
        return _create(request, self.caller.namespace, self.caller.key)

    @documented("list_keys", "List keys", tag=TAG, query=PagedById, answers=KeyPage)
    def get(self, request: Request) -> HttpResponse:
        """Without their secrets, in the order of their ids. A bound key sees those of its own account."""
        return _list(request, self.reachable)


class OneKey(OwnKeys):
    @documented("revoke_key", "Revoke a key", tag=TAG, answers=KeyInfo, problems=[404])
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """At once and for good: no restore undoes it. Revoking it again changes nothing."""
        return _revoke(self.reachable, id, self.caller.name)


class NamespaceKeys(Spanning):
    @documented(
        "create_namespace_key",
        "Make a key of a namespace",
        tag=TAG,
        body=NewKey,
        headers=[OPTIONAL_KEY],
        answers=KeyWithSecret,
        examples=EXAMPLES,
        problems=[404],
    )
    def post(self, request: Request, namespace: str) -> HttpResponse:
        """For a key that spans namespaces. The new one expires no later than that."""
        return _create(request, open_namespace(namespace), self.operator.key)

    @documented(
        "list_namespace_keys", "List a namespace's keys", tag=TAG, query=PagedById, answers=KeyPage, problems=[404]
    )
    def get(self, request: Request, namespace: str) -> HttpResponse:
        """For a key that spans namespaces."""
        return _list(request, open_namespace(namespace).keys.all())


class OneNamespaceKey(Spanning):
    @documented("revoke_namespace_key", "Revoke a key of a namespace", tag=TAG, answers=KeyInfo, problems=[404])
    def delete(self, request: Request, namespace: str, id: UUID) -> HttpResponse:
        """For a key that spans namespaces."""
        return _revoke(open_namespace(namespace).keys.all(), id, self.operator.name)
