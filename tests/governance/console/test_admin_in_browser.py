"""Policy, webhooks, staff, keys and jobs in real Chromium, with reloads, stale tabs and colleagues."""

import uuid

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from governance.erasure import requests
from governance.models import Webhook
from memory.access.policy import policy_of
from memory.models import Namespace
from tests.governance.console.browsing import go, press, says, second_tab
from tests.governance.console.helpers import PASSWORD, Staff, dead_job, set_policy, sign_in
from tests.governance.console.test_staff import ANOTHER, join
from tests.governance.test_webhooks import create, forget_one, receiver  # noqa: F401
from tests.support.browser import assert_accessible

pytestmark = pytest.mark.long


@pytest.fixture
def show(admin, page):
    return lambda name, *args: admin.in_browser(page).goto(admin.url(name, *args))


@pytest.fixture
def hook(agent, receiver):  # noqa: F811
    return Webhook.objects.get(id=create(agent, receiver.url).id)


def policy(agent):
    return policy_of(Namespace.objects.get(name=agent.namespace))


def error_of(page, label):
    return expect(page.locator(".field", has=page.get_by_label(label)).locator(".error"))


def row(page, text):
    return page.locator("main li", has_text=text)


def test_a_tick_in_an_empty_list_outlasts_a_mistake_elsewhere(agent, page, show):
    set_policy(agent, direct_kinds=[])
    show("policy")
    page.get_by_role("group", name="What a direct run may see").get_by_label("Fact").check()
    page.get_by_label("Way back").fill("example.com")
    press(page, "Save the policy")
    error_of(page, "Way back").to_be_visible()

    page.get_by_label("Way back").fill("https://example.com")
    press(page, "Save the policy")

    says(page, "was saved")
    assert (policy(agent).direct_kinds, policy(agent).application_url) == (["fact"], "https://example.com")


def test_each_wrong_value_gets_its_own_message(page, show):
    show("policy")
    page.get_by_label("Time zone").fill("Lisbon")
    page.get_by_label("Way back").fill("example.com")

    press(page, "Save the policy")

    error_of(page, "Time zone").to_contain_text("IANA name")
    error_of(page, "Way back").to_have_text("This is not in the form asked for.")
    assert_accessible(page)


def test_a_stale_policy_asks_before_it_replaces_a_colleagues_value(agent, page, show):
    show("policy")
    set_policy(agent, application_name="Shop", fade_days=9)
    page.get_by_label("Application name").fill("Store")

    press(page, "Save the policy")

    error_of(page, "Application name").to_contain_text("changed to “Shop” in the meantime")
    press(page, "Save the policy")
    says(page, "Changed: Application name.")
    assert (policy(agent).application_name, policy(agent).fade_days) == ("Store", 9)


def rotate(page):
    page.get_by_text("Rotate the secret").click()
    press(page, "Make a new secret")


def test_neither_a_reload_nor_a_stale_tab_rotates_a_secret_again(page, show, hook):
    show("webhook", hook.id)
    stale = second_tab(page)
    rotate(page)
    secret = page.locator(".secret").inner_text()

    page.reload()
    rotate(stale)

    expect(page.locator(".secret")).to_have_count(0)
    says(stale, "a new secret was made already by you")
    hook.refresh_from_db()
    assert hook.content["secret"] == secret


def test_a_stale_tab_does_not_put_an_old_address_back(page, show, hook):
    show("webhook", hook.id)
    stale, moved = second_tab(page), f"{hook.url}2"
    page.get_by_label("Address").fill(moved)
    press(page, "Save")
    says(page, "was changed")

    stale.get_by_label("A memory was corrected").uncheck()
    press(stale, "Save")

    says(stale, "was changed")
    hook.refresh_from_db()
    assert (hook.url, "memory.corrected" in hook.events) == (moved, False)


def test_a_new_webhooks_secret_does_not_show_on_reload(page, show, receiver):  # noqa: F811
    show("webhooks")
    page.get_by_label("Address").fill(receiver.url)
    press(page, "Add the webhook")
    expect(page.locator(".secret")).to_be_in_viewport()

    page.reload()

    expect(page.locator("main .items li")).to_have_count(1)
    expect(page.locator(".secret")).to_have_count(0)


def test_a_paused_webhook_promises_no_delivery(page, show, hook):
    show("webhook", hook.id)
    press(page, "Pause")
    says(page, "is paused")

    press(page, "Send a test")
    says(page, "Nothing is sent while the webhook is paused. The test is waiting.")
    press(page, "Retry undelivered")

    says(page, "Nothing is sent while the webhook is paused. Deliveries waiting: 1.")


def test_removing_access_first_says_what_goes(reviewer, page, show):
    show("staff")

    page.get_by_text("Remove access").click()

    expect(page.get_by_text("loses access")).to_be_visible()
    assert reviewer.open("overview").status == 200
    press(page, f"Remove {reviewer.user.username}")
    says(page, "was removed")
    assert reviewer.open("overview").status == 404


def test_an_invitation_has_a_label(page, show):
    show("staff")
    page.get_by_label("Who it is for").fill("<b>Priya</b>")
    press(page, "Make a link")
    says(page, "Send this link to <b>Priya</b>")

    page.reload()

    expect(row(page, "Invited")).to_contain_text("<b>Priya</b>")


def test_cancelling_a_used_invitation_says_who_used_it(page, show, live_url):
    show("staff")
    press(page, "Make a link")
    name = uuid.uuid4().hex
    join(page.locator(".secret").inner_text().removeprefix(live_url), name)

    press(page, "Cancel the link")

    says(page, f"Nothing was cancelled. {name} joined with the link")


def test_an_admin_resets_a_colleagues_password(admin, reviewer, page, new_page, show):
    show("staff")
    row(page, reviewer.user.username).get_by_text("Reset the password").click()
    press(page, "Make a password link")
    theirs = new_page()
    theirs.goto(page.locator(".secret").inner_text())
    assert_accessible(page)

    for field in ("new_password1", "new_password2"):
        theirs.fill(f"[name={field}]", ANOTHER)
    press(theirs, "Set the password")

    says(theirs, "Reviewer")
    assert sign_in(reviewer.user.username, PASSWORD).all("[role=alert]")
    assert admin.open("audit", action="reset_password").all("td:last-child") == [reviewer.user.username]


def test_an_owner_adds_a_namespace(agent, admin, page, show):
    User.objects.filter(id=admin.user.id).update(is_superuser=True)
    show("overview")
    page.locator(".switcher summary").click()
    go(page, "Add a namespace")

    for name, told in {"my shop": "no spaces", agent.namespace: "of that name already"}.items():
        page.get_by_label("Name").fill(name)
        press(page, "Add the namespace")
        error_of(page, "Name").to_contain_text(told)
    assert_accessible(page)
    page.get_by_label("Name").fill(name := f"shop-{uuid.uuid4().hex}")
    press(page, "Add the namespace")

    says(page, f"Nothing has been saved in {name} yet")


def test_revoking_what_a_colleague_revoked_says_so(agent, page, show):
    show("keys")
    colleague = Staff.of(agent.namespace, "admin")
    colleague.open("keys").press("Stop this key")

    page.locator("summary", has_text="Revoke").click()
    press(page, "Stop this key")

    says(page, f"was revoked already by {colleague.user.username}")


def test_a_job_leads_to_its_account_or_its_report(agent, neighbour, page, show, monkeypatch):
    monkeypatch.setattr(requests, "SMALL", 0)
    dead_job(agent)
    neighbour.save("Sails")
    erasure = neighbour.post("/erasures", "erase", sealed=True).json()
    show("jobs")

    page.locator("tbody").get_by_role("link", name="Account").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("ada")
    page.go_back()
    go(page, "Queued")
    go(page, "Report")

    says(page, erasure["id"])
