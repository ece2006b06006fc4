"""Long lists, searches and the audit log in real Chromium, with Back, reload and a second tab."""

import csv
import json

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from governance.access.staff import change_role
from governance.console import timeline
from memory.models import Namespace
from tests.governance.console.browsing import go, press, says, second_tab
from tests.governance.console.helpers import Staff, ref, set_policy
from tests.governance.erasing import erase
from tests.memory.upkeep.helpers import fade
from tests.support.browser import assert_accessible

pytestmark = pytest.mark.long


def listed(page):
    return expect(page.locator("tbody a.said"))


def search(page, words):
    page.get_by_label("Search").fill(words)
    with page.expect_navigation():
        press(page, "Search")


def hives(numbers):
    return [f"Hive number {n}" for n in numbers]


def test_older_memories_are_reached_and_kept_by_reload(agent, reviewer, page):
    agent.save_all(hives(range(60)))
    reviewer.in_browser(page).goto(reviewer.url("account", ref(agent)))

    page.get_by_text("Older memories").click()

    listed(page).to_have_text(hives(range(34, 9, -1)))
    go(page, "Older memories")
    page.reload()
    listed(page).to_have_text(hives(range(9, -1, -1)))
    says(page, "51–60 of 60")


def test_a_search_has_a_total_and_further_pages(agent, neighbour, reviewer, page):
    agent.save_all([*hives(range(30)), "Plays the cello"])
    neighbour.save("Has a hive too")
    reviewer.in_browser(page).goto(reviewer.url("account", ref(agent)))

    search(page, "hives")

    says(page, "30 memories with these words")
    go(page, "More matches")
    listed(page).to_have_text(hives(range(4, -1, -1)))


def test_a_search_obeys_the_status_and_finds_what_is_out_of_use(agent, reviewer, page):
    agent.supersede(agent.save("Lives in Berlin", valid_from="2019-01-01"), "Lives in Lisbon", valid_from="2022-01-01")
    fade(agent, agent.save("Lives for chess"))
    reviewer.in_browser(page).goto(reviewer.url("account", ref(agent)))

    search(page, "lives")
    listed(page).to_have_text(["Lives for chess", "Lives in Lisbon", "Lives in Berlin"])

    for status, text in {"expired": "Lives in Berlin", "faded": "Lives for chess", "active": "Lives in Lisbon"}.items():
        page.get_by_label("Status").select_option(status)
        listed(page).to_have_text([text])


def test_a_search_matches_the_start_of_a_word_and_no_nonsense(agent, reviewer, page):
    agent.save_all(["Goes running with Zoë", "Keeps bees", "住在东京附近"])
    reviewer.in_browser(page).goto(reviewer.url("account", ref(agent)))

    search(page, "xqzv blorp")
    expect(page.locator("a.said")).to_have_count(0)
    says(page, "No memory has these words")

    for words, found in {"runni zoe": "Goes running with Zoë", "kee": "Keeps bees", "东京": "住在东京附近"}.items():
        search(page, words)
        listed(page).to_have_text([found])
    search(page, "insects")
    expect(page.locator("#related a.said")).to_have_text(["Keeps bees"])
    assert_accessible(page)


def test_a_search_follows_corrections_and_forgets(agent, reviewer, page):
    bees, hens, _ = agent.save_all(["Keeps bees", "Keeps hens", "Keeps goats"])
    reviewer.in_browser(page).goto(reviewer.url("account", ref(agent)))
    search(page, "keeps")
    says(page, "3 memories with these words")

    agent.replace(bees, "Sells honey")
    agent.forget(hens.memory)
    page.reload()

    says(page, "1 memory with these words")
    listed(page).to_have_text(["Keeps goats"])


def test_back_reload_and_a_second_tab_keep_the_search_and_nothing_holds_its_words(agent, reviewer, page):
    agent.save("Carves zebrawood", kind="fact", labels=["workshop"])
    agent.save_all(["Likes zebrawood", "Keeps bees"], kind="preference", labels=["workshop"])
    reviewer.in_browser(page).goto(reviewer.url("account", ref(agent)))
    page.get_by_label("Search").fill("zebrawood")
    page.get_by_label("Label").fill("workshop")
    page.get_by_label("Kind").select_option("preference")
    listed(page).to_have_text(["Likes zebrawood"])

    go(page, "Likes zebrawood")
    page.go_back()
    other = second_tab(page)
    search(other, "bees")
    listed(other).to_have_text(["Keeps bees"])
    page.reload()

    listed(page).to_have_text(["Likes zebrawood"])
    expect(page.get_by_label("Search")).to_have_value("zebrawood")
    expect(page.get_by_label("Kind")).to_have_value("preference")
    held = json.dumps([page.url, [each.get_decoded() for each in Session.objects.all()]])
    assert "zebrawood" not in held
    assert "workshop" not in held


def test_a_search_opens_in_no_other_session_and_not_after_an_erasure(agent, reviewer, admin, page, new_page):
    agent.save("Keeps bees")
    reviewer.in_browser(page).goto(reviewer.url("account", ref(agent)))
    search(page, "bees")
    says(page, "with these words")

    other = admin.in_browser(new_page())
    other.goto(page.url)
    erase(agent, sealed=False)
    agent.save("Plays the cello")
    page.reload()

    for each in (other, page):
        says(each, "That search is no longer kept")
        expect(each.get_by_label("Search")).to_have_value("")


def test_back_keeps_the_playgrounds_query(agent, reviewer, page):
    agent.save("Keeps bees")
    reviewer.in_browser(page).goto(reviewer.url("account-playground", ref(agent)))
    page.get_by_label("Query").fill("bees")
    press(page, "Recall")

    go(page, "Keeps bees")
    page.go_back()

    expect(page.locator("#results a.said")).to_have_text(["Keeps bees"])
    expect(page.get_by_label("Query")).to_have_value("bees")


def test_the_timeline_has_one_order_and_one_scale_and_keeps_its_day(agent, reviewer, page, monkeypatch):
    monkeypatch.setattr(timeline, "SHOWN", 2)
    for year in (2021, 2001, 2011, 1991):
        agent.save(f"Trip of {year}", valid_from=f"{year}-01-01", valid_until=f"{year}-12-31")
    reviewer.in_browser(page).goto(reviewer.url("timeline", ref(agent)))
    listed(page).to_have_text(["Trip of 1991", "Trip of 2001"])
    page.get_by_label("As of").fill("2011-06-01")
    says(page, "Status then")
    axis = page.locator(".axis").text_content()

    page.reload()
    go(page, "Later")
    go(page, "Trip of 2011")
    page.go_back()

    listed(page).to_have_text(["Trip of 2011", "Trip of 2021"])
    expect(page.locator("td.status")).to_have_text(["Active", "Scheduled"])
    expect(page.locator(".axis")).to_have_text(axis)
    expect(page.get_by_label("As of")).to_have_value("2011-06-01")


def actions(page):
    return expect(page.locator("tbody td:nth-child(2)"))


def test_the_audit_log_offers_its_actors_and_actions(agent, admin, reviewer, page):
    agent.with_key(name="shop").forget(agent.save("Keeps bees").memory)
    reviewer.open("account", ref(agent))
    admin.open("accounts")
    admin.in_browser(page).goto(admin.url("audit"))

    page.get_by_label("Actor").select_option(label=reviewer.user.username)
    press(page, "Filter")
    actions(page).to_have_text(["View memories"])
    page.get_by_label("Actor").select_option(label="Any key")
    page.get_by_label("Action").select_option(label="Forget")
    press(page, "Filter")

    actions(page).to_have_text(["Forget"])
    expect(page.locator("tbody")).to_contain_text("shop (kw_")


def test_the_audit_log_takes_the_short_references_that_it_shows(agent, neighbour, admin, page):
    bees, _ = agent.save_all(["Keeps bees", "Plays the cello"])
    neighbour.forget(neighbour.save("Sails").memory)
    admin.in_browser(page).goto(admin.url("audit"))

    page.get_by_label("Account reference").fill(str(ref(agent))[-8:])
    press(page, "Filter")
    actions(page).to_have_text(["Save", "Save"])
    page.get_by_label("Subject reference").fill(bees.memory[-8:].upper())
    press(page, "Filter")

    actions(page).to_have_text(["Save"])


def test_the_audit_log_and_its_csv_name_the_member_the_key_and_the_field(agent, admin, page):
    member = Staff.of(agent.namespace, "viewer").user
    change_role(member, Namespace.objects.get(name=agent.namespace), "reviewer", "test")
    key = f"=shop ({agent.with_key(name='=shop').key[:11]}…)"
    set_policy(agent, fade_days=9, memory=True)
    admin.in_browser(page).goto(admin.url("audit"))

    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()

    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    field = "Days unused before a memory fades"
    assert (rows[3]["subject"], rows[1]["outcome"]) == (member.username, "fade_days")
    assert [row["subject_name"] for row in rows[1:4]] == [field, f"'{key}", member.username]
    expect(page.locator("tbody tr:nth-child(-n+3) td:last-child")).to_have_text([field, key, member.username])
