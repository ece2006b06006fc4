"""The two kinds of caller that manage more than one account."""

from django.http import HttpRequest

from memory.access import spanning_keys
from memory.access.spanning_keys import SpanningCaller
from memory.api import reading
from memory.api.endpoints import Endpoint, bearer_token
from memory.base.errors import Forbidden
from memory.models import Namespace, Scope


class Governed(Endpoint):
    """For a key of the namespace that has `govern`, and is bound to no account."""

    @property
    def namespace(self) -> Namespace:
        self.caller.require(Scope.GOVERN)
        if self.caller.key.account_ref:
            raise Forbidden("Authorization: this key is bound to one account, and this route concerns all of them.")
        return self.caller.namespace


class Spanning(Endpoint):
    """For a key that spans namespaces."""

    def identify(self, secret: str) -> SpanningCaller:
        return spanning_keys.authenticate(secret)

    @property
    def operator(self) -> SpanningCaller:
        assert isinstance(self.request.auth, SpanningCaller)
        return self.request.auth


def name_of_request(request: HttpRequest) -> str | None:
    """What a retry is known by. The caller's own key is part of it, so nobody else can get the first answer."""
    key = reading.optional_key(request)
    return key and f"{bearer_token(request)} {key}"
