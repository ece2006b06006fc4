"""Real Chromium on a live server. `python -m tests.support.browser` installs it if it is missing.

Every page that a test opens is watched: a request to another origin, a content security policy violation, a script's
error or an error in the console fails the test.
"""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.core.handlers.wsgi import WSGIHandler
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from playwright.sync_api import sync_playwright

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 860}
WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# The themes differ in their colours alone.
ABOUT_COLOUR = ["color-contrast", "link-in-text-block"]
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_chromium(playwright):
    names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
    return next(filter(None, map(shutil.which, names)), None)


def install():
    with sync_playwright() as playwright:
        if find_chromium(playwright):
            return
    if os.geteuid() == 0 and Path("/etc/debian_version").exists():
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        command = ["apt-get", "install", "-qq", "--yes", "--no-install-recommends", "chromium"]
        subprocess.run(command, check=True, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def live_url(database_url):
    """The origin of the whole application, served by threads of this process on the shared database and vault."""
    with ThreadedWSGIServer(("127.0.0.1", 0), _QuietHandler) as server:
        server.set_app(WSGIHandler())
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def chromium(database_url):
    """One a module: while Playwright runs, this thread has an event loop, and no other test could start its own."""
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        program = find_chromium(playwright)
        assert program, "There is no Chromium. `make test` installs it."
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium, live_url):
    """Opens a page with cookies of its own. It takes Playwright's options for a context, such as `viewport`."""
    contexts, faults = [], []

    def note_console(message):
        # Chromium also reports here the status of a page that was refused, which a test may well expect.
        is_refusal = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not is_refusal:
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith((f"{live_url}/", "data:")):
            faults.append(f"A request went to {request.url}")

    def open_page(**options):
        context = chromium.new_context(**{"base_url": live_url, "viewport": DESKTOP, "locale": "en-GB", **options})
        context.set_default_timeout(20_000)
        context.on("console", note_console)
        context.on("request", note_request)
        context.on("weberror", lambda failure: faults.append(str(failure.error)))
        contexts.append(context)
        return context.new_page()

    open_page.faults = faults
    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


def assert_accessible(page):
    """No axe violation at WCAG 2.2 AA in either theme, and nothing that makes the page scroll sideways."""
    page.wait_for_load_state()
    page.evaluate(AXE_SCRIPT)
    for theme, rules in (("light", WCAG_22_AA), ("dark", ABOUT_COLOUR)):
        options = {"runOnly": rules, "resultTypes": ["violations"], "preload": False}
        page.emulate_media(color_scheme=theme)
        violations = page.evaluate("options => axe.run(options).then(results => results.violations)", options)
        found = [(each["id"], node["target"], node["failureSummary"]) for each in violations for node in each["nodes"]]
        assert not found, f"{page.url} in the {theme} theme: {found}"
    page.emulate_media(color_scheme="null")
    overflow = page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
    assert overflow <= 0, f"{page.url} is {overflow}px too wide"


if __name__ == "__main__":
    install()
