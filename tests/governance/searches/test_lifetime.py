"""What becomes of a search's results and words, and of the accounts that it cannot read."""

import shutil

import pytest
from django.core.management import CommandError

from governance.erasure import requests
from governance.models import Search, SkippedAccount
from governance.searches import running
from memory.models import Deployment, Job, Revision, StuckEntry
from memory.vault.key_files import account_key_name
from memory.vault.keys import get_vault, open_store
from memory.vault.search_keys import SEARCH_KEYS
from tests.governance.erasing import command, erase, finish
from tests.governance.searches.helpers import ask, clear, get, places, read, searched, start, stored, work
from tests.memory.helpers import ref_of
from tests.memory.learning.helpers import hand_in
from tests.memory.upkeep.helpers import in_days
from tests.support.agents import ok, refused
from tests.support.runs import set_policy

BOBS = ("bob", "revision", "text")


def forget_about(agent, about):
    plan = ok(agent.post("/forget-plans", about=about))
    return ok(agent.commit("forget_about", plan=plan.id))


def skipped(search):
    return {each.account_ref: each.reason for each in search.not_searched}


def keys():
    return list(get_vault().store.list(SEARCH_KEYS))


def test_a_result_goes_with_a_forget_or_an_erasure(agent, neighbour):
    saved, eve = agent.save("Knows Ann"), agent.on("eve")
    for each in (neighbour, eve):
        each.save("Knows Ann")
    search = searched(agent, "Ann")
    assert len(stored(search)) == 3

    agent.forget(saved.memory)
    assert erase(eve).status == "verified"

    assert stored(search) == ["revision"]
    assert places(read(agent, search)) == [BOBS]


@pytest.mark.parametrize("next_step", ["read", "clear"])
def test_a_result_goes_with_the_sentence_or_the_revision_that_held_the_words(agent, next_step):
    set_policy(agent, learning="shadow")
    hand_in(agent, "My neighbour is Zelda. I keep bees in my garden.", "My cousin Bartholomew rows. I keep bees too.")
    agent.replace(agent.save("Owes Zelda a ladder"), "Owes nothing")
    zelda, bees = searched(agent, "Zelda"), searched(agent, "bees")
    assert (stored(zelda), stored(bees)) == (["revision", "source_message"], ["source_message"] * 2)

    forget_about(agent, "Zelda")
    if next_step == "read":
        assert read(agent, zelda).results == []
    else:
        clear()

    assert (stored(zelda), len(read(agent, bees).results)) == ([], 2)


@pytest.mark.parametrize("change", ["forget", "erase"])
def test_what_is_removed_between_its_reading_and_its_storing_is_no_result(agent, neighbour, monkeypatch, change):
    saved, store = agent.save("Knows Ann"), running._store
    neighbour.save("Knows Ann")

    def late(model, search, account, rows):
        if rows and account.id == ref_of(agent):
            agent.forget(saved.memory) if change == "forget" else erase(agent)
        store(model, search, account, rows)

    monkeypatch.setattr(running, "_store", late)
    work(search := start(agent, "Ann"))
    if change == "forget":
        clear()

    assert stored(search) == ["revision"]
    assert places(read(agent, search)) == [BOBS]


def test_an_account_that_cannot_be_read_is_reported_and_hides_no_other(installation, monkeypatch):
    agent = installation.agent()
    names = ["bob", "fenced", "keyless", "damaged", "erasing"]
    _, fenced, keyless, damaged, erasing = each = [agent.on(name) for name in names]
    for one in each:
        one.save_all(["Knows Ann", "Keeps bees"])
    before = searched(agent, "Ann")
    StuckEntry.objects.create(number=10**6, account_ref=ref_of(fenced), kind="forget", cause="A test.")
    get_vault().store.delete(account_key_name(ref_of(keyless), 1))
    broken = Revision.objects.filter(account=ref_of(damaged)).latest("id")
    Revision.objects.filter(id=broken.id).update(ciphertext=bytes(broken.ciphertext)[:-1])
    monkeypatch.setattr(requests, "SMALL", -1)
    report = erase(erasing, status=202)

    found = searched(agent, "Ann")

    reasons = [(fenced, "fenced"), (keyless, "unreadable"), (damaged, "unreadable"), (erasing, "erasing")]
    assert skipped(found) == {str(ref_of(one)): reason for one, reason in reasons}
    assert places(found) == places(read(agent, before)) == [BOBS, ("damaged", "revision", "text")]
    assert skipped(read(agent, before)) == {str(ref_of(one)): reason for one, reason in reasons[:2]}
    assert finish(erasing, report).status == "verified"
    assert read(agent, found).not_searched_total == 3
    with pytest.raises(CommandError, match="could not be searched, and may hold the words: 3"):
        command("search", "--namespace", "app", "--text", "Ann")


def test_a_vault_that_is_down_pauses_the_search_and_no_account_is_blamed(installation, monkeypatch):
    agent, vault, search_account = installation.agent(), installation.home.vault, running._search_account
    agent.save("Knows Ann")
    search = start(agent, "Ann")

    def with_the_vault_down(*given):
        away = vault.rename(vault.with_name("away"))
        try:
            search_account(*given)
        finally:
            away.rename(vault)

    with monkeypatch.context() as patch:
        patch.setattr(running, "_search_account", with_the_vault_down)
        work(search)

    assert (read(agent, search).status, SkippedAccount.objects.count()) == ("running", 0)
    work(search)
    assert places(read(agent, search)) == [("ada", "revision", "text")]
    Deployment.objects.update(oldest_release="0.1.0")
    refused(ask(agent, "Ann"), 409, "upgrade_unfinished")


def test_its_key_is_destroyed_after_a_day_or_on_request_and_no_restore_opens_its_words(installation, tmp_path):
    agent = installation.agent()
    agent.save("Knows Ann")
    expiring, deleted = searched(agent, "Ann"), start(agent, "Bo")
    installation.pg_dump(tmp_path / "dump")
    unknown_to_the_dump = start(agent, "Cy")

    ok(agent.request("DELETE", f"/searches/{deleted.id}"))
    assert (len(keys()), Job.objects.get(pointer__search=deleted.id).state) == (2, "cancelled")
    installation.pg_restore(tmp_path / "dump")
    installation.restart()

    assert Search.objects.get(id=deleted.id).words() is None
    for search in (deleted, unknown_to_the_dump):
        refused(get(agent, search), 404, "not_found")
    clear()
    assert (len(keys()), len(read(agent, expiring).results), Search.objects.count()) == (2, 1, 1)
    row = Search.objects.get()
    with in_days(1.001):
        refused(get(agent, expiring), 404, "not_found")
        clear()
    assert (keys(), row.words(), stored(expiring), Search.objects.count()) == ([], None, [], 0)


def test_its_key_survives_a_rotation_and_is_in_no_copy_of_the_vault(installation, tmp_path, settings):
    agent, copy = installation.agent(), str(tmp_path / "copy")
    agent.save("Knows Ann")
    search = searched(agent, "Ann")

    command("vault", "rotate")
    command("vault", "copy", copy)

    installation.restart()
    assert len(read(agent, search).results) == len(keys()) == 1
    assert not list(open_store(copy).list(SEARCH_KEYS))
    shutil.rmtree(installation.home.vault)
    settings.VAULT_URL = copy
    installation.restart()
    refused(get(agent, search), 404, "not_found")
    assert agent.list() == ["Knows Ann"]
