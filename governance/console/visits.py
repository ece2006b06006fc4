"""A member of staff at work in one namespace, and what their role lets them do there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from governance.access.staff import has_password
from governance.models import Membership, Role
from memory.access.accounts import Address, check_caught_up
from memory.api.problems import respond
from memory.base.errors import Forbidden, MethodNotAllowed, NotFound
from memory.commits.actors import Actor
from memory.models import Account, AuditEvent, Namespace, Trust


class May(StrEnum):
    LOOK = "look"
    # Memories, quotes and accounts' names.
    READ = "read"
    CORRECT = "correct"
    FORGET = "forget"
    ERASE = "erase"
    MANAGE = "manage"


RIGHTS = {
    Role.VIEWER: {May.LOOK},
    Role.REVIEWER: {May.LOOK, May.READ, May.CORRECT, May.FORGET},
    Role.PRIVACY: {May.LOOK, May.READ, May.FORGET, May.ERASE},
    Role.ADMIN: set(May),
}


def roles_of(user: User) -> dict[Namespace, Role]:
    if user.is_superuser:
        return dict.fromkeys(Namespace.objects.filter(erased_at=None).order_by("id"), Role.ADMIN)
    memberships = Membership.objects.filter(user=user).select_related("namespace").order_by("namespace_id")
    return {each.namespace: Role(each.role) for each in memberships if not each.namespace.erased_at}


@dataclass(frozen=True)
class StaffVisit:
    request: HttpRequest
    user: User
    namespace: Namespace
    roles: dict[Namespace, Role]

    @property
    def role(self) -> Role:
        return self.roles[self.namespace]

    @property
    def may(self) -> set[May]:
        return RIGHTS[self.role]

    @property
    def name(self) -> str:
        return f"staff:{self.user.username}"

    @property
    def has_password(self) -> bool:
        return has_password(self.user)

    @property
    def posted(self) -> Any:
        """A form's data, or None to draw it afresh."""
        return self.request.POST if self.request.method == "POST" else None

    def account(self, ref: UUID, even_if_stuck: bool = False) -> Account:
        account = Account.objects.filter(id=ref, namespace=self.namespace).first()
        if account is None:
            raise NotFound("There is no such account.")
        if not even_if_stuck:
            check_caught_up(account)
        return account

    def actor(self, ref: UUID) -> Actor:
        return Actor(Address(self.namespace, ref), self.name, Trust.REVIEWED)

    def audit(self, action: str, *accounts: UUID | None, subject: UUID | None = None) -> None:
        """One event for each account. Call it before content is shown, so that none is shown unrecorded."""
        AuditEvent.objects.bulk_create(
            AuditEvent(namespace=self.namespace, account_ref=ref, actor=self.name, action=action, subject=subject)
            for ref in dict.fromkeys(accounts)
        )

    def render(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        shared = {"visit": self, "ns": self.namespace.name, "may": self.may}
        return render(self.request, f"console/{template}.html", shared | context, status=status)

    def url(self, name: str, *args: Any) -> str:
        return reverse(f"console:{name}", args=[self.namespace.name, *args])

    def go(
        self, name: str, *args: Any, done: str = "", problem: str = "", query: Mapping[str, Any] | None = None
    ) -> HttpResponse:
        """The messages travel in a cookie, so they never hold content."""
        if done:
            messages.success(self.request, done)
        if problem:
            messages.error(self.request, problem)
        asked = urlencode({field: value for field, value in (query or {}).items() if value})
        return redirect(self.url(name, *args) + (asked and f"?{asked}"))


def is_scripted(request: HttpRequest) -> bool:
    """Whether sending.js made the request, from a page that is still open."""
    return request.headers.get("X-Requested-With") == "fetch"


View = Callable[..., HttpResponseBase]


def page(get: May | None = None, post: May | None = None) -> Callable[[View], View]:
    """A console view, which takes a StaffVisit. It answers only the methods for which a right is named."""
    rights = {method: right for method, right in (("GET", get), ("HEAD", get), ("POST", post)) if right}

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, namespace: str, **arguments: Any) -> HttpResponseBase:
            if not isinstance(request.user, User):
                return _to_sign_in(request, request.get_full_path() if get else reverse("console:home"))
            roles = roles_of(request.user)
            here = next((each for each in roles if each.name == namespace), None)
            if here is None:
                raise NotFound("There is no such namespace.")
            visit = StaffVisit(request, request.user, here, roles)
            needed = rights.get(request.method or "")
            if needed is None:
                refusal = respond(MethodNotAllowed("This address is reached from a form on another page."))
                refusal["Allow"] = ", ".join(rights)
                return refusal
            if needed not in visit.may:
                raise Forbidden(
                    f"Your role here is {visit.role.label.lower()}, which does not allow this. Ask an admin."
                )
            answer = view(visit, **arguments)
            if is_scripted(request) and isinstance(answer, HttpResponseRedirect):
                # The script goes there itself. Following it here would use up the messages.
                answer.status_code = 204
            return answer

        return guarded

    return decorate


def _to_sign_in(request: HttpRequest, afterwards: str) -> HttpResponse:
    if is_scripted(request) or "HX-Request" in request.headers:
        # The page stays as it is, with what was typed on it, and says so.
        return HttpResponse(status=401)
    if request.method == "POST":
        messages.error(request, "Your session had ended, so what you sent was not saved.")
    return redirect_to_login(afterwards)
