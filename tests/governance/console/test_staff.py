import logging
import re
import uuid

import pytest
import time_machine
from django.contrib.auth.models import User
from django.db import OperationalError
from django.db.backends.postgresql.base import DatabaseWrapper
from django.utils import timezone

from governance.access.staff import first_invitation
from governance.models import Invitation, Membership
from memory.models import Namespace
from tests.governance.console.helpers import PASSWORD, Staff, new_client, ref, sign_in, visit
from tests.governance.erasing import command
from tests.memory.helpers import tables_holding
from tests.memory.upkeep.helpers import in_days
from tests.support.threads import together

ANOTHER = "quite another way to the harbour"


def join(link, username):
    return visit(new_client(), link).press("Create", username=username, password1=PASSWORD, password2=PASSWORD)


def new_link(admin, role="viewer"):
    return admin.open("staff").press("Make a link", role=role).all(".secret")[0].removeprefix("http://testserver")


def test_the_first_starts_link_makes_one_owner_and_a_restore_gives_no_access_back(installation, tmp_path):
    earlier, link, spare = first_invitation(), first_invitation(), command("staff", "owner").strip()
    assert [visit(new_client(), each).status for each in (earlier, link, link, spare)] == [410, 200, 200, 200]
    installation.agent().save("keeps bees")

    assert "Owner" in join(link, "first").html
    assert [visit(new_client(), each).status for each in (link, spare)] == [410, 410]
    assert first_invitation() is None

    admin, demoted, removed, closed = (Staff.of("app", "admin") for _ in range(4))
    unspent = new_link(admin)
    command("backup", tmp_path / "backup")
    members = [each.user.username for each in (demoted, removed, closed)]
    for who, button, typed in ((demoted, "Change", {"role": "viewer"}), (removed, "Remove", {})):
        page = admin.open("staff")
        page.press(button, page.all("li:has(select) strong").index(who.user.username), **typed)
    command("staff", "close", closed.user.username)

    installation.restore(tmp_path / "backup")

    assert "Sign in" in admin.open("overview").text
    assert visit(new_client(), unspent).status == 410
    names = [admin.user.username, *members]
    back = [visit(sign_in(name, PASSWORD).client, admin.url("keys")) for name in names]
    assert [page.status for page in back[:3]] == [200, 403, 404]
    assert "Sign in" in back[3].text


def test_an_invitation_works_once_for_a_day_and_gives_its_role(admin, agent):
    link, late = new_link(admin, "reviewer"), new_link(admin)
    assert "already" in visit(admin.client, link).text

    page = join(link, f"new-{agent.namespace}")

    assert ("Reviewer" in page.html, page.url) == (True, admin.url("overview"))
    assert visit(new_client(), link).status == 410
    assert f"new-{agent.namespace}" in admin.open("audit", action="join staff").all("td:last-child")
    with in_days(1):
        assert visit(new_client(), late).status == 410


def test_an_invitation_form_makes_one_link_however_often_it_is_sent(admin):
    page, links = admin.open("staff"), Invitation.objects.filter(namespace__name=admin.namespace)

    answers = together(*[lambda: page.press("Make a link")] * 2)

    assert (sum(len(each.all(".secret")) for each in answers), links.count()) == (1, 1)
    admin.open("staff").press("Cancel the link")
    assert "made already" in page.press("Make a link").text
    assert not links.exists()


def test_a_stale_tab_does_not_give_a_role_back(admin, reviewer):
    stale, link = admin.open("staff"), reviewer.url("review")
    assert visit(reviewer.client, link).status == 200
    assert "was changed" in admin.open("staff").press("Change", role="viewer").text

    assert "in the meantime" in stale.press("Change").text
    assert visit(reviewer.client, link).status == 403
    assert "was removed" in stale.press("Remove").text
    assert "no longer a member" in stale.press("Remove").text
    assert reviewer.open("overview").status == 404


def test_a_reset_gives_an_admin_no_role_that_they_lack(admin, reviewer, outsider):
    page = admin.open("staff")
    assert "made already" in [page.press("Make a password link") for _ in range(2)][-1].text
    link = admin.open("staff").press("Make a password link").all(".secret")[0].removeprefix("http://testserver")
    assert visit(new_client(), link).status == 200

    Membership.objects.create(
        user=reviewer.user, namespace=Namespace.objects.get(name=outsider.namespace), role="admin"
    )

    assert visit(new_client(), link).status == 410
    assert "Only an owner" in page.press("Make a password link", key=uuid.uuid4()).text
    reviewer.user.memberships.filter(role="admin").delete()
    User.objects.filter(id=reviewer.user.id).update(is_superuser=True)
    assert visit(new_client(), link).status == 410
    assert "Reset the password" not in admin.open("staff").text


def test_only_an_owner_adds_a_namespace(admin):
    assert visit(admin.client, "/console/namespaces/new").status == 403
    assert "Sign in" in visit(new_client(), "/console/namespaces/new").text


def test_five_wrong_passwords_lock_that_name_alone_for_ten_minutes(admin, reviewer):
    name = admin.user.username

    assert [sign_in(name, "wrong").status for _ in range(5)] == [200] * 4 + [429]

    assert "Too many attempts" in sign_in(name, PASSWORD).text
    assert sign_in(reviewer.user.username, PASSWORD).url == admin.url("overview")
    with time_machine.travel(timezone.now().timestamp() + 601):
        assert sign_in(name, PASSWORD).url == admin.url("overview")


def test_a_reset_lifts_the_lock_and_ends_old_sessions_and_links(admin):
    name = admin.user.username
    assert [sign_in(name, "wrong").status for _ in range(5)][-1] == 429
    earlier, link = (command("staff", "reset", name).strip() for _ in range(2))

    visit(new_client(), link).press("Set", new_password1=ANOTHER, new_password2=ANOTHER)

    assert sign_in(name, ANOTHER).url == admin.url("overview")
    assert "Sign in" in admin.open("overview").text
    assert visit(new_client(), earlier).status == 410
    assert not User.objects.get(username=name).is_superuser


@pytest.mark.parametrize("door", ["erase", "password"])
def test_every_other_password_check_is_throttled_and_keeps_nothing_that_was_typed(admin, agent, door):
    agent = agent.on("quillwort")
    agent.save("keeps bees")

    def attempt(password):
        if door == "erase":
            typed = {"account": "quillwort", "reference": "quillwort-1", "sealed": "sealed", "password": password}
            return admin.open("erase", ref(agent)).press("Erase", **typed)
        new = dict.fromkeys(["new_password1", "new_password2"], "quillwort and more")
        return visit(admin.client, "/console/password").press("Change", old_password=password, **new)

    assert all("not your password" in attempt("quillwort?").text for _ in range(4))
    assert [attempt("quillwort?").status, attempt(PASSWORD).status] == [429, 429]

    assert agent.list() == ["keeps bees"]
    assert User.objects.get(id=admin.user.id).check_password(PASSWORD)
    assert "axes_accessattempt" in tables_holding(str(ref(agent)) if door == "erase" else "/console/password")
    assert tables_holding("quillwort") == set()


def test_a_link_and_a_password_typed_as_a_name_reach_no_log_or_table(admin, caplog):
    link = new_link(admin)
    secret = link.rpartition("/")[2]

    with caplog.at_level(logging.INFO):
        assert new_client().post(link).status_code == 403
        sign_in("misplaced-passphrase", "x", f"/console/sign-in?next={link}")

    assert "login failure" in caplog.text
    for each in (secret, "misplaced-passphrase"):
        assert (each in caplog.text, tables_holding(each)) == (False, set())


def test_a_changed_password_is_said_and_needed(admin):
    new = {"new_password1": ANOTHER, "new_password2": ANOTHER}

    assert "was changed" in visit(admin.client, "/console/password").press("Change", old_password=PASSWORD, **new).text

    assert sign_in(admin.user.username, PASSWORD).all("[role=alert]")
    assert sign_in(admin.user.username, ANOTHER).url == admin.url("overview")


def test_signing_in_again_never_leads_to_a_forms_address_or_into_part_of_a_page(agent, reviewer):
    agent.save("keeps bees")
    page = reviewer.open("account", ref(agent)).follow("keeps bees")
    page.press("Sign out")
    page.client.cookies["keepwell_csrf"] = token = "t" * 32

    asked = page.press("Save the correction", csrfmiddlewaretoken=token)
    polled = page.client.get(page.url, headers={"HX-Request": "true"})

    assert (polled.status_code, polled.content) == (401, b"")
    assert "what you sent was not saved" in asked.text
    assert asked.press("Sign in", username=reviewer.user.username, password=PASSWORD).status == 200


@pytest.mark.parametrize("failing", ["ensure_connection", "create_cursor"])
def test_without_the_database_a_page_says_so(admin, monkeypatch, failing):
    def fail(*arguments):
        raise OperationalError

    assert admin.open("overview").status == 200
    with monkeypatch.context() as patch:
        patch.setattr(DatabaseWrapper, failing, fail)
        page = admin.open("overview")

    assert (page.status, page.response["Cache-Control"]) == (503, "no-store")
    assert re.search("database .* out of reach", page.text)
