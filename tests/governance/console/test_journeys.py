"""The console in real Chromium."""

import json
import uuid

import pytest
from playwright.sync_api import expect

from governance.access.staff import invite
from governance.erasure import requests
from memory.jobs.running import drain
from memory.models import Namespace
from operations.demo.fictional_accounts import DRAGON
from operations.demo.seed import seed
from tests.governance.console.browsing import go, press, says
from tests.governance.console.helpers import PASSWORD, Staff, dead_job, propose, ref
from tests.governance.console.test_access import MARKUP, ROUTES, address
from tests.memory.upkeep.helpers import upkeep
from tests.support.agents import Agent, ok
from tests.support.browser import DESKTOP, PHONE, assert_accessible


def test_joining_finding_correcting_and_forgetting_need_no_javascript(agent, new_page):
    agent.save("keeps bees")
    propose(agent, "Plays the cello")
    page, name = new_page(java_script_enabled=False), uuid.uuid4().hex
    page.goto(invite(Namespace.objects.get(name=agent.namespace), "reviewer", "test"))
    for field, value in {"username": name, "password1": PASSWORD, "password2": PASSWORD}.items():
        page.fill(f"[name={field}]", value)
    press(page, "Create the account")
    press(page, "Sign out")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")

    go(page, "Review")
    page.get_by_label("Select candidate").check()
    press(page, "Approve selected")
    go(page, "Accounts")
    page.get_by_label("Exact account name").fill("ada")
    press(page, "Find")
    page.get_by_label("Search").fill("insects")
    press(page, "Search")
    go(page, "keeps bees")
    page.get_by_text("Correct", exact=True).click()
    page.get_by_role("textbox", name="Text").fill("keeps\nwasps")
    press(page, "Save the correction")
    says(page, "was corrected")
    assert agent.list() == ["keeps\nwasps", "Plays the cello"]
    press(page, "Retract")
    go(page, "Forget")
    press(page, "Forget 1 memory")

    says(page, "was forgotten")
    assert agent.list() == ["Plays the cello"]


def test_searching_dating_and_trying_a_query_leave_no_content_in_the_browser(agent, reviewer, page):
    agent.save(MARKUP, kind="fact", valid_from="2020-01-01")
    agent.save("likes jazz", kind="preference")
    reviewer.in_browser(page).goto(reviewer.url("account", ref(agent)))

    page.get_by_label("Kind").select_option("fact")
    expect(page.locator("a.said")).to_have_text([MARKUP])
    go(page, "Timeline")
    page.wait_for_load_state()
    page.get_by_label("As of").fill("2019-01-01")
    says(page, "Scheduled")
    page.locator("a.said").click()
    page.get_by_text("Change the window").click()
    page.wait_for_load_state()
    page.get_by_label("Last day").fill("2040-08-25")
    says(page, "no longer at 26 Aug 2040, 00:00 UTC")
    assert_accessible(page)
    press(page, "Save the window")
    says(page, "was corrected")
    page.goto(reviewer.url("account-playground", ref(agent)))
    page.get_by_label("Query").fill("zebrawood")
    press(page, "Recall")

    expect(page.locator("pre")).to_contain_text("zebrawood")
    assert_accessible(page)
    kept = page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state, location.href, document.title])")
    assert "zebrawood" not in kept + json.dumps(page.context.cookies())
    assert page.locator(".injected").count() == 0


def test_an_erasure_shows_its_progress_and_then_a_report_that_prints(agent, officer, page, monkeypatch):
    monkeypatch.setattr(requests, "SMALL", 0)
    agent.save("keeps bees")
    officer.in_browser(page).goto(officer.url("account", ref(agent)))
    go(page, "Erase")
    page.get_by_label("Seal it").check()
    page.get_by_label("Type the account's name").fill("ada")
    page.get_by_label("Your password").fill(PASSWORD)
    press(page, "Erase everything")
    says(page, "The account is fenced")
    assert_accessible(page)
    page.evaluate("() => { window.print = () => { window.printed = true } }")

    drain(pointer__erasure=page.url.rpartition("/")[2])

    press(page, "Print")
    assert page.evaluate("window.printed")
    with page.expect_download() as download:
        go(page, "Download signed JSON")
    assert json.loads(download.value.path().read_text())["status"] == "verified"
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_be_hidden()
    expect(page.get_by_text("Public key")).to_be_visible()


def test_an_admin_sees_to_jobs_keys_staff_policy_and_the_log(agent, admin, page):
    dead_job(agent)
    admin.in_browser(page).goto(admin.url("overview"))

    go(page, "Dead jobs")
    press(page, "Retry")
    says(page, "back in its queue")
    go(page, "Keys")
    page.get_by_label("What it is for").fill("shop")
    page.wait_for_load_state()
    page.get_by_role("button", name="Make the key").evaluate("button => { button.click(); button.click() }")
    expect(page.locator(".secret")).to_contain_text("kw_")
    go(page, "Staff")
    press(page, "Make a link")
    expect(page.locator(".secret")).to_contain_text("/console/join/")
    go(page, "Policy")
    page.get_by_label("Application name").fill("Shop")
    press(page, "Save the policy")
    says(page, "was saved")
    go(page, "Audit log")
    page.get_by_label("Actor").select_option("staff:")
    press(page, "Filter")

    done = ["Change policy", "Invite staff", "Create key", "Retry job"]
    expect(page.locator("tbody td:nth-child(2)")).to_have_text(done)


@pytest.mark.parametrize(
    "viewport", [pytest.param(DESKTOP, id="desktop", marks=pytest.mark.long), pytest.param(PHONE, id="phone")]
)
@pytest.mark.long
def test_every_page_is_accessible_in_both_themes(http, outsider, new_page, viewport):
    namespace = seed()
    dragon, admin = Agent.of_namespace(http, namespace.name).on(DRAGON), Staff.of(namespace.name, "admin")
    upkeep(dragon)
    memory = next(each.id for each in ok(dragon.get("/memories")).results if each.revision > 1)
    ids = {"report": namespace.erasures.get().id, "memory": memory, "forget": memory}
    urls = [address(name, dragon, ids) for name in ROUTES]
    pages = [url for url in urls if (got := admin.client.get(url)).status_code == 200 and "html" in got["Content-Type"]]
    assert len(pages) >= 17
    newcomer, link = Staff.of(outsider.namespace, "admin"), invite(namespace, "viewer", "test")
    visits = [
        (admin, [*pages, "/console/password", "/console/nothing"]),
        (newcomer, [newcomer.url("overview")]),
        (None, ["/console/sign-in", link]),
    ]

    for staff, addresses in visits:
        page = new_page(viewport=viewport)
        for url in addresses:
            (staff.in_browser(page) if staff else page).goto(url)
            assert_accessible(page)


def test_an_error_that_names_a_long_setting_stays_inside_its_card(agent, page):
    admin = Staff.of(agent.namespace, "admin")
    admin.in_browser(page).goto(admin.url("webhooks"))
    page.get_by_label("Address").fill("http://127.0.0.1/hook")
    press(page, "Add the webhook")

    says(page, "KEEPWELL_WEBHOOK_PRIVATE_NETWORKS")
    error, heading = (page.locator(f"form.card {part}").bounding_box() for part in (".error", "h2"))
    assert error["width"] <= heading["width"]
