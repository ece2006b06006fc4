"""What every mem0 route shares: its authentication, its errors, and finding the account that a call is about."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from integrations import foreign_ids
from integrations.foreign_ids import as_uuid
from integrations.models import ForeignId
from memory.access import accounts, credentials
from memory.access.accounts import Address
from memory.access.credentials import Caller
from memory.api import problems, rate_limits
from memory.api.endpoints import answer
from memory.base.errors import Invalid, MethodNotAllowed, NotFound, Unauthenticated
from memory.models import Account, Memory, Scope
from memory.recall.eligibility import Held, Selection

NO_MEMORY = "memory_id: there is no such memory, or it was deleted."


@dataclass(frozen=True)
class Call:
    request: HttpRequest
    caller: Caller

    def address(self, user_id: str | None) -> Address:
        if user_id is not None:
            return self.caller.address(user_id)
        if self.caller.key.account_ref is None:
            raise Invalid(
                "user_id: this is required, since every memory belongs to one user and no call spans several. "
                "For an agent's own memories, give it a user_id or a key that is bound to an account."
            )
        return Address(self.caller.namespace, self.caller.key.account_ref)

    def locate(self, id: str, even_if_forgotten: bool = False) -> tuple[Address, UUID]:
        """A memory that this key may not reach is answered like one that does not exist."""
        namespace, bound = self.caller.namespace, self.caller.key.account_ref
        found = foreign_ids.resolve(namespace, id, bound) or (even_if_forgotten and self._stub(id))
        if not found:
            raise NotFound(NO_MEMORY)
        return Address(namespace, found[0]), found[1]

    def read(self, id: str) -> tuple[Account, Held]:
        address, memory = self.locate(id)
        account = accounts.readable(address.ref)
        found = Selection(account, statuses=(), ids=[memory]).read() if account else []
        if not (account and found):
            raise NotFound(NO_MEMORY)
        return account, found[0]

    @property
    def reach(self) -> dict[str, Any]:
        """Keeps a query to the rows of the accounts that this key may use."""
        bound = self.caller.key.account_ref
        return {"account__namespace": self.caller.namespace} | ({"account_id": bound} if bound else {})

    def _stub(self, id: str) -> tuple[UUID, UUID] | None:
        own = Memory.objects.filter(id=as_uuid(id), **self.reach).values_list("account_id", "id")  # type: ignore[misc]
        links = ForeignId.objects.filter(id_hash=foreign_ids.hash_id(self.caller.namespace, id), **self.reach)
        found = list(own) or list(links.values_list("account_id", "memory_id")[:2])
        return found[0] if len(found) == 1 else None


Handler = Callable[..., Any]


def route(**methods: tuple[Handler, *tuple[Scope, ...]]) -> Callable[..., HttpResponse]:
    """A view. Each method has a handler, and the scopes of which the key needs one."""

    @csrf_exempt
    def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            caller = _authenticate(request)
            if request.method not in methods:
                raise MethodNotAllowed(f"This route takes {', '.join(methods)}.")
            handler, *scopes = methods[request.method]
            caller.require(*scopes)
            response = answer(handler(Call(request, caller), **arguments))
        except Exception as error:
            response = problems.handle(error)
            # The client reads `detail` from no other type.
            response["Content-Type"] = "application/json"
            # And the command line under no other status.
            if response.status_code == 422 and request.headers.get("X-Mem0-Source", "").upper() == "CLI":
                response.status_code = 400
        response["Cache-Control"] = "no-store"
        return response

    return view


def _authenticate(request: HttpRequest) -> Caller:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() not in ("token", "bearer") or not secret.strip():
        raise Unauthenticated("Authorization: send the header as `Token KEY`.")
    caller = credentials.authenticate(secret.strip())
    rate_limits.spend(caller.key.id)
    return caller
