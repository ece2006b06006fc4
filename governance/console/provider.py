"""Signing in through the identity provider: the way there, and the way back."""

import json
import logging
import re
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import Resolver404, resolve, reverse
from django.utils import timezone
from django.views.decorators.http import require_GET

from governance.access import identities
from governance.access.staff import find_invitation
from governance.console.confirmation import AUTHENTICATED_AT, is_recent
from memory.api.problems import as_refusal
from memory.base import logs
from memory.base.errors import Forbidden, NotFound, Refusal

if TYPE_CHECKING:
    from governance.access.code_flow import Attempt, CodeFlow

ATTEMPT_LIFE = timedelta(minutes=15)
# An address in the console that is short enough for a cookie.
NEXT = re.compile(r"/console/(?!sign-in)[!#-\[\]-~]{0,1000}")
# One cookie for each attempt, so that several tabs can sign in at once. Many would be more than a proxy accepts.
COOKIE, COOKIE_PATH, MOST_ATTEMPTS = "keepwell_sign_in_", "/console/sign-in/", 4

refusals = logs.Sparing(logging.getLogger(__name__))


@require_GET
def leave(request: HttpRequest) -> HttpResponse:
    """Reached by a link: the pages' policy lets no form lead to another site, and no script follow it there."""
    from governance.access.code_flow import Attempt  # Its libraries are slow to import.

    _check_is_set_up()
    afterwards = request.GET.get("next", "")
    attempt = Attempt(afterwards if NEXT.fullmatch(afterwards) else reverse("console:home"), "afresh" in request.GET)
    try:
        response = HttpResponseRedirect(_flow().address(attempt))
    except Refusal as refusal:
        return _failure(request, attempt, refusal)
    # Not in the session: `next` may be a one-use link, and anyone could fill the table.
    response.set_signed_cookie(
        COOKIE + attempt.state,
        json.dumps(asdict(attempt)),
        max_age=ATTEMPT_LIFE,
        path=COOKIE_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    for name in sorted(name for name in request.COOKIES if name.startswith(COOKIE))[: 1 - MOST_ATTEMPTS]:
        response.delete_cookie(name, path=COOKIE_PATH)
    return response


@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    from governance.access.code_flow import Attempt

    _check_is_set_up()
    # Django signs a cookie together with its name, so finding it is the check of `state`.
    cookie = COOKIE + request.GET.get("state", "")
    kept = request.get_signed_cookie(cookie, None, max_age=ATTEMPT_LIFE)
    if kept is None:
        if request.user.is_authenticated:
            return redirect("console:home")
        lost = "This sign-in took too long, was used already or began in another browser, or cookies are blocked."
        return _failure(request, None, Forbidden(lost))
    attempt = Attempt(**json.loads(kept))
    try:
        response = _sign_in(request, attempt)
    except Refusal as refusal:
        response = _failure(request, attempt, refusal)
    response.delete_cookie(cookie, path=COOKIE_PATH)
    return response


def _sign_in(request: HttpRequest, attempt: "Attempt") -> HttpResponse:
    from governance.access.code_flow import refusal

    assert settings.OIDC
    if not request.GET.get("code"):
        raise refusal(request.GET.get("error"))
    person = _flow().person(attempt, request.GET["code"])
    user = identities.admit(settings.OIDC, person, _is_invitation(attempt.next))
    if user is None:
        request.session.flush()
        shown = {"person": person, "claim": settings.OIDC.groups_claim, "next": attempt.next}
        return render(request, "console/no_role.html", shown, status=403)
    if attempt.afresh and request.user == user and not is_recent(person.authenticated_at):
        raise Forbidden("The identity provider did not say that you have just signed in. It must send auth_time.")
    login(request, user, identities.BACKEND)
    # A fixed time, or each change to the session would put off the next look at their groups.
    request.session.set_expiry(timezone.now() + timedelta(seconds=settings.OIDC.session_seconds))
    request.session[AUTHENTICATED_AT] = person.authenticated_at
    return HttpResponseRedirect(attempt.next)


def _check_is_set_up() -> None:
    if settings.OIDC is None:
        raise NotFound("No identity provider is set up.")


def _flow() -> "CodeFlow":
    from governance.access.code_flow import CodeFlow

    assert settings.OIDC
    return CodeFlow(settings.OIDC, settings.PUBLIC_URL + reverse("console:provider-callback"))


def _is_invitation(address: str) -> bool:
    try:
        match = resolve(urlsplit(address).path)
    except Resolver404:
        return False
    invitation = find_invitation(match.kwargs["secret"]) if match.view_name == "console:join" else None
    return invitation is not None and invitation.user_id is None


def _failure(request: HttpRequest, attempt: "Attempt | None", refusal: Refusal) -> HttpResponse:
    if as_refusal(refusal).status < 500:
        refusals.log(logging.WARNING, f"A sign-in failed. {refusal.detail}")
    shown = {"refusal": refusal, "attempt": attempt, "passwords": settings.PASSWORDS}
    return render(request, "console/not_signed_in.html", shown, status=refusal.status)
