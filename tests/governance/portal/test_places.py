"""Back, reload, paging and a change of language keep the person's place, their ticks and what they typed."""

import json

import pytest
from playwright.sync_api import expect

from tests.governance.portal.browsing import enter, go, press, row, says, search, texts, ticked
from tests.governance.portal.people import fade
from tests.support.browser import assert_accessible

ARABIC = "العربيّة"
BEES = [f"Keeps bees in hive {n}" for n in range(4)]

pytestmark = pytest.mark.long


def islands(agent, count):
    return agent.save_all([f"Visited island number {n}" for n in range(count)])


def test_back_from_a_forget_shows_the_same_search_with_the_same_ticks(agent, page):
    agent.save_all(BEES)
    islands(agent, 6)
    search(enter(page, agent), "hive")
    for text in BEES:
        page.get_by_label(text).check()
    go(page, "Forget the ticked ones")

    page.go_back()

    assert sorted(ticked(page)) == BEES
    expect(page.get_by_role("searchbox")).to_have_value("hive")
    assert "hive" not in json.dumps([page.url, page.context.storage_state(), page.evaluate("({...sessionStorage})")])


def test_a_tick_stays_on_its_memory_when_the_list_has_changed(agent, page):
    agent.save_all(BEES)
    enter(page, agent).get_by_label(BEES[2]).check()
    go(page, "Settings")
    islands(agent, 2)

    page.go_back()
    assert ticked(page) == [BEES[2]]
    page.reload()
    assert ticked(page) == [BEES[2]]


@pytest.mark.parametrize("has_script", [True, False])
def test_ticks_last_from_page_to_page(agent, new_page, has_script):
    agent.save("Keeps bees")
    islands(agent, 44)
    page = enter(new_page(java_script_enabled=has_script), agent)
    page.get_by_label("number 43").check()

    go(page, "See older ones")
    says(page, "Not on this page: 1")
    says(page, "21 to 40 of 45")
    go(page, "Next page")
    page.get_by_label("Keeps bees").check()
    go(page, "Previous page")
    go(page, "Previous page")
    assert ticked(page) == ["Visited island number 43"]
    go(page, "Forget the ticked ones")
    go(page, "Forget for good")
    go(page, "Back to the list")

    assert len(agent.list(limit=100)) == 43
    assert {"Keeps bees", "Visited island number 43"}.isdisjoint(agent.list(limit=100))
    expect(page.get_by_text("Not on this page")).to_be_hidden()


def test_too_many_ticks_are_named_and_can_be_cleared(agent, page, monkeypatch):
    monkeypatch.setattr("governance.portal.views.lists.MOST", 2)
    agent.save_all(BEES)
    enter(page, agent)
    for text in BEES[:3]:
        page.get_by_label(text).check()

    expect(page.get_by_text("At most 2 can be forgotten")).to_be_visible()
    assert_accessible(page)
    press(page, "Untick all")
    page.reload()
    assert ticked(page) == []


def test_back_to_a_search_needs_no_script(agent, new_page):
    agent.save_all([*BEES, "Drives a tractor"])
    page = enter(new_page(java_script_enabled=False), agent)
    search(page, "hive")
    go(page, "Forget", row(page, BEES[0]))

    page.go_back()

    assert sorted(texts(page)) == BEES


def test_a_change_of_language_keeps_the_search_and_what_was_typed(agent, page):
    agent.save_all([*BEES, "Drives a tractor"])
    search(enter(page, agent), "hive")
    page.get_by_label(BEES[1]).check()

    press(page, ARABIC)

    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    assert (sorted(texts(page)), ticked(page)) == (BEES, [BEES[1]])
    page.goto("/me/add")
    page.locator("textarea").fill("Answer briefly")
    page.locator("[value=response_constraint]").check()
    press(page, "English")
    go(page, "Save")
    assert agent.list(kind="response_constraint") == ["Answer briefly"]


def test_a_list_to_forget_a_subject_survives_back_reload_and_a_change_of_language(agent, page):
    agent.save_all(["Sam has the car", "Sam taught me chess"])
    go(enter(page, agent), "Forget everything about…")
    page.get_by_role("textbox").fill("Sam")
    go(page, "Show what would go")
    page.get_by_label("Sam taught me chess").uncheck()

    go(page, "Settings")
    page.go_back()
    assert ticked(page) == ["Sam has the car"]
    page.reload()
    assert ticked(page) == ["Sam has the car"]
    press(page, ARABIC)
    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    assert ticked(page) == ["Sam has the car"]
    press(page, "English")
    go(page, "Forget the ticked ones")
    assert agent.list() == ["Sam taught me chess"]


def test_a_change_leads_back_to_its_row_and_is_told_once(agent, page):
    agent.save("Keeps bees", trust="automatic")
    islands(agent, 39)
    go(enter(page, agent), "See older ones")

    go(page, "Confirm", row(page, "Keeps bees"))
    expect(row(page, "Keeps bees").get_by_role("status")).to_be_in_viewport()
    go(page, "Change", row(page, "Keeps bees"))
    page.get_by_label("What should").fill("Keeps hens")
    go(page, "Save")
    expect(row(page, "Keeps hens")).to_contain_text("Your change is saved.")

    page.reload()
    expect(row(page, "Keeps hens")).not_to_contain_text("saved")


def test_a_search_has_a_total_and_a_next_page(agent, page):
    islands(agent, 25)
    agent.save("Drives a tractor")
    search(enter(page, agent), "island")
    says(page, "25 things found")
    first = texts(page)

    go(page, "Next page")
    page.reload()

    assert sorted([*first, *texts(page)]) == sorted(f"Visited island number {n}" for n in range(25))
    assert_accessible(page)


def test_a_search_matches_the_start_of_a_word(agent, page):
    said = ["On the way to the shops last week she met Mrs Featherstonehaugh", "The old tap in the cellar is running"]
    agent.save_all(said)
    fade(agent, agent.save("Went on a long walking holiday last spring with a guide called Ottoline"))
    enter(page, agent)

    for start, end in (("feath", "haugh"), ("runni", "running"), ("ottol", "Ottoline")):
        search(page, start)
        assert [text.endswith(end) for text in texts(page)] == [True], start


def test_nonsense_matches_nothing_and_meaning_still_does(agent, page):
    agent.save_all(["Uses zsh", "Wants British spelling", "أحب القهوة", "Keeps bees", "Fed the cat"])
    enter(page, agent)

    for nonsense in ("zzzz", "blorf wibble", "ضصثق", "???", "coffee"):
        search(page, nonsense)
        assert texts(page) == [], nonsense
    search(page, "honey")
    expect(row(page, "Keeps bees")).to_contain_text("May be related")
