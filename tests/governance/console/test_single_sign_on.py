"""Staff sign in through a real OpenID provider."""

import logging
import time
import uuid
from contextlib import ExitStack

import httpx
import pytest
import time_machine
from django.contrib.auth import authenticate
from django.contrib.auth.models import User

from governance.access.staff import change_role, first_invitation, invite
from governance.models import Identity
from memory.base.errors import Forbidden
from memory.models import AuditEvent, Namespace
from tests.governance.console.helpers import PASSWORD, Staff, new_client, ref, sign_in, visit
from tests.governance.console.single_sign_on import ORIGIN, Colleague
from tests.governance.erasing import command
from tests.governance.test_erasure_races import holding
from tests.memory.helpers import tables_holding
from tests.support.identity_provider import IdentityProvider, configured
from tests.support.servers import free_port
from tests.support.threads import in_thread

START = "/console/sign-in/provider"
NO_PASSWORDS = {"KEEPWELL_PASSWORDS": "false"}


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with IdentityProvider(tmp_path_factory.mktemp("provider"), ORIGIN) as provider:
        yield provider


@pytest.fixture(autouse=True)
def restart(provider, agent):
    """Each role has a group of its name, in the agent's namespace. Call it to change the settings."""
    with ExitStack() as stack:

        def restart(env=None, namespace=agent.namespace, **oidc):
            roles = {role: {namespace: role} for role in ("viewer", "reviewer", "privacy", "admin")}
            stack.enter_context(configured(provider.console_settings(ORIGIN, roles, **oidc) | (env or {})))

        restart()
        yield restart


def namespace_of(agent):
    return Namespace.objects.get(name=agent.namespace)


def changed(url, **parameters):
    return str(httpx.URL(url).copy_merge_params(parameters))


def test_a_group_gives_its_role_and_the_page_that_was_asked_for_opens(provider, agent, outsider):
    name = f"zoë.{uuid.uuid4().hex[:8]}@example.com"
    colleague = Colleague.new(provider, "viewer", "reviewer", "unrelated", email=name)
    wanted = f"/console/ns/{agent.namespace}/audit?action=join_staff"

    page = colleague.follow(colleague.open(wanted), "Continue with single sign-on")

    assert (page.status, page.url, page.all(".who p")) == (200, wanted, [f"{name}Reviewer"])
    assert "identity provider" in page.all("td")
    assert colleague.open(f"/console/ns/{outsider.namespace}/").status == 404
    assert "Sign in" in page.press("Sign out").text


def test_a_client_without_a_secret_and_groups_in_a_nested_claim_work(provider, restart, agent):
    restart(CLIENT_ID="public", CLIENT_SECRET="", GROUPS_CLAIM="realm_access.roles")
    colleague = Colleague.new(provider, "admin", realm_access={"roles": ["viewer", 7, {"admin": 1}]})

    assert (colleague.sign_in().status, colleague.roles()) == (200, {agent.namespace: "viewer"})


def test_a_name_or_an_email_takes_over_no_account(provider, admin):
    name = admin.user.username
    first, second = (Colleague.new(provider, "viewer", preferred_username=name, email=name) for _ in range(2))

    assert [each.sign_in(admin.url("keys")).status for each in (first, second)] == [403, 403]

    assert len({first.user, second.user, admin.user}) == 3
    assert sign_in(name, PASSWORD).url == admin.url("overview")
    before = first.user
    provider.person(first.subject, groups=["viewer"], preferred_username="renamed")
    assert (first.sign_in().status, first.user.username) == (200, before.username)


@pytest.mark.long
def test_the_same_subject_at_another_issuer_is_someone_else(provider, restart, tmp_path):
    here = Colleague.new(provider, "admin")
    overview, known = here.sign_in().url, here.user

    with IdentityProvider(tmp_path, ORIGIN) as other:
        restart(ISSUER=other.issuer)
        there = Colleague(other, other.person(here.subject, groups=["viewer"]))

        assert "Viewer" in there.sign_in().html
    assert "Sign in" in here.open(overview).text
    assert known.memberships.get().role == "admin"


@pytest.mark.parametrize(("groups", "said"), [(["sales"], "none of your groups"), ([], "no groups of yours")])
def test_someone_without_a_role_is_told_so_and_gets_no_account(provider, groups, said):
    stranger = Colleague.new(provider, *groups, preferred_username="<b class=injected>Sam")

    page = stranger.sign_in()

    assert (page.status, said in page.text, "<b class=injected>Sam" in page.text) == (403, True, True)
    assert not Identity.objects.filter(subject=stranger.subject).exists()
    stranger.move_to("viewer")
    assert stranger.follow(page, "Sign in again").status == 200


def test_each_sign_in_follows_the_groups_in_every_session(provider, agent):
    colleague, neighbour = (Colleague.new(provider, "admin") for _ in range(2))
    keys, elsewhere = f"/console/ns/{agent.namespace}/keys", Colleague(provider, colleague.subject)
    assert [each.sign_in(keys).status for each in (colleague, elsewhere, neighbour)] == [200] * 3

    colleague.move_to("viewer")
    assert [colleague.sign_in(keys).status, elsewhere.open(keys).status] == [403, 403]
    colleague.move_to()
    assert "no role" in colleague.sign_in().text

    assert [elsewhere.open(keys).status, neighbour.open(keys).status] == [404, 200]
    changes = AuditEvent.objects.filter(namespace__name=agent.namespace, action="change_role").order_by("id")
    assert [each.outcome for each in changes] == ["viewer", "removed"]


def test_a_session_ends_after_an_hour_however_busy_it_is(provider):
    colleague = Colleague.new(provider, "viewer")
    overview = colleague.sign_in().url

    with time_machine.travel(time.time() + 3500):
        assert colleague.open(overview).url == overview
        colleague.client.session.save()
    with time_machine.travel(time.time() + 3601):
        assert "Sign in" in colleague.open(overview).text


def test_a_role_from_an_invitation_is_left_alone_and_one_from_a_group_is_not_changed_by_hand(provider, admin, agent):
    invited, grouped = Colleague.new(provider), Colleague.new(provider, "viewer")
    link = invite(namespace_of(agent), "reviewer", "test")
    invited.follow(invited.open(link), "Continue with single sign-on").press("Join as")
    grouped.sign_in()

    for groups in (["admin"], []):
        invited.move_to(*groups)
        assert (invited.sign_in().status, invited.roles()) == (200, {agent.namespace: "reviewer"})
    assert "no role" in Colleague.new(provider).sign_in(link).text
    assert "Viewer, from a group" in admin.open("staff").text
    with pytest.raises(Forbidden, match="a group gives this one"):
        change_role(grouped.user, namespace_of(agent), "admin", "test")


def test_an_account_from_the_provider_can_be_given_no_password(provider, admin):
    colleague = Colleague.new(provider, "viewer")
    colleague.sign_in()

    assert colleague.open("/console/password").status == 403
    assert "Reset the password" not in admin.open("staff").text
    with pytest.raises(Forbidden, match="No password can be set"):
        command("staff", "reset", colleague.user.username)


def test_with_passwords_off_no_password_opens_anything(provider, restart, admin, reviewer, agent):
    name, new = admin.user.username, dict.fromkeys(["password1", "password2"], PASSWORD)
    links = [invite(namespace_of(agent), "viewer", "test"), invite(None, "", "test", admin.user)]
    form, joining, resetting = (visit(new_client(), url) for url in ("/console/sign-in", *links))
    colleague = Colleague.new(provider, "admin")
    assert "Reset the password" in colleague.sign_in(admin.url("staff")).text
    assert admin.open("overview").url == admin.url("overview")

    restart(NO_PASSWORDS)

    for page in (admin.open("overview"), visit(admin.client, "/console/password"), visit(new_client(), links[0])):
        assert ("single sign-on" in page.text, page.soup.select("input")) == (True, [])
    assert form.press("Sign in", username=name, password=PASSWORD).status == 403
    assert authenticate(form.response.wsgi_request, username=name, password=PASSWORD) is None
    assert joining.press("Create", username=agent.namespace, **new).status == 403
    assert not User.objects.filter(username=agent.namespace).exists()
    assert resetting.press("Set", new_password1=PASSWORD, new_password2=PASSWORD).status == 410
    assert "Reset the password" not in colleague.open(admin.url("staff")).text
    with pytest.raises(Forbidden, match="No password can be set"):
        command("staff", "reset", name)
    assert "Viewer" in Colleague.new(provider).sign_in(links[0]).press("Join as").html


def test_an_erasure_needs_a_sign_in_of_the_last_five_minutes(provider, agent):
    agent.save("keeps bees")
    officer, typed = Colleague.new(provider, "privacy"), {"account": "ada", "sealed": "unsealed"}
    page = officer.sign_in(f"/console/ns/{agent.namespace}/accounts/{ref(agent)}/erase")
    assert page.press("Erase", **typed).status == 422

    asked = httpx.URL(officer.leave(f"{START}?afresh"))
    assert (asked.params["max_age"], asked.params["prompt"]) == ("0", "login")
    unasked = officer.open(officer.authorize(str(asked.copy_remove_param("max_age").copy_remove_param("prompt"))))
    assert (unasked.status, "auth_time" in unasked.text, page.press("Erase", **typed).status) == (403, True, 422)

    page = officer.follow(page, "Sign in again")
    with time_machine.travel(time.time() + 301):
        assert "last five minutes" in page.press("Erase", **typed).text
    assert agent.list() == ["keeps bees"]
    assert "/erasures/" in page.press("Erase", **typed).url
    assert agent.list() == []


def test_an_owner_erases_a_namespace_after_a_fresh_sign_in_and_its_groups_then_give_nothing(provider, restart, agent):
    restart(OWNER_GROUP="owners")
    owner, member = Colleague.new(provider, "owners"), Colleague.new(provider, "admin")
    assert (member.sign_in().status, member.roles()) == (200, {agent.namespace: "admin"})
    page = owner.sign_in(f"/console/ns/{agent.namespace}/erase")
    assert page.press("Erase", namespace=agent.namespace).status == 422

    report = owner.follow(page, "Sign in again").press("Erase", namespace=agent.namespace)

    assert (report.status, agent.get("/memories").status_code) == (200, 401)
    assert (member.sign_in().status, member.roles()) == (403, {})


def test_a_code_works_only_once_and_for_the_browser_and_the_attempt_that_asked(provider):
    colleague, other = (Colleague.new(provider, "viewer") for _ in range(2))
    back = colleague.authorize(colleague.leave(START))
    own_state = httpx.URL(other.leave(START)).params["state"]

    assert "another browser" in other.open(back).text
    assert "invalid_grant" in other.open(changed(back, state=own_state)).text
    assert "wrong nonce" in other.open(other.authorize(changed(other.leave(START), nonce="another"))).text

    first, second = (colleague.authorize(colleague.leave(START)) for _ in range(2))
    with time_machine.travel(time.time() + 901):
        assert "took too long" in colleague.open(first).text
    assert [colleague.open(each).status for each in (first, second, first)] == [200] * 3
    colleague.open("/console/").press("Sign out")
    assert colleague.open(second).status == 403
    assert not Identity.objects.filter(subject=other.subject).exists()


def test_abandoned_attempts_do_not_pile_up_in_cookies(provider):
    colleague = Colleague.new(provider, "viewer")
    addresses = [colleague.leave(START) for _ in range(9)]

    assert sum(bool(each.value) for each in colleague.client.cookies.values()) == 4
    assert colleague.open(colleague.authorize(addresses[-2])).status == 200


def test_next_never_leads_out_of_the_console(provider, agent):
    colleague = Colleague.new(provider, "viewer")
    for next in (
        "https://other.test/",
        "//other.test",
        "/\\other.test",
        "/console/\n",
        START,
        "/console/" + "x" * 5000,
    ):
        assert colleague.sign_in(next).url == f"/console/ns/{agent.namespace}/"


def test_an_invitations_link_and_the_flows_secrets_reach_no_log_or_table(provider, agent, caplog):
    link, colleague = invite(namespace_of(agent), "viewer", "test"), Colleague.new(provider)
    back = colleague.authorize(colleague.leave(f"{START}?next={link}"))

    with caplog.at_level(logging.DEBUG):
        assert "Join as" in colleague.open(back).text

    assert "governance_identity" in tables_holding(colleague.subject)
    for secret in (link.rpartition("/")[2], httpx.URL(back).params["code"]):
        assert (secret in caplog.text, tables_holding(secret)) == (False, set())


def test_two_first_sign_ins_at_once_make_one_account(provider, agent, database_url):
    subject = provider.person(groups=["viewer"])
    tabs = [Colleague(provider, subject) for _ in range(2)]
    ways_back = [(tab, tab.authorize(tab.leave(START))) for tab in tabs]

    with holding(database_url, "LOCK governance_identity IN SHARE MODE") as held_up:
        pages = [in_thread(lambda tab=tab, back=back: tab.open(back)) for tab, back in ways_back]
        held_up(2)

    assert ([page.result(30).status for page in pages], namespace_of(agent).memberships.count()) == ([200] * 2, 1)


def test_a_refusal_or_a_wrong_setting_is_named_and_nothing_else_is_repeated(provider, restart):
    colleague = Colleague.new(provider, "viewer")
    assert "access_denied" in Colleague(provider, "unknown").sign_in().text
    state = httpx.URL(colleague.leave(START)).params["state"]
    page = colleague.open(f"/console/sign-in/callback?state={state}&error=Call+us&error_description=Call+us")
    assert (page.status, "Call" in page.html) == (403, False)

    restart(CLIENT_SECRET="wrong")
    assert "id and secret" in colleague.sign_in().text
    restart(ISSUER=f"{provider.issuer}/")
    assert f"calls itself {provider.issuer}," in colleague.open(START).text


@pytest.mark.long
def test_while_the_provider_is_down_a_page_says_so_and_sessions_and_passwords_work(restart, admin, tmp_path):
    with IdentityProvider(tmp_path, ORIGIN) as failing:
        restart(ISSUER=failing.issuer)
        early, late = (Colleague.new(failing, "viewer") for _ in range(2))
        overview, back = early.sign_in().url, late.authorize(late.leave(START))

    page = late.open(back)
    assert (page.status, "no answer came" in page.text, early.open(overview).url) == (503, True, overview)
    restart(ISSUER=f"http://127.0.0.1:{free_port()}")
    page = late.open(START)
    assert (page.status, "no answer came" in page.text) == (503, True)
    assert (
        page.follow("Use a password").press("Sign in", username=admin.user.username, password=PASSWORD).url == overview
    )


@pytest.mark.long
def test_owners_come_from_a_group_or_a_link_and_a_restore_gives_nothing_back(provider, restart, installation, tmp_path):
    restart(NO_PASSWORDS, "app", OWNER_GROUP="owners")
    installation.agent().save("keeps bees")
    printed = first_invitation()
    owner, demoted, linked, closed = (Colleague.new(provider, *each) for each in (["owners"], ["admin"], [], ["admin"]))
    assert "Owner" in owner.sign_in().html
    assert visit(new_client(), printed).status == 410
    linked.sign_in(command("staff", "owner").strip().removeprefix(ORIGIN)).press("Join as")
    demoted.sign_in()
    command("backup", tmp_path / "backup")

    for each in (owner, demoted):
        each.move_to("viewer")
        assert each.sign_in("/console/ns/app/keys").status == 403
    assert closed.sign_in().status == 200
    command("staff", "close", closed.user.username)
    installation.restore(tmp_path / "backup")

    assert (owner.user.is_superuser, demoted.roles()) == (False, {"app": "viewer"})
    assert "was closed" in closed.sign_in().text
    assert "Owner" in linked.sign_in().html


def test_without_a_provider_there_is_no_such_door(agent):
    staff = Staff.of(agent.namespace, "admin")
    with configured({}):
        assert "single sign-on" not in visit(new_client(), "/console/sign-in").text
        assert [visit(staff.client, url).status for url in (START, "/console/sign-in/callback")] == [404, 404]
