"""The person's copy and their erasure report, as pages to read and print."""

import re

from playwright.sync_api import expect

from governance.portal import readable_copy
from tests.governance.erasing import erase
from tests.governance.portal.browsing import enter, go, press, row, says
from tests.governance.portal.people import fade, propose
from tests.support.agents import ok
from tests.support.browser import PHONE, assert_accessible

MARKUP = "<img src=x><b>bold</b>"


def downloaded(page, name):
    """The file, in a tab that has nothing of the service's."""
    with page.expect_download() as download:
        press(page, name)
    tab = page.context.new_page()
    tab.set_content(download.value.path().read_text())
    return tab


def sheets(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter")))


def erase_everything(page):
    page.goto("/me/erase")
    page.get_by_label("I understand").check()
    go(page, "Erase everything")


def test_the_copy_is_one_page_with_all_that_is_kept_in_the_persons_language(agent, neighbour, new_page, monkeypatch):
    monkeypatch.setattr(readable_copy, "ROWS_AT_ONCE", 1)
    agent.save_all(["Has asthma", "Takes insulin for diabetes", MARKUP])
    agent.replace(agent.save("Keeps bees"), "Keeps wasps")
    agent.save("Asked about islands", kind="episode")
    fade(agent, agent.save("Collects teaspoons"))
    propose(agent, "Plays the flute", "I took up the flute.")
    agent.forget(agent.save("Once singed a village").memory)
    neighbour.save("Plays chess")
    page = enter(new_page(viewport=PHONE), agent)
    go(page, "Settings")

    copy = downloaded(page, "Download a page to read")

    assert set(copy.locator("article p.said").all_text_contents()) == {
        *("Has asthma", "Takes insulin for diabetes", MARKUP, "Keeps wasps", "Keeps bees", "Asked about islands"),
        *("Collects teaspoons", "Plays the flute", "I took up the flute."),
    }
    expect(row(copy, "Health")).to_have_text("Health (2)")
    says(copy, "This is the end of your copy.")
    assert_accessible(copy)
    press(page, "العربيّة")
    copy = downloaded(page, "نزّل صفحة للقراءة")
    expect(copy.locator("html")).to_have_attribute("dir", "rtl")
    expect(copy.get_by_role("heading", name="الصحة")).to_be_visible()


def test_a_copy_stops_and_says_so_when_the_account_is_erased_meanwhile(agent, person):
    agent.save("Keeps bees")

    with person.http.stream("POST", "/me/copy", data=person.form("/me/settings", "/me/download")) as copy:
        erase(agent)
        text = copy.read().decode()

    assert ("This copy is incomplete" in text, "Keeps bees" in text) == (True, False)


def test_the_erasure_report_has_counts_and_fits_one_sheet(agent, page):
    agent.replace(agent.save("Keeps bees"), "Keeps wasps")
    ok(agent.commit("confirm", candidate=propose(agent, "Plays the flute")))

    erase_everything(enter(page, agent))

    for report in (page, downloaded(page, "Download a page to read")):
        counts = report.get_by_role("region", name="What was erased").get_by_role("cell")
        expect(counts).to_have_text(["2", "3", "1", "1", "1", "0", re.compile("[1-9]"), "0"])
        assert sheets(report) == 1
        assert_accessible(report)


def test_the_report_of_an_account_that_was_never_used_says_that_there_was_nothing(agent, page):
    erase_everything(enter(page, agent))

    says(page, "There was nothing to erase")
    expect(row(page, "key")).to_have_count(0)
