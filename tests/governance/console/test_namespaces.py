import json

import pytest

from governance.administration import namespaces
from governance.signing import is_signed_by, public_keys
from memory.access.accounts import namespace_named
from memory.models import ApiKey, Job
from tests.governance.console.browsing import go, press, says
from tests.governance.console.helpers import PASSWORD, Staff, ref, visit
from tests.memory.jobs.helpers import run_now
from tests.support.browser import assert_accessible


@pytest.fixture
def owner(agent):
    staff = Staff.of(agent.namespace, "viewer")
    staff.user.is_superuser = True
    staff.user.save()
    return staff


def test_an_owner_erases_a_namespace_with_its_name_and_their_password(agent, owner):
    agent.save("keeps bees")
    page = owner.open("reports").follow("Erase the whole namespace")
    assert "Memories 1" in page.text

    for wrong in ({"namespace": agent.namespace.upper()}, {"password": "guess"}):
        assert page.press("Erase", **{"namespace": agent.namespace, "password": PASSWORD} | wrong).status == 422
    assert agent.list() == ["keeps bees"]
    done = page.press("Erase", namespace=agent.namespace, password=PASSWORD, reference="<b>OFF-77")

    assert "1 of 1 erased Reference <b>OFF-77" in done.text
    report = json.loads(done.follow("Download").html)
    assert is_signed_by(report, public_keys()[0]["public_key"])
    assert report["requested_by"] == f"staff:{owner.user.username}"
    assert owner.open("overview").status == 404
    assert (
        "cannot be used again" in visit(owner.client, "/console/namespaces/new").press("Add", name=agent.namespace).text
    )


def test_a_namespaces_dead_erasure_can_only_be_retried(agent, outsider, owner, monkeypatch):
    monkeypatch.setattr(namespaces, "FEW_ACCOUNTS", -1)
    erasure = namespaces.erase(namespace_named(outsider.namespace), "test")
    job = Job.objects.filter(pointer__erasure=str(erasure.id))
    job.update(state="dead")

    page, id = owner.open("jobs"), job.get().id
    job.update(state="queued")
    run_now(id=id)

    assert (f"{id}/retry" in page.html, f"{id}/discard" in page.html) == (True, False)


def test_a_bound_key_is_made_for_shared_accounts(agent, admin):
    page = admin.open("keys")
    assert "own account too" in page.press("Make the key", name="till", shared="handbook").text

    made = page.press("Make the key", name="till", account="ada", shared="handbook\n\nteam, north\n")

    assert "and 2 shared" in made.text
    key = ApiKey.objects.get(namespace__name=agent.namespace, name="till")
    assert set(key.shared_refs) == {ref(agent.on("handbook")), ref(agent.on("team, north"))}


@pytest.mark.long
def test_the_page_follows_a_running_erasure_to_its_report(agent, owner, page, live_url, monkeypatch):
    monkeypatch.setattr(namespaces, "FEW_ACCOUNTS", -1)
    agent.save("keeps bees")
    owner.in_browser(page).goto(live_url + owner.url("erase-namespace"))
    assert_accessible(page)
    page.get_by_label("Type the namespace's name").fill(agent.namespace)
    page.get_by_label("Your password").fill(PASSWORD)
    press(page, "Erase everything")
    says(page, "0 of 1 accounts are erased")

    run_now(handler="erase_namespace")

    says(page, "Every account was erased and sealed")
    assert_accessible(page)
    go(page, "Namespaces")
    assert_accessible(page)
