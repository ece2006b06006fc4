"""A person at their page, without a browser, and what the page's tests share."""

import html
import re
import uuid
from urllib.parse import parse_qs, urlsplit

from memory.access.accounts import Address
from memory.commits.actors import Actor
from memory.commits.commands import Fade
from memory.commits.transaction import commit
from memory.job_kinds import CONSOLIDATE
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.models import Account
from tests.memory.helpers import part
from tests.support.agents import in_process, ok
from tests.support.runs import set_policy

HIDDEN = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')


class Person:
    """Keeps cookies as a browser does, and follows no redirect."""

    def __init__(self, http=None):
        self.http = http or in_process()

    @classmethod
    def of(cls, agent, http=None):
        person = cls(http)
        assert person.enter(link(agent)).headers["Location"] == "/me/"
        return person

    def enter(self, path):
        return self.http.post(path, data=self.form(path, action=""))

    def get(self, path="/me/", **options):
        return self.http.get(path, **options)

    def form(self, path, action=""):
        """The hidden fields of the page's first form with this action. No action means the page's own address."""
        page = self.get(path)
        assert page.status_code == 200, page.text
        for tag, body in re.findall(r'<form method="post"([^>]*)>(.*?)</form>', page.text, re.S):
            if "".join(re.findall(r' action="([^"]*)"', tag)) == action:
                fields = {}
                for name, value in HIDDEN.findall(body):
                    fields.setdefault(name, []).append(html.unescape(value))
                return fields
        raise AssertionError(f"{path} has no form for {action!r}")

    def post(self, path, form, **fields):
        return self.http.post(path, data=form | fields)

    def submit(self, path, action="", **fields):
        return self.post(action or path, self.form(path, action), **fields)

    def add(self, text, **fields):
        return self.submit("/me/add", text=text, kind="fact", **fields)

    def forget(self, *memories):
        return self.submit(preview(*memories), "/me/forget")

    def search(self, words):
        return self.follow(self.submit("/me/remembered", "/me/search", words=words))

    def follow(self, response):
        assert response.status_code == 303, response.text
        return self.get(response.headers["Location"])


def link(agent):
    return urlsplit(ok(agent.post("/portal-links")).url).path


def preview(*memories):
    return "/me/forget?" + "&".join(f"item={memory}" for memory in memories)


def told(response):
    """The notice that a change led to, or else the page."""
    assert response.status_code == 303, response.text
    place = urlsplit(response.headers["Location"])
    return parse_qs(place.query).get("notice", [place.path])[0]


def listed(response):
    assert response.status_code == 200, response.text
    return [html.unescape(text) for text in re.findall(r'<label class="said"[^>]*>(.*?)</label>', response.text, re.S)]


def propose(agent, text, said=None, **fields):
    set_policy(agent, learning="shadow")
    said = said or f"Please note this: {text}."
    proposal = {"decision": "save", "text": text, "kind": "fact", "quote": said, **fields}
    body = {"messages": [{"role": "user", "content": said}], "proposals": [proposal]}
    return ok(agent.post("/candidates", uuid.uuid4().hex, **body)).outcomes[0].candidate


def fade(agent, receipt):
    actor = Actor(Address.named(agent.namespace, agent.account), "test")
    assert commit(actor, uuid.uuid4().hex, Fade(action="fade", **part(receipt))).status == "faded"


def consolidate(receipt):
    drain(id=enqueue(CONSOLIDATE, Account.objects.get(id=receipt.account_ref), waking=False))
