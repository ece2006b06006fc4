import pytest
from django.test import override_settings

from governance.models import Webhook
from tests.governance.console.helpers import Staff
from tests.governance.test_webhooks import create, forget_one, receiver, run  # noqa: F401
from tests.support.browser import PHONE, assert_accessible


@pytest.fixture
def app(receiver):  # noqa: F811
    return receiver


def test_an_admin_adds_tries_rotates_pauses_and_deletes_a_webhook(admin, app):
    with override_settings(WEBHOOK_PRIVATE_NETWORKS=()):
        assert "private address" in admin.open("webhooks").press("Add", url=f"http://127.0.0.1:{app.port}/").text
    form = admin.open("webhooks")
    added, again = (form.press("Add", url=f"{app.url}&<b>", events=["memory.forgotten"]) for _ in range(2))
    (secret,) = added.all(".secret")
    assert ("added already" in again.text, secret in again.html) == (True, False)

    page = added.follow(app.url).press("Send a test")
    run()
    assert [event["type"] for event in app.events(secret)] == ["webhook.test"]
    assert secret not in page.html
    assert page.all("h1") == [f"{app.url}&<b>"]
    assert "HTTP 204" in page.follow("Delivered").text

    assert page.press("Make a new secret").all(".secret") not in ([], [secret])
    assert page.press("Pause").all(".heading .badge") == ["Paused"]
    page.press("Save", events=["erasure.verified"])
    assert Webhook.objects.get().events == ["erasure.verified"]
    assert "No webhooks yet" in page.press("Delete this webhook").text
    assert "was deleted by you" in page.press("Send a test").text


def test_only_the_namespaces_admins_see_its_webhooks(agent, outsider, reviewer, admin, app):
    hook = create(agent, app.url)

    assert admin.open("webhook", hook.id).status == 200
    assert reviewer.open("webhooks").status == reviewer.open("webhook", hook.id).status == 403
    assert Staff.of(outsider.namespace, "admin").open("webhook", hook.id).status == 404


def test_the_pages_are_accessible_on_a_phone(agent, admin, app, request):
    hook = create(agent, f"{app.url}{'x' * 60}")
    forget_one(agent, "a")
    run()
    app.status = 500
    forget_one(agent, "b")
    run()
    # Only now: the browser's event loop would keep this thread from sending.
    page = admin.in_browser(request.getfixturevalue("new_page")(viewport=PHONE))

    page.goto(admin.url("webhooks"))
    assert_accessible(page)
    page.goto(admin.url("webhook", hook.id))
    page.get_by_text("Payload").first.click()
    assert_accessible(page)
