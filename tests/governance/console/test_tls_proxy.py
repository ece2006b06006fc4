"""The console in real Chromium, through the nginx of deploy/ and a real web process."""

import uuid
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from governance.access.staff import invite
from memory.models import Namespace
from tests.governance.console.helpers import PASSWORD
from tests.governance.console.test_journeys import go, press, says
from tests.support.browser import FLAGS, find_chromium
from tests.support.hosts import NAME, ProxyHost

pytestmark = pytest.mark.long


@pytest.fixture
def proxy(new_replica, tmp_path):
    with ExitStack() as running:
        host = ProxyHost(tmp_path, running)
        web = new_replica(
            {"KEEPWELL_TLS_PROXY": "true", "KEEPWELL_PUBLIC_URL": host.origin, "KEEPWELL_ALLOWED_HOSTS": NAME}
        )
        web.role = "web"
        host.webs = [web.start()] * 2
        host.start_proxy()
        yield host


def test_staff_join_sign_in_and_correct_a_memory_over_tls(agent, proxy):
    agent.save("keeps bees")
    link, name = invite(Namespace.objects.get(name=agent.namespace), "admin", "test"), uuid.uuid4().hex
    flags = [flag.replace("MAP *", f"MAP {NAME} 127.0.0.1, MAP *") for flag in FLAGS]
    answers, faults = [], []

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=flags)
        page = browser.new_page(ignore_https_errors=True)
        page.on("response", lambda answer: answers.append((answer.url, answer.status, answer.headers)))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(proxy.origin + link)
        for field, value in {"username": name, "password1": PASSWORD, "password2": PASSWORD}.items():
            page.fill(f"[name={field}]", value)
        press(page, "Create the account")
        press(page, "Sign out")
        expect(page.get_by_label("Username")).to_be_visible()
        # The redirect to the sign-in page repeats the address, in more headers than nginx takes by default.
        page.goto(f"{proxy.origin}/console/?q={'%D8%B9' * 500}")
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Sign in")
        go(page, "Accounts")
        page.get_by_label("Exact account name").fill("ada")
        press(page, "Find")
        go(page, "keeps bees")
        page.get_by_text("Correct", exact=True).click()
        page.get_by_role("textbox", name="Text").fill("keeps wasps")
        press(page, "Save the correction")
        says(page, "keeps wasps")
        cookies = page.context.cookies()
        browser.close()

    assert agent.list() == ["keeps wasps"]
    assert faults == []
    assert all(url.startswith(f"{proxy.origin}/") and status < 400 for url, status, _ in answers)
    assert all("strict-transport-security" in headers for _, _, headers in answers)
    assert {cookie["name"] for cookie in cookies if cookie["secure"]} >= {"keepwell_staff", "keepwell_csrf"}
    assert not any(link.rstrip("/").rpartition("/")[2] in log.read_text() for log in proxy.folder.glob("*.log"))

    with proxy.client() as client:
        sign_in = client.get("/console/", follow_redirects=True)
        form = {"username": name, "password": PASSWORD, "csrfmiddlewaretoken": client.cookies["keepwell_csrf"]}
        assert client.post(sign_in.url, data=form, headers={"Origin": "https://other.test"}).status_code == 403
        assert client.post(sign_in.url, data=form, headers={"Origin": proxy.origin}).status_code == 302
    around = httpx.get(f"{proxy.webs[0].url}/console/", trust_env=False)
    assert around.headers["Location"] == f"{proxy.origin}/console/"
