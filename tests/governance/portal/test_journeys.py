"""What a person does on their page, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from memory.jobs.running import drain
from tests.governance.erasing import command
from tests.governance.portal.browsing import enter, press, row, says
from tests.governance.portal.people import consolidate, fade, link, propose
from tests.memory.helpers import part
from tests.support.agents import ok
from tests.support.browser import PHONE, assert_accessible
from tests.support.runs import open_run, set_policy


@pytest.fixture(autouse=True)
def application(agent):
    set_policy(agent, application_name="Storybook Travel", application_url="https://example.com/chat")


def trusts(agent):
    return {memory.text: memory.trust for memory in ok(agent.get("/memories")).results}


def test_answering_the_assistants_questions(agent, page):
    home = agent.save("Lives in Leeds", kind="fact")
    agent.save("Sleeps until noon on weekdays")
    propose(agent, "Lives in York", "I moved house to York.", replaces=part(home))
    propose(agent, "Enjoys jousting")
    propose(agent, "Plays the flute")
    consolidate(agent.save("Sleeps until midday on weekdays", trust="automatic"))
    page.goto(link(agent))
    assert_accessible(page)
    press(page, "Continue")
    expect(row(page, "Lives in York")).to_contain_text(re.compile("In place of.*Leeds.*You said.*moved house", re.S))
    assert_accessible(page)

    press(page, "See all the questions (4)")
    press(row(page, "Do these two mean the same?"), "Yes, they are the same")
    says(page, "kept as one")
    assert_accessible(page)
    press(row(page, "Lives in York"), "Yes, remember this")
    says(page, "marked as confirmed")
    press(row(page, "jousting"), "No")
    says(page, "will not be made again")
    press(page, "Not quite")
    assert_accessible(page)
    page.get_by_role("textbox").fill("Plays the piccolo")
    press(page, "Save")
    says(page, "No more questions")
    press(page, "Memory")

    expect(row(page, "piccolo")).to_contain_text("You confirmed this")
    assert trusts(agent) == {
        "Lives in York": "confirmed",
        "Sleeps until noon on weekdays": "explicit",
        "Plays the piccolo": "confirmed",
    }
    assert ok(agent.get("/candidates")).results == []


def test_adding_changing_confirming_and_reviving_on_a_phone(agent, new_page):
    agent.save("Takes milk in tea", trust="automatic")
    run = open_run(agent)
    ok(run.dispatch(run.context().id))
    fade(agent, agent.save("Collects teaspoons"))
    page = enter(new_page(viewport=PHONE), agent)
    expect(row(page, "milk")).to_contain_text(re.compile("saved this as a guess.*Last used", re.S))
    assert_accessible(page)

    press(row(page, "milk"), "Confirm")
    says(page, "marked as confirmed")
    press(page.get_by_role("region", name="No longer used"), "Use again")
    says(page, "can use it again")
    press(page, "Add something")
    press(page, "Save")
    says(page, "Write what the assistant should remember.")
    assert_accessible(page)
    page.get_by_label("What should the assistant remember?").fill("Answer briefly")
    page.get_by_label("How I want the assistant to answer").check()
    page.get_by_role("button", name="Save").dblclick()
    expect(row(page, "briefly")).to_contain_text("You added this")
    assert trusts(agent) == {
        "Takes milk in tea": "confirmed",
        "Collects teaspoons": "explicit",
        "Answer briefly": "explicit",
    }

    press(row(page, "teaspoons"), "Change")
    assert_accessible(page)
    page.get_by_label("End date").fill("2020-03-01")
    press(page, "Save")
    expect(page.get_by_role("region", name="No longer used")).to_contain_text("Ended 1 March 2020")
    assert agent.list(kind="response_constraint") == ["Answer briefly"]
    assert "Collects teaspoons" not in agent.list()


def test_a_stale_tab_keeps_what_was_typed_and_shows_what_changed(agent, page):
    saved = agent.save("Keeps bees")
    press(enter(page, agent), "Change")
    page.get_by_label("What should").fill("Keeps hens")
    agent.replace(saved, "Keeps wasps")

    press(page, "Save")

    says(page, "This changed after you opened the page")
    says(page, "Keeps wasps")
    press(page, "Save")
    says(page, "Your change is saved.")
    assert agent.history(saved.memory) == ["Keeps bees", "Keeps wasps", "Keeps hens"]


def test_searching_and_forgetting_with_dependents_and_look_alikes(agent, page):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    bees, *_ = agent.save_all(["Keeps bees", "Keeps honey bees", "Drives a tractor"])
    agent.save("Owns a smoker and a veil", depends_on=[part(bees)])
    enter(page, agent).get_by_role("searchbox").fill("bees")
    press(page, "Search")
    says(page, "2 things found")
    expect(row(page, "tractor")).to_have_count(0)
    assert_accessible(page)

    press(row(page, "Keeps bees"), "Forget")
    expect(page.get_by_role("region", name="What goes with it")).to_contain_text("smoker")
    page.get_by_label("Keeps honey bees").check()
    assert_accessible(page)
    press(page, "Forget for good")

    says(page, "What this does not reach")
    assert_accessible(page)
    assert agent.list() == ["Drives a tractor"]
    assert "bees" not in json.dumps([addresses, page.context.storage_state(), page.evaluate("({...sessionStorage})")])


def test_paging_searching_and_forgetting_several_without_javascript(agent, new_page):
    agent.save_all(["Keeps bees", "Drives a tractor", "Plays chess"])
    agent.save_all([f"Visited island number {n}" for n in range(20)])
    page = enter(new_page(java_script_enabled=False), agent)
    expect(page.get_by_role("checkbox")).to_have_count(20)

    press(page, "See older ones")
    page.get_by_label("Keeps bees").check()
    page.get_by_label("Plays chess").check()
    press(page, "Forget the ticked ones")
    press(page, "Forget for good")
    press(page, "Back to the list")
    page.get_by_role("searchbox").fill("tractor, chess or bees")
    press(page, "Search")

    expect(page.locator("label.said")).to_have_text(["Drives a tractor"])
    assert len(agent.list(limit=100)) == 21
    press(page, "Sign out")
    says(page, "You are signed out")


def test_pausing_downloading_and_erasing(agent, page, tmp_path):
    agent.save("Keeps bees")
    press(enter(page, agent), "Settings")
    press(page, "Pause memory")
    says(page, "Memory is paused.")
    press(page, "Switch learning off")
    says(page, "Learning is off.")
    assert_accessible(page)
    assert open_run(agent).opened.memory == "denied"
    assert not ok(agent.get("/account")).learning
    with page.expect_download() as export:
        press(page, "Download the data (JSON)")
    assert json.loads(export.value.path().read_text())["account"] == "ada"
    assert "Keeps bees" in export.value.path().read_text()

    press(page, "Erase everything")
    press(page, "Erase everything")
    says(page, "Tick the box")
    assert_accessible(page)
    assert agent.list() == ["Keeps bees"]
    page.get_by_label("I understand").check()
    press(page, "Erase everything")

    says(page, "Everything is erased")
    assert_accessible(page)
    with page.expect_download() as report:
        press(page, "Download the signed report (JSON)")
    assert "verified" in command("verify_report", report.value.path())
    assert agent.list() == []
    expect(page.get_by_role("link", name="Back to Storybook")).to_have_attribute("href", "https://example.com/chat")


def test_the_report_of_a_big_account_arrives_by_itself(agent, page, monkeypatch):
    monkeypatch.setattr("governance.erasure.requests.SMALL", 0)
    agent.save("Keeps bees")
    press(enter(page, agent), "Settings")
    press(page, "Erase everything")
    page.get_by_label("I understand").check()
    press(page, "Erase everything")
    says(page, "Erasing has started")
    assert_accessible(page)

    drain(pointer__erasure=ok(agent.get("/erasures")).results[0].id)

    says(page, "Everything is erased")


def test_markup_and_right_to_left_text_stay_text_in_both_directions(agent, new_page):
    markup = '<img src=x onerror="alert(1)"></label></textarea><b>bold</b> {{ 7|add:1 }}'
    texts = [markup, "\u202eשלום עולם", "w" * 300]
    set_policy(agent, application_name="<b>Shop</b>")
    agent.save_all(texts)
    propose(agent, f"also {markup}")
    page = enter(new_page(viewport=PHONE), agent)

    for language, direction in (("English", "ltr"), ("العربيّة", "rtl")):
        press(page, language)
        expect(page.locator("html")).to_have_attribute("dir", direction)
        assert page.locator("label.said").all_text_contents() == texts[::-1]
        assert page.locator("img, b").count() == 0
        assert_accessible(page)
    says(page, "هل هذا صحيح؟")
    press(row(page, "bold").last, "تعديل")
    expect(page.locator("textarea")).to_have_value(markup)
    page.goto("/me/erase")
    says(page, "3 أمور")


def test_the_pages_for_those_who_cannot_get_in_are_accessible(page):
    for path, text in (("open/old", "no longer works"), ("", "signed out"), ("nowhere", "no such page")):
        page.goto(f"/me/{path}")
        says(page, text)
        assert_accessible(page)
