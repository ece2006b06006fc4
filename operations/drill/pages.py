"""The two doors that are forms, filled in as a browser would."""

import html
import re
import secrets
from collections.abc import Callable
from uuid import NAMESPACE_OID, uuid4, uuid5

import httpx
from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from governance.access.staff import invite
from governance.models import Role
from operations.drill.checks import NotReached, require
from operations.drill.stage import ACTOR, LIFE, Stage, body_of

HIDDEN = re.compile(r'<input type="hidden" name="(csrfmiddlewaretoken|mark)" value="([^"]*)"')


class Browser:
    def __init__(self, stage: Stage) -> None:
        self.http = stage.new_client()
        self.http.headers["Origin"] = settings.PUBLIC_URL or str(self.http.base_url).rstrip("/")
        self.hidden: dict[str, str] = {}

    def read(self, path: str) -> None:
        page = self._send("GET", path)
        require(page.status_code == 200, f"The page answered {page.status_code}.")
        self.hidden = {name: html.unescape(value) for name, value in HIDDEN.findall(page.text)}

    def submit(self, path: str, **fields: str) -> int:
        return self._send("POST", path, self.hidden | fields).status_code

    def enter(self, link: str, **fields: str) -> None:
        self.read(link)
        status = self.submit(link, **fields)
        require(status in (302, 303), f"The link answered {status}.")

    def _send(self, method: str, path: str, data: dict[str, str] | None = None) -> httpx.Response:
        # The operator may name an address behind the proxy that ends TLS.
        for cookie in self.http.cookies.jar:
            cookie.secure = False
        return self.http.request(method, path, data=data)


def _form_key(key: str) -> str:
    return str(uuid5(NAMESPACE_OID, key))


def persons_page(stage: Stage, text: str) -> Callable[[str], int]:
    browser, page = Browser(stage), reverse("portal:add")
    browser.enter(httpx.URL(body_of(stage.post("portal-links"))["url"]).path, key=str(uuid4()))
    browser.read(page)
    return lambda key: browser.submit(page, key=_form_key(key), text=text, kind="fact")


def console(stage: Stage, text: str) -> Callable[[str], int]:
    """A reviewer of the drill's namespace, whose password nobody knows, corrects a memory to this text."""
    if not settings.PASSWORDS:
        raise NotReached("Passwords are switched off, and the drill has no account at the identity provider.")
    browser, namespace = Browser(stage), stage.namespace
    name, password = f"{namespace.name}-{secrets.token_hex(4)}", secrets.token_urlsafe(24)
    User.objects.filter(username__startswith=f"{namespace.name}-", date_joined__lt=timezone.now() - LIFE).delete()
    stage.afterwards.callback(User.objects.filter(username=name).delete)
    browser.enter(invite(namespace, Role.REVIEWER, ACTOR), username=name, password1=password, password2=password)
    where = [namespace.name, stage.ref, stage.commit("save", text="Awaits a correction", kind="fact")["memory"]]
    browser.read(reverse("console:memory", args=where))
    form = {"revision": "1", "text": text, "kind": "fact", "initial-kind": "fact"}
    return lambda key: browser.submit(reverse("console:correct", args=where), key=_form_key(key), **form)
