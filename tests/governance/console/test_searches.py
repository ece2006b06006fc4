"""Searching the namespace and setting age limits. All people here are fictional."""

import pytest
from playwright.sync_api import expect

from governance.models import Search
from memory.access.policy import policy_of
from memory.models import Namespace, StuckEntry
from tests.governance.console.browsing import press, says
from tests.governance.console.helpers import ref, set_policy, visit
from tests.governance.console.test_access import MARKUP
from tests.memory.jobs.helpers import run_now
from tests.memory.upkeep.conftest import no_rest  # noqa: F401
from tests.support.browser import assert_accessible


def work(agent):
    run_now(id__in=Search.objects.filter(namespace__name=agent.namespace).values("job_id"), state="queued")


def searched(staff, agent, words):
    running = staff.open("searches").press("Search", text=words)
    assert "accounts have been read" in running.text
    work(agent)
    return visit(staff.client, running.url)


def limits(agent):
    return policy_of(Namespace.objects.get(name=agent.namespace)).max_age_days


def test_results_lead_to_each_accounts_plan_with_the_words_in_no_address(agent, neighbour, officer):
    agent.save_all([f"Owes Zelda {n} hens" for n in range(7)])
    agent.save("Keeps bees")
    neighbour.save("Rows. Met Zelda's brother.")

    found = searched(officer, agent, "Zelda")

    assert ("Found in 2 of 2 accounts" in found.text, "2 more in this account" in found.text) == (True, True)
    assert "Met Zelda's brother." in found.all("main li .said")
    addresses = [tag.get(name, "") for tag in found.soup() for name in ("href", "action", "hx-get")]
    assert "Zelda" not in " ".join([found.url, *addresses, *found.all("title"), str(officer.client.cookies)])
    assert {each.account_ref for each in officer.events().filter(action="view_search")} >= {ref(agent), ref(neighbour)}
    found.press("Show what would go", found.all("main h2").index("ada")).press("Forget what is ticked")
    assert agent.list() == ["Keeps bees"]
    again = visit(officer.client, found.url)
    assert again.all("main h2") == ["bob"]
    assert "No searches in the last day" in again.press("Delete the search").text
    assert visit(officer.client, found.url).status == 404


def test_the_plan_offers_what_only_the_search_would_match(agent, officer):
    agent.save("Has a dentist", metadata={"email": "zelda_mueller@example.org"})
    agent.replace(agent.save("Parcel tag ZELDAMUELLER"), "Parcel tag lost")
    found = searched(officer, agent, "Zelda Müller")

    plan = found.press("Show what would go")

    offered = [each for each in plan.all("main li") if "the words that you gave" in each]
    assert sorted(each.split()[0] for each in offered) == ["Has", "Parcel"]
    assert [each.split()[0] for each in offered if "details" in each] == ["Has"]
    plan.press("Forget what is ticked", item=[each["value"] for each in plan.soup.select("li [name=item]")])
    assert "No account that was searched holds these words" in visit(officer.client, found.url).text


def test_words_and_results_stay_text_and_a_fenced_account_is_named_as_not_searched(agent, neighbour, officer):
    agent.on(MARKUP).save(MARKUP)
    neighbour.save(MARKUP)
    stuck = StuckEntry.objects.create(number=10**7, account_ref=ref(neighbour), kind="forget", cause="A test.")
    try:
        found = searched(officer, agent, MARKUP)
    finally:
        stuck.delete()

    assert found.all("#skipped") == ["1 account not searched"]
    assert "Goes only with an erasure" in found.text
    assert found.form("Show what would go")[1]["about"] == [MARKUP]
    for page in (found, officer.open("searches")):
        assert ("zebrawood" in page.text, page.soup.select(".injected")) == (True, [])
    assert officer.open("searches").press("Search", text="\u200e").status == 422


def test_the_policy_page_has_a_limit_for_each_kind(agent, admin):
    stale = admin.open("policy")
    assert stale.press("Save", max_age_days_episode="0").all(".field:has(.error) > legend")

    saved = stale.press("Save", max_age_days_episode="30", max_age_days_summary="90")

    assert limits(agent) == {"episode": 30, "summary": 90}
    assert "nothing to change" in saved.press("Save").text
    assert "episode: 30" in stale.press("Save", max_age_days_fact="5").text
    saved.press("Save", max_age_days_episode="", max_age_days_summary="")
    assert limits(agent) == {}


@pytest.mark.long
def test_an_officer_searches_and_forgets_in_a_browser(agent, neighbour, admin, page):
    agent.replace(agent.save("Works with Zelda Quill"), "Works alone")
    neighbour.save("Has a dentist", metadata={"email": "zelda.quill@example.org"})
    admin.in_browser(page).goto(admin.url("searches"))
    page.get_by_label("Name or identifier").fill("Zelda Quill")
    press(page, "Search every account")
    page.wait_for_url("**/searches/*")
    work(agent)
    says(page, "Found in 2 of 2 accounts")
    assert_accessible(page)

    page.locator("section", has_text="Works with").get_by_role("button").click()
    press(page, "Forget what is ticked")
    says(page, "Forgotten:")
    page.go_back()

    says(page, "Found in 1 of 2 accounts")
    set_policy(agent, max_age_days={"episode": 30})
    page.goto(admin.url("policy"))
    expect(page.get_by_role("spinbutton", name="Episode", exact=True)).to_have_value("30")
    assert_accessible(page)
    page.goto(admin.url("searches"))
    assert_accessible(page)
