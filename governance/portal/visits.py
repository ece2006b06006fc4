"""What every view of the person's page starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any
from urllib.parse import urlencode
from uuid import UUID
from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from governance.models import PortalSession
from governance.portal import sessions
from governance.portal.forms import Told
from governance.portal.items import items_named
from governance.portal.notices import NOTICES
from memory.access.accounts import Address
from memory.access.policy import DEFAULTS, Policy, Switches, policy_of, switches_of, time_zone_of
from memory.base.errors import Forbidden, MethodNotAllowed, PartitionErased
from memory.base.values import time_zone_names
from memory.commits.actors import Actor
from memory.models import Account, Namespace

View = Callable[..., HttpResponseBase]
# The page's script sets it.
ZONE_COOKIE = "keepwell_zone"
# What an address says of the moment, and not of the place.
PASSING = ("notice", "about", "item")


@dataclass(frozen=True)
class Visit:
    """One request by a person whose session is good."""

    request: HttpRequest
    session: PortalSession

    @property
    def account(self) -> Account:
        return self.session.account

    @property
    def actor(self) -> Actor:
        address = Address(self.account.namespace, self.account.id)
        return Actor(address, sessions.ACTOR, generation=self.session.generation)

    @cached_property
    def policy(self) -> Policy:
        return policy_of(self.account.namespace)

    @property
    def switches(self) -> Switches:
        return switches_of(self.account, self.policy)

    @property
    def mark(self) -> str:
        """Every form carries it, so that an old tab never acts on the account of a link that was opened later."""
        return f"{self.account.id.hex}.{self.session.generation}"

    @property
    def posted(self) -> Any:
        return self.request.POST if self.request.method == "POST" else None

    @cached_property
    def here(self) -> str:
        """The address to come back to after a change."""
        query = urlencode({name: value for name, value in self.request.GET.items() if name not in PASSING})
        return f"{self.request.path}?{query}" if query else self.request.path

    @cached_property
    def back(self) -> str:
        """The page that the person came from."""
        path = self.request.POST.get("back") or self.request.GET.get("back", "")
        return path if is_ours(path) else reverse("portal:home")

    def go_back(self, notice: str, about: UUID | None = None) -> HttpResponse:
        query = urlencode({"notice": notice} | ({"about": str(about)} if about else {}))
        return HttpResponseRedirect(f"{self.back}{'&' if '?' in self.back else '?'}{query}", status=303)

    def seal(self, words: str) -> str:
        return sessions.seal(token_of(self.request), words)

    def unseal(self, sealed: str) -> str | None:
        return sessions.unseal(token_of(self.request), sealed)

    def show(self, name: str, status: int = 200, **context: Any) -> HttpResponse:
        context = self._told(context.get("page", ())) | context
        return show(self.request, name, self.account.namespace, status, visit=self, **context)

    def _told(self, rows: Any) -> dict[str, Any]:
        """A notice stands in the row of its memory if the page has that, and otherwise names it."""
        form = Told(self.request.GET)
        if not form.is_valid():
            return {}
        notice, about = NOTICES[form.cleaned_data["notice"]], form.cleaned_data["about"]
        if about and any(getattr(row, "id", None) == about for row in rows):
            return {"notice": notice, "noticed_row": about}
        return {"notice": notice, "noticed_items": items_named(self.account, [about]) if about else []}


def show(
    request: HttpRequest, name: str, namespace: Namespace | None, status: int = 200, **context: Any
) -> HttpResponse:
    policy = policy_of(namespace) if namespace else DEFAULTS
    return render(request, f"portal/{name}.html", {"policy": policy, **context}, status=status)


def go(name: str, notice: str = "", *args: Any, **query: Any) -> HttpResponse:
    """`notice` names one of NOTICES, so that what happened is told with nothing stored and no content in the URL."""
    query |= {"notice": notice} if notice else {}
    return HttpResponseRedirect(reverse(f"portal:{name}", args=args, query=query), status=303)


def is_ours(path: str) -> bool:
    return path.startswith(reverse("portal:home")) and path.isprintable()


def token_of(request: HttpRequest) -> str:
    return request.COOKIES.get(sessions.COOKIE, "")


def ended(request: HttpRequest) -> HttpResponse:
    token = token_of(request)
    if sessions.own_erasure(token):
        return go("report")
    ref = sessions.account_ref(token)
    namespace = Namespace.objects.filter(accounts=ref).first() if ref else None
    return show(request, "ended", namespace, 403, typed=request.POST.get("text", ""))


def zone_for(request: HttpRequest, account: Account | None, policy: Policy) -> ZoneInfo:
    """The one that the host has set, for the person or for everyone, or else the browser's."""
    browsers = request.COOKIES.get(ZONE_COOKIE, "")
    is_set = (account and account.time_zone) or policy.time_zone != DEFAULTS.time_zone
    return time_zone_of(account, policy) if is_set or browsers not in time_zone_names() else ZoneInfo(browsers)


def for_a_script(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """`fetch` would follow a redirect by itself, and the page would then be drawn twice."""
    if response.status_code == 303 and request.headers.get("X-Requested-With") == "fetch":
        return HttpResponse(status=204, headers={"Location": response["Location"]})
    return response


def allow(request: HttpRequest, *methods: str) -> None:
    if ("GET" if request.method == "HEAD" else request.method) not in methods:
        raise MethodNotAllowed(f"This page takes {', '.join(methods)}.")


def for_the_person(*methods: str) -> Callable[[View], View]:
    """The view gets a Visit in place of the request, and runs in the person's time zone."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            session = sessions.resume(token_of(request))
            if session is None:
                return for_a_script(request, ended(request))
            allow(request, *methods)
            visit = Visit(request, session)
            if request.method == "POST" and request.POST.get("mark") != visit.mark:
                raise Forbidden("The form was drawn for another account.")
            try:
                with timezone.override(zone_for(request, visit.account, visit.policy)):
                    return for_a_script(request, view(visit, **arguments))
            except PartitionErased:
                return for_a_script(request, ended(request))

        return guarded

    return decorate
