"""The console on a phone, with large text and on paper."""

import re

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.governance.console.browsing import press
from tests.governance.console.helpers import propose, ref
from tests.governance.erasing import erase
from tests.support.agents import ok
from tests.support.browser import PHONE, assert_accessible
from tests.support.runs import open_run

pytestmark = pytest.mark.long

OVERFLOWING = """() => [...document.querySelectorAll('main :is(.card, .scroll)')]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className)"""


@pytest.fixture
def phone(admin, new_page):
    return admin.in_browser(new_page(viewport=PHONE))


def test_an_error_at_the_end_of_a_long_form_is_brought_into_view(agent, admin, phone):
    agent.save("Keeps bees")
    phone.goto(admin.url("erase", ref(agent)))
    phone.get_by_label("Seal it").check()
    phone.get_by_label("Type the account's name").fill("ada")
    phone.get_by_label("Your password").fill("not the password")

    press(phone, "Erase everything")

    expect(phone.get_by_text("This is not your password")).to_be_in_viewport()
    expect(phone.get_by_label("Your password")).to_be_focused()


@pytest.mark.parametrize("name", ["account", "accounts", "keys", "staff", "audit", "review"])
def test_long_names_and_tables_fit_a_phone(agent, admin, reviewer, phone, name):
    agent = agent.on("a" * 200)
    agent.save("b" * 300, labels=["c" * 100])
    propose(agent, "Keeps bees")
    agent.with_key(name="d" * 100)
    User.objects.filter(id=reviewer.user.id).update(username=reviewer.user.username + "e" * 130)

    phone.goto(admin.url(name, *[ref(agent)] * (name == "account")))

    assert phone.evaluate(OVERFLOWING) == []
    assert_accessible(phone)


@pytest.mark.parametrize("name", ["account", "memory", "review"])
def test_many_line_breaks_do_not_fill_the_screen(agent, admin, phone, name):
    text = "Keeps bees" + "\n" * 200 + "and wasps"
    saved = agent.save(text)
    propose(agent, text.replace("bees", "hens"))
    arguments = {"account": [ref(agent)], "memory": [ref(agent), saved.memory], "review": []}

    phone.goto(admin.url(name, *arguments[name]))

    heights = phone.locator(".said").evaluate_all("all => all.map((each) => each.offsetHeight)")
    assert 0 < max(heights) < PHONE["height"] / 4


@pytest.mark.parametrize("width", [1280, 360])
def test_the_audit_logs_dates_keep_apart_with_large_text(agent, admin, new_page, width):
    agent.save("Keeps bees")
    page = admin.in_browser(new_page(viewport={"width": width, "height": 800}))
    page.goto(admin.url("audit"))

    # As a browser's smallest font size does: the text grows, and the page's measures stay.
    page.evaluate("['--small', '--normal'].map((size) => document.documentElement.style.setProperty(size, '26px'))")

    spilling = """all => all.filter((each) => each.getBoundingClientRect().right
        > each.closest('.field, td').getBoundingClientRect().right + 1).length"""
    assert page.locator("[type=date], time").evaluate_all(spilling) == 0
    assert page.get_by_label("First day").bounding_box()["width"] > 10 * 26


@pytest.mark.parametrize("paper", ["Letter", "A4"])
def test_a_report_prints_on_one_sheet(agent, admin, page, paper):
    agent.save("Keeps bees")
    propose(agent, "Plays the cello")
    run = open_run(agent, "Where are my bees?")
    ok(run.dispatch(run.context(query="bees").id))
    admin.in_browser(page).goto(admin.url("report", erase(agent).id))

    printed = page.pdf(format=paper, margin=dict.fromkeys(["top", "right", "bottom", "left"], "0.4in"))

    assert len(re.findall(rb"/Type /Page\b", printed)) == 1
