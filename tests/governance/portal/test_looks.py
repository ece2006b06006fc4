"""On a phone, in Arabic and on paper."""

import pytest
from playwright.sync_api import expect

from tests.governance.portal.browsing import enter, press
from tests.governance.portal.people import preview, propose
from tests.support.browser import PHONE, assert_accessible

pytestmark = pytest.mark.long


def test_a_mistake_on_a_long_form_is_on_the_screen(agent, new_page):
    page = enter(new_page(viewport=PHONE), agent)
    page.goto("/me/erase")

    press(page, "Erase everything")

    expect(page.get_by_text("Tick the box").first).to_be_in_viewport()
    assert_accessible(page)
    page.get_by_role("link", name="Tick the box").click()
    expect(page.get_by_label("I understand")).to_be_in_viewport()


def test_many_line_breaks_do_not_fill_a_screen(agent, new_page):
    tall = "\n\n".join("abcdefghij" * 8)
    saved = agent.replace(agent.save(f"first {tall}"), f"second {tall}")
    propose(agent, f"third {tall}")
    page = enter(new_page(viewport=PHONE), agent)

    for path in ("/me/", preview(saved.memory), f"/me/items/{saved.memory}", "/me/recent", "/me/messages"):
        page.goto(path)
        heights = [each.bounding_box()["height"] for each in page.locator(".said").all()]
        assert 0 < max(heights) < PHONE["height"] / 3, path


def test_short_arabic_words_are_big_enough_to_tap(agent, new_page):
    agent.replace(agent.save("Keeps bees"), "Keeps wasps", trust="automatic")
    page = enter(new_page(viewport=PHONE, locale="ar"), agent, "متابعة")

    for path in ("/me/", "/me/recent"):
        page.goto(path)
        boxes = [each.bounding_box() for each in page.locator(":is(.verbs, nav, footer) :is(a, button)").all()]
        assert min(min(box["width"], box["height"]) for box in boxes) >= 44, path
        assert_accessible(page)


def test_a_printed_list_has_no_controls(agent, page):
    agent.save("Keeps bees")
    enter(page, agent)

    page.emulate_media(media="print")

    expect(page.get_by_text("Keeps bees")).to_be_visible()
    expect(page.locator(":is(a, button, input):visible")).to_have_count(0)
