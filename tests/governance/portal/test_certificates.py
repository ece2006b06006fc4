"""The person's proof that something was forgotten."""

import json

from governance.signing import is_signed_by
from tests.governance.portal.browsing import enter, go, press, says
from tests.governance.portal.people import Person
from tests.support.agents import ok
from tests.support.browser import PHONE, assert_accessible
from tests.support.runs import set_policy


def test_a_forget_leads_to_its_certificate_in_plain_words_and_as_a_signed_file(agent, new_page):
    saved = agent.save("Keeps bees")
    page = enter(new_page(viewport=PHONE), agent)
    page.goto(f"/me/forget?item={saved.memory}")
    with page.expect_navigation():
        page.locator("form button.danger").click()
    go(page, "Get a certificate, which also says whether this reached the backups")
    assert_accessible(page)
    page.locator("main li a").click()

    says(page, "cannot be read from backups")
    says(page, "You, on this page")
    assert "bees" not in page.content()
    assert "list of numbers" not in page.content()
    assert_accessible(page)
    with page.expect_download() as download:
        press(page, "Download the signed certificate (JSON)")
    certificate = json.loads(download.value.path().read_text())
    assert certificate["memories"] == [saved.memory]
    assert is_signed_by(certificate, ok(agent.request("GET", "/signing-keys")).results[0].public_key)


def test_it_names_masked_vectors_and_is_shown_to_nobody_else(agent, neighbour):
    set_policy(agent, vectors="masked")
    forgot = agent.forget(agent.save("Keeps bees").memory)
    path = f"/me/certificates/{ok(agent.get('/certificates', key=forgot.key)).id}"

    own, other = Person.of(agent).get(path), Person.of(neighbour)

    assert "list of numbers" in own.text
    assert "The app or its assistant" in own.text
    assert [other.get(each).status_code for each in (path, f"{path}.json")] == [404, 404]
    assert "Nothing has been forgotten yet" in other.get("/me/certificates").text
