"""A person at their page, in Chromium."""

from playwright.sync_api import expect

from tests.governance.portal.people import link

expect.set_options(timeout=20_000)


def enter(page, agent, button="Continue"):
    page.goto(link(agent))
    press(page, button)
    page.wait_for_url("**/me/")
    return page


def press(place, name):
    """The button or link of exactly this name."""
    place.get_by_role("button", name=name, exact=True).or_(place.get_by_role("link", name=name, exact=True)).click()


def go(page, name, within=None):
    """Press it, and wait for the page that it leads to."""
    with page.expect_navigation():
        press(within or page, name)


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    go(page, "Search")


def row(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


def says(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def texts(page):
    return page.locator("label.said").all_text_contents()


def ticked(page):
    return page.locator("li:has(:checked) label.said").all_text_contents()
