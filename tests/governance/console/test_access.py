"""Every route, as the URLconf has them, against everyone who might call it."""

import re
import uuid
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from governance.access.links import create_link
from governance.access.staff import invite
from governance.console import urls
from governance.models import Invitation
from memory.access.accounts import Address
from memory.models import AuditEvent, Namespace
from tests.governance.console.helpers import Page, Staff, dead_job, new_client, propose, ref, visit, waiting
from tests.governance.erasing import erase
from tests.memory.helpers import part
from tests.memory.learning.helpers import hand_in
from tests.support.agents import Agent, ok
from tests.support.operators import erase_namespace, operator_for
from tests.support.runs import open_run

ALL = {"viewer", "reviewer", "privacy", "admin"}
READERS, CORRECTORS, ERASERS = ALL - {"viewer"}, {"reviewer", "admin"}, {"privacy", "admin"}
ADMINS = {"admin"}
# Who may GET, and who may POST. A route that is added fails the tests until it is listed.
ALLOWED = {
    **dict.fromkeys(["keys", "webhooks", "webhook", "staff", "policy"], (ADMINS, ADMINS)),
    **dict.fromkeys(["retry", "discard", "revoke", "member", "cancel-invitation", "reset-password"], (set(), ADMINS)),
    "erase-namespace": (set(), set()),
    **dict.fromkeys(["overview", "report", "report-download", "jobs", "audit", "audit-download"], (ALL, set())),
    **dict.fromkeys(["accounts", "reports"], (ALL, READERS)),
    **dict.fromkeys(["account", "playground", "account-playground", "forget"], (READERS, READERS)),
    "forget-about": (READERS, READERS),
    "unmute": (set(), READERS),
    **dict.fromkeys(["timeline", "memory", "run", "source"], (READERS, set())),
    **dict.fromkeys(["decide", "correct", "window", "window-meaning", "revive"], (set(), CORRECTORS)),
    **dict.fromkeys(["pin", "unpin", "time-zone"], (set(), CORRECTORS)),
    "retract": (CORRECTORS, CORRECTORS),
    "certificates": (READERS, set()),
    **dict.fromkeys(["certificate", "certificate-download"], (ALL, set())),
    "review": (CORRECTORS, set()),
    **dict.fromkeys(["erase", "searches"], (ERASERS, ERASERS)),
    "search": (ERASERS, set()),
    "delete-search": (set(), ERASERS),
}
DOORS = {"home", "sign-in", "sign-out", "session", "password", "join", "provider", "provider-callback"}
# Of no one namespace, and for an owner alone. So is "erase-namespace".
OWNERS_OWN = {"new-namespace", "namespaces", "namespace-report", "namespace-report-download"}
# In every text, label and account name here.
CANARY = "zebrawood"
MARKUP = f'<img src=x class="injected"> "\'></textarea> {CANARY} \u202eשלום'


def routes(patterns=urls.urlpatterns, parameters=None):
    for each in patterns:
        named = (parameters or {}) | each.pattern.converters
        yield from routes(each.url_patterns, named) if hasattr(each, "url_patterns") else [(each.name, named)]


ROUTES = {name: parameters for name, parameters in routes() if name not in DOORS | OWNERS_OWN}


def furnish(agent, count=1):
    """One of everything, and the ids by which routes name them."""
    for n in range(count):
        person = agent.on(f"{MARKUP} {uuid.uuid4().hex[:6]}")
        base = agent.save(f"{MARKUP} {n} {uuid.uuid4()}", labels=[MARKUP], valid_from="2020-01-01", thread=MARKUP)
        for _ in range(n + 1):
            # Pinned, so that the run below always uses it.
            base = agent.replace(base, f"{MARKUP} again {uuid.uuid4()}", metadata={MARKUP: MARKUP}, pinned=True)
        agent.save_all([f"derived {MARKUP} {uuid.uuid4()}" for _ in range(n + 1)], depends_on=[part(base)])
        propose(person, f"{MARKUP} proposed {n}")
        propose(agent, f"{MARKUP} corrected {uuid.uuid4()}", replaces=part(base))
        _, job = dead_job(person)
        source, run = hand_in(agent, f"{MARKUP} said {uuid.uuid4()}"), open_run(agent, thread=MARKUP)
        ok(run.dispatch(run.context(query=CANARY).id))
        report = erase(agent.on(f"erased {CANARY}"))
        invite(Namespace.objects.get(name=agent.namespace), "viewer", "test")
        member = Staff.of(agent.namespace, "viewer").user.memberships.get()
        agent.with_key()
    ids = {"report": report.id, "report-download": report.id, "retry": job.id, "discard": job.id, "member": member.id}
    ids["revoke"] = member.namespace.keys.latest("created_at").id
    ids["cancel-invitation"] = Invitation.objects.latest("id").id
    ids |= {"run": run.id, "source": source.id, "reset-password": member.user_id}
    ids["search"] = ok(agent.request("POST", "/searches", json={"text": "nobody"}), 202).id
    forgot = agent.forget(agent.save(f"{MARKUP} {uuid.uuid4()}").memory)
    ids |= dict.fromkeys(["certificate", "certificate-download"], ok(agent.get("/certificates", key=forgot.key)).id)
    return {name: base.memory for name, parameters in ROUTES.items() if {"ref", "id"} <= set(parameters)} | ids


def address(name, agent, ids, namespace=None):
    known = {"namespace": namespace or agent.namespace, "ref": ref(agent), "id": ids.get(name)}
    invented = {each: 1 if kind.regex == "[0-9]+" else uuid.uuid4() for each, kind in ROUTES[name].items()}
    return reverse(f"console:{name}", kwargs={each: known.get(each) or invented[each] for each in invented})


def send(client, method, url):
    client.cookies["keepwell_csrf"] = token = "t" * 32
    return client.generic(method, url, headers={"X-CSRFToken": token})


@pytest.fixture(scope="module")
def world(http, quick_passwords):
    agent = Agent.of_namespace(http, f"test-{uuid.uuid4().hex}").on(MARKUP)
    ids = furnish(agent)
    staff = {role: Staff.of(agent.namespace, role) for role in ALL}
    pages = {name: address(name, agent, ids) for name in ROUTES}
    return SimpleNamespace(agent=agent, ids=ids, staff=staff, urls=pages)


@pytest.mark.parametrize("role", ["viewer", "reviewer", "privacy"])
def test_each_role_reaches_its_routes_and_no_others(world, role):
    assert set(ALLOWED) == set(ROUTES)
    for name, url in world.urls.items():
        get, post = ALLOWED[name]
        for method, allowed in {"GET": get, "HEAD": get, "POST": post, "PUT": (), "DELETE": ()}.items():
            status = send(world.staff[role].client, method, url).status_code
            assert status in ((200, 302, 422) if role in allowed else (403, 405)), (name, method)


def test_an_admin_reaches_every_route(admin, agent):
    ids = furnish(agent)
    for name in (name for name in ROUTES if name != "erase-namespace"):
        url = address(name, agent, ids)
        statuses = {send(admin.client, method, url).status_code for method in ("GET", "POST")} - {405}
        is_furnished = "id" not in ROUTES[name] or name in ids
        assert statuses, name
        assert statuses <= ({200, 302, 422} if is_furnished else {302, 404}), name


def test_only_an_owner_lists_adds_and_erases_namespaces(world, outsider):
    owner = Staff.of(world.agent.namespace, "viewer")
    User.objects.filter(id=owner.user.id).update(is_superuser=True)
    erase_namespace(operator_for(outsider))
    own = [reverse(f"console:{name}", args=[outsider.namespace] * ("report" in name)) for name in OWNERS_OWN]

    for url in [*own, world.urls["erase-namespace"]]:
        assert owner.client.get(url).status_code == 200, url
        for method in ("GET", "POST"):
            assert {send(each.client, method, url).status_code for each in world.staff.values()} == {403}, url
            assert send(new_client(), method, url)["Location"].startswith("/console/sign-in?next="), url
    for name in ROUTES:
        assert owner.client.get(address(name, outsider, {})).status_code == 404, name


def test_an_admin_of_another_namespace_finds_nothing_here_even_through_their_own(world, outsider):
    stranger = Staff.of(outsider.namespace, "admin")
    events = AuditEvent.objects.filter(namespace__name=world.agent.namespace)
    before = events.count()

    for name, url in world.urls.items():
        for method in ("GET", "POST"):
            assert send(stranger.client, method, url).status_code == 404, name
            if len(ROUTES[name]) > 1:
                answer = send(stranger.client, method, address(name, world.agent, world.ids, outsider.namespace))
                assert answer.status_code in (302, 404, 405), name
                assert CANARY not in answer.content.decode()
    propose(outsider, "Keeps bees")
    theirs = ok(world.agent.get("/candidates")).results[0].id
    assert "not approved" in stranger.open("review").press("Approve", 1, candidate=theirs).text

    assert events.count() == before
    assert waiting(world.agent)
    assert Invitation.objects.filter(id=world.ids["cancel-invitation"]).exists()
    assert not stranger.events().filter(action__in=["change_role", "retry_job", "discard_job", "revoke_key"])


def test_nobody_a_persons_session_and_an_api_key_are_sent_to_sign_in(world):
    person, caller = new_client(), new_client()
    link, _ = create_link(Address.named(world.agent.namespace, MARKUP), "test", "")
    assert CANARY in visit(person, link).press("Continue").html
    caller.defaults["HTTP_AUTHORIZATION"] = f"Bearer {world.agent.key}"

    for client in (new_client(), person, caller):
        for url in [*world.urls.values(), "/console/", "/console/password"]:
            for method in ("GET", "POST"):
                assert send(client, method, url)["Location"].startswith("/console/sign-in?next="), url


def test_a_post_without_its_token_is_refused_everywhere(world):
    doors = ["/console/sign-in", "/console/sign-out", "/console/password", "/console/namespaces/new", "/console/join/x"]
    for url in [*world.urls.values(), *doors]:
        answer = world.staff["admin"].client.post(url)
        assert (answer.status_code, b"The form is out of date" in answer.content) == (403, True), url


def test_every_answer_has_a_strict_policy_and_is_never_stored(world):
    for url in [*world.urls.values(), "/console/sign-in", "/console/join/x", "/console/nothing"]:
        for client in (world.staff["admin"].client, world.staff["viewer"].client):
            answer = client.get(url)
            assert "no-store" in answer["Cache-Control"], url
            assert re.fullmatch(r"default-src 'none'(; [a-z-]+ '(self|none)')+", answer["Content-Security-Policy"])


def looks(world, role):
    """Each page that the role can open, searches too, with the audit events that opening it wrote."""
    staff = world.staff[role]
    searches = {"account": {"query": CANARY}, "playground": {"query": CANARY, "account": MARKUP}}
    asked = {"mode": "hybrid", "run": "research", "key": uuid.uuid4(), "action": "ask_to_reject"}
    asked["candidate"] = ok(world.agent.get("/candidates")).results[0].id
    for name, url in world.urls.items():
        for fields in [None, *([asked | searches.get(name, {})] if name in (*searches, "decide", "correct") else [])]:
            before = staff.events().count()
            staff.client.cookies["keepwell_csrf"] = token = "t" * 32
            if fields:
                answer = staff.client.post(url, fields | {"csrfmiddlewaretoken": token}, follow=True)
            page = Page(staff.client, answer, url) if fields else visit(staff.client, url)
            yield name, page, list(staff.events()[before:])


def test_a_viewer_sees_no_content_and_no_name(world):
    pages = [page for _, page, _ in looks(world, "viewer")]

    assert any(str(ref(world.agent)) in page.html for page in pages)
    assert not [page.url for page in pages if CANARY in page.html]


def test_content_is_shown_only_on_record_only_as_text_and_never_in_an_address_title_or_cookie(world):
    showing = set()
    for name, page, events in looks(world, "admin"):
        if CANARY in page.html:
            showing.add(name)
            about = {event.account_ref for event in events if event.action.startswith("view_")}
            assert (None if name == "accounts" else ref(world.agent)) in about, name
        assert not page.soup.select(".injected"), name
        addresses = [tag.get(each, "") for tag in page.soup() for each in ("href", "action", "hx-get", "hx-post")]
        assert CANARY not in " ".join([page.url, *addresses, *page.all("title"), str(page.client.cookies)]), name
        assert not page.soup.select("form[method=get] :is([name=query], [name=label], [name=text])"), name

    assert showing == {
        "certificates",
        "forget-about",
        *("review", "decide", "accounts", "account", "timeline", "memory", "correct", "forget", "erase"),
        *("playground", "account-playground", "retract", "run", "source"),
    }


def test_no_page_makes_more_queries_when_there_is_more_to_show(admin, agent):
    def queries(ids):
        counted = {}
        for name in ROUTES:
            admin.client.get(url := address(name, agent, ids)).getvalue()
            with CaptureQueriesContext(connection) as made:
                admin.client.get(url)
            counted[name] = len(made)
        return counted

    few = queries(furnish(agent))
    many = queries(furnish(agent, 3))

    assert few["review"] > 5
    # Look-alikes take one query more if there are any, and so does counting events if they fill a page.
    assert all(abs(many.pop(name) - few.pop(name)) <= 1 for name in ("forget", "audit"))
    assert many == few
