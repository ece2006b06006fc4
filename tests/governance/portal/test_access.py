"""Every route, against everyone who should get nothing from it."""

import uuid
from datetime import timedelta

import pytest
import time_machine
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from governance.portal.sessions import COOKIE
from governance.portal.urls import urlpatterns
from tests.governance.erasing import erase
from tests.governance.portal.people import Person, fade, link, propose, told
from tests.support.agents import ok

# These need no session, and have tests of their own.
OPEN = {"open", "language"}


class Target:
    """An account with a memory and a candidate, and a request for each route that would read or change them."""

    def __init__(self, agent):
        self.agent = agent
        self.saved = agent.save("keeps zebras", trust="automatic")
        fade(agent, self.saved)
        self.candidate = propose(agent, "rides zebras")

    def state(self):
        return [ok(self.agent.get(path)) for path in ("/candidates", "/account")], self.agent.read(self.saved.memory)

    def requests(self, person, guard, but=()):
        memory = self.saved.memory
        fields = {"text": "changed", "kind": "fact", "revision": 1, "answer": "yes", "words": "zebras"}
        fields |= {"item": f"{memory}:1", "shown": uuid.UUID(memory).hex, "switch": "memory", "to": "off"}
        for route in urlpatterns:
            if route.name not in {*OPEN, *but}:
                id = self.candidate if str(route.pattern).startswith("questions/") else memory
                path = reverse(f"portal:{route.name}", args=[id] if route.pattern.converters else [])
                for answer in (
                    person.get(path, params={"item": memory}),
                    person.post(path, guard | fields, key=uuid.uuid4(), understood="on"),
                ):
                    assert answer.headers["Cache-Control"] == "no-store"
                    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
                    assert answer.headers["X-Frame-Options"] == "DENY"
                    assert answer.headers["Referrer-Policy"] == "same-origin"
                    yield route.name, answer


@pytest.fixture
def target(agent):
    return Target(agent)


def assert_shut_out(target, person, guard):
    answers = list(target.requests(person, guard))
    assert len(answers) == 2 * (len(urlpatterns) - len(OPEN))
    for name, answer in answers:
        assert answer.status_code == (303 if name.startswith("report") else 403), name
        assert name.startswith("report") or "You are signed out" in answer.text
        assert "zebras" not in answer.text


def test_the_same_requests_do_reach_the_persons_own_account(target, person):
    before = target.state()

    answers = list(target.requests(person, person.form("/me/add"), but={"leave", "erase"}))

    assert {name for name, answer in answers if "zebras" in answer.text} >= {
        "home",
        "past",
        "recent",
        "messages",
        "change",
        "copy",
    }
    assert ok(target.agent.get("/candidates")).results == [] != before[0][0].results
    assert not ok(target.agent.get("/account")).memory


@pytest.mark.parametrize("who", ["nobody", "staff", "api key", "link as cookie", "signed out", "idle"])
def test_every_route_shuts_out(who, target, person):
    before, guard, token = target.state(), person.form("/me/add"), person.http.cookies[COOKIE]
    if who == "signed out":
        person.submit("/me/", "/me/leave")
    person.http.cookies.delete(COOKIE)
    if who == "staff":
        staff = Client()
        staff.force_login(User.objects.create(username=uuid.uuid4().hex, is_superuser=True, is_staff=True))
        token = staff.session.session_key
        person.http.cookies[settings.SESSION_COOKIE_NAME] = token
    if who == "api key":
        token = target.agent.key
        person.http.headers["Authorization"] = f"Bearer {token}"
    if who == "link as cookie":
        token = link(target.agent).rpartition("/")[2]
    if who != "nobody":
        person.http.cookies[COOKIE] = token

    with time_machine.travel(timezone.now() + timedelta(minutes=31 if who == "idle" else 0)):
        assert_shut_out(target, person, guard)

    assert target.state() == before


def test_a_session_from_before_an_erasure_reaches_nothing_written_since(agent, person):
    guard = person.form("/me/add")
    erase(agent)
    target = Target(agent)
    before = target.state()

    assert_shut_out(target, person, guard)

    assert target.state() == before


@pytest.mark.parametrize("other", ["neighbour", "outsider"])
def test_another_accounts_session_reaches_nothing(other, target, request):
    before, person = target.state(), Person.of(request.getfixturevalue(other))

    for name, answer in target.requests(person, person.form("/me/add"), but={"leave"}):
        assert answer.status_code < 500, name
        assert "keeps zebras" not in answer.text
        assert "rides zebras" not in answer.text

    assert target.state() == before


@pytest.mark.parametrize("missing", ["csrfmiddlewaretoken", "mark"])
def test_no_post_works_without_its_guard(missing, target, person):
    before, guard = target.state(), person.form("/me/add")
    del guard[missing]

    for name, answer in target.requests(person, guard, but={"report", "report-file", "report-page"}):
        assert answer.request.method == "GET" or answer.status_code in (403, 405), name

    assert target.state() == before


def test_a_link_is_not_spent_without_the_csrf_token(agent):
    path, person = link(agent), Person()

    assert person.post(path, {"key": uuid.uuid4()}).status_code == 403
    assert person.enter(path).status_code == 303


def test_an_old_tab_does_not_erase_the_account_of_a_link_opened_later(agent, neighbour, person):
    neighbour.save("plays chess")
    form = person.form("/me/erase")
    person.enter(link(neighbour))

    assert person.post("/me/erase", form, understood="on").status_code == 403
    assert neighbour.list() == ["plays chess"]


def test_the_session_opens_neither_the_api_nor_the_console(agent, person):
    cookie = {"Cookie": f"{COOKIE}={person.http.cookies[COOKIE]}"}

    assert person.get("/api/v1/memories?account=ada", headers=cookie).status_code == 401
    assert person.get(f"/console/ns/{agent.namespace}/", headers=cookie).status_code in (302, 403)


@pytest.mark.parametrize("path", ["remembered?item=x", "forgotten?already=-1", "forget?item=1", "items/1", "open/%00"])
def test_a_mangled_address_gets_a_plain_page(person, path):
    answer = person.get(f"/me/{path}")

    assert answer.status_code in (404, 422)
    assert "Back to the first page" in answer.text


def test_sealed_words_open_only_in_their_own_session(agent, person):
    agent.save("keeps zebras")
    found = person.search("zebras")
    assert ("keeps zebras" in found.text, "zebras" in str(found.url)) == (True, False)

    assert told(Person.of(agent).get(found.url.path)) == "words-gone"
    assert told(person.get("/me/search/%C3%A9")) == "words-gone"


def test_a_change_leads_back_only_to_the_persons_page(person):
    assert person.add("keeps bees", back="/me/past?page=2").headers["Location"].startswith("/me/past?page=2&notice=")
    assert person.add("keeps hens", back="//example.com/me/").headers["Location"].startswith("/me/?notice=")


def test_the_language_form_leads_only_to_the_persons_page(person):
    form = person.form("/me/", "/me/language")

    assert person.post("/me/language", form, language="ar").headers["Location"] == "/me/"
    assert person.post("/me/language", form, language="ar", back="//example.com/me/").status_code == 422
