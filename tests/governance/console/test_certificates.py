"""An account's certificates in the console."""

import re

from playwright.sync_api import expect

from tests.governance.console.helpers import ref
from tests.support.browser import assert_accessible


def test_a_certificate_is_found_from_its_account_and_prints_on_one_sheet(agent, officer, page):
    agent.forget(agent.save("keeps bees").memory)
    officer.in_browser(page)
    page.goto(officer.url("account", ref(agent)))
    page.get_by_role("link", name="Certificates").click()
    page.locator("tbody a").click()

    expect(page.get_by_role("main")).to_contain_text("their keys were destroyed and read back as gone")
    expect(page.get_by_role("main")).to_contain_text("1: revisions (1)")
    assert "bees" not in page.content()
    assert_accessible(page)
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1
