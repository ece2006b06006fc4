"""What staff do in a real browser."""

from playwright.sync_api import expect

from tests.governance.console.helpers import PASSWORD

expect.set_options(timeout=20_000)


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def go(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def says(page, text):
    expect(page.locator("body")).to_contain_text(text)


def second_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    return other


def sign_in_again(page, staff):
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    opened.value.get_by_label("Username").fill(staff.user.username)
    opened.value.get_by_label("Password").fill(PASSWORD)
    with opened.value.expect_navigation():
        press(opened.value, "Sign in")
    opened.value.close()
