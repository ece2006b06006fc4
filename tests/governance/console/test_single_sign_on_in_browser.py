"""Single sign-on in real Chromium, whose content security policy and cookie rules no other client applies."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.governance.console.browsing import go, press, says
from tests.governance.console.helpers import ref
from tests.support.browser import FLAGS, PHONE, assert_accessible, find_chromium
from tests.support.hosts import NAME, ProxyHost
from tests.support.identity_provider import IdentityProvider, configured
from tests.support.servers import wait_until


def log_in(page, subject):
    page.get_by_label("Login").fill(subject)
    press(page, "Go on")


def erase_ada(page, subject):
    go(page, "Sign in again")
    log_in(page, subject)
    page.get_by_label("Let the account start again").check()
    page.get_by_label("Type the account's name").fill("ada")
    press(page, "Erase everything")
    says(page, "Verified")


@pytest.mark.long
def test_a_newcomer_is_refused_then_let_in_and_erases_an_account(new_page, live_url, agent, tmp_path):
    agent.save("keeps bees")
    with IdentityProvider(tmp_path, live_url) as provider:
        env = provider.console_settings(live_url, {"privacy": {agent.namespace: "privacy"}})
        with configured(env):
            page, subject = new_page(viewport=PHONE), provider.person(groups=["sales"])
            page.goto(f"/console/ns/{agent.namespace}/accounts/{ref(agent)}/erase")
            go(page, "single sign-on")
            log_in(page, subject)
            says(page, "You have no role here")
            assert_accessible(page)

            provider.person(subject, groups=["privacy"])
            go(page, "Sign in again")
            says(page, "First prove that it is you")
            erase_ada(page, subject)

    assert agent.list() == []
    new_page.faults[:] = [
        each for each in new_page.faults if not each.startswith(f"A request went to {provider.issuer}/")
    ]


@pytest.mark.long
def test_it_works_from_another_site_behind_the_tls_proxy_with_passwords_off(chromium, new_replica, agent, tmp_path):
    agent.save("keeps bees")
    with ExitStack() as running:
        host = ProxyHost(tmp_path, running)
        provider = running.enter_context(IdentityProvider(tmp_path, host.origin))
        env = provider.console_settings(host.origin, {"privacy": {agent.namespace: "privacy"}})
        env |= {"KEEPWELL_TLS_PROXY": "true", "KEEPWELL_ALLOWED_HOSTS": NAME, "KEEPWELL_PASSWORDS": "false"}
        resources = {
            agent.namespace: {"issuer": provider.issuer},
            "other": {"issuer": f"{provider.issuer}/", "path": "/mcp/o"},
        }
        web = new_replica(env | {"KEEPWELL_MCP_OAUTH": json.dumps(resources)})
        web.role = "web"
        host.webs = [web.start()] * 2
        host.start_proxy()
        wait_until(lambda: f"calls itself {provider.issuer}," in web.log)

        with host.client() as client:
            token = provider.signed({"sub": "ada", "aud": f"{host.origin}/mcp", "scope": "memory:read"})
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            assert f'"{host.origin}/.well-known/' in client.post("/mcp", json=ping).headers["WWW-Authenticate"]
            assert client.post("/mcp", json=ping, headers={"Authorization": f"Bearer {token}"}).status_code == 200

        flags = [flag.replace("MAP *", f"MAP {NAME} 127.0.0.1, MAP *") for flag in FLAGS]
        program = find_chromium(SimpleNamespace(chromium=chromium.browser_type))
        browser = chromium.browser_type.launch(executable_path=program, args=flags)
        running.callback(browser.close)
        page, subject = browser.new_page(ignore_https_errors=True), provider.person(groups=["privacy"])
        page.goto(f"{host.origin}/console/ns/{agent.namespace}/accounts/{ref(agent)}/erase")
        assert page.get_by_label("Password").count() == 0
        go(page, "single sign-on")
        (attempt,) = [each for each in page.context.cookies() if each["name"].startswith("keepwell_sign_in")]
        assert (attempt["secure"], attempt["httpOnly"]) == (True, True)
        log_in(page, subject)
        erase_ada(page, subject)

    assert agent.list() == []
