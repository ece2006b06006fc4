"""Coming in by a link, choosing a language, and leaving."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from governance.access import links
from governance.models import PortalLink
from governance.pages.forms import KeyedForm
from governance.portal import sessions
from governance.portal.forms import valid
from governance.portal.visits import Visit, allow, for_the_person, go, is_ours, show, token_of
from memory.access.credentials import hash_secret
from memory.base.errors import Invalid


def open_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends it, since mail scanners and chat previews fetch every link that they see."""
    allow(request, "GET", "POST")
    link = PortalLink.objects.select_related("account__namespace").filter(digest=hash_secret(secret)).first()
    if link is None:
        return show(request, "spent", None, 410)
    if request.method == "POST":
        if token := sessions.open_session(link, secret, valid(KeyedForm(request.POST)).commit_key):
            return _with_cookie(request, go("home"), sessions.COOKIE, token)
    elif links.find(PortalLink, secret):
        return show(request, "welcome", link.account.namespace)
    session = sessions.resume(token_of(request))
    if session and session.account_id == link.account_id:
        return go("home")
    return show(request, "spent", link.account.namespace, 410)


@for_the_person("POST")
def leave(visit: Visit) -> HttpResponse:
    visit.session.delete()
    # What is left names the application to go back to, and opens nothing.
    return _with_cookie(visit.request, go("home"), sessions.COOKIE, visit.account.id.hex)


def choose_language(request: HttpRequest) -> HttpResponse:
    allow(request, "POST")
    language, back = request.POST.get("language", ""), request.POST.get("back", "")
    if language not in dict(settings.LANGUAGES) or not is_ours(back):
        raise Invalid("language: not as the page sends it.")
    return _with_cookie(request, HttpResponseRedirect(back, status=303), settings.LANGUAGE_COOKIE_NAME, language)


def _with_cookie(request: HttpRequest, response: HttpResponse, name: str, value: str) -> HttpResponse:
    secure = settings.SESSION_COOKIE_SECURE or request.is_secure()
    response.set_cookie(name, value, path=reverse("portal:home"), secure=secure, httponly=True, samesite="Lax")
    return response
