"""Data stored by a release opens whole. If one of these fails, change the product and not the stored home."""

import json
import shutil
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from types import SimpleNamespace
from unittest import mock

import pytest
import time_machine
from django.contrib.auth.models import User
from django.db import connection

from config import database
from governance.backup.restoring import replace_database
from memory.job_kinds import FIND_SNAPSHOTS
from memory.jobs.kinds import kinds
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.language import classifiers
from memory.models import Job
from memory.recall import snapshots
from memory.vault.keys import get_vault
from tests.compatibility import contents
from tests.compatibility.contents import as_far_as
from tests.compatibility.releases import HOMES, RELEASES, read
from tests.memory.helpers import account_of
from tests.memory.jobs.helpers import run_now
from tests.memory.recall.test_index import assert_agrees
from tests.memory.recall.test_snapshots import opened, stored, take, woken
from tests.support.agents import Agent, in_process, ok, refused
from tests.support.installation import command


def is_a_repeat(home):
    """A format's home only stands in for the next release's."""
    made_at = {each: read(each / "expected.json")["made_at"] for each in HOMES}
    return home not in RELEASES and any(made_at[each] > made_at[home] for each in RELEASES)


pytestmark = pytest.mark.parametrize(
    "release", [pytest.param(home, id=home.name, marks=[pytest.mark.long] * is_a_repeat(home)) for home in HOMES]
)


@pytest.fixture
def expected(release):
    return SimpleNamespace(**read(release / "expected.json"))


@contextmanager
def stored_home(release, expected, installation):
    """The release's vault and master key, an empty database, and the clock as it stood, so that nothing has expired."""
    with connection.cursor() as cursor:
        cursor.execute("DROP SCHEMA public CASCADE")
        cursor.execute("CREATE SCHEMA public")
        cursor.execute("CREATE EXTENSION vector")
    database.disconnect()
    shutil.rmtree(installation.home.vault)
    shutil.copytree(release / "vault", installation.home.vault)
    shutil.copy(release / "test-only-master.key", installation.home.master_key)
    get_vault.cache_clear()
    with time_machine.travel(datetime.fromisoformat(expected.made_at)):
        yield Agent(in_process(), expected.key, "shop")


def test_a_stored_home_opens_whole(release, expected, installation, monkeypatch):
    # A restore ends runs and links, and an upgrade in place keeps them.
    monkeypatch.setattr("governance.recovery.catchup._end_what_a_dump_brought_back", lambda _: None)
    with stored_home(release, expected, installation) as ada:
        replace_database(release / "whole.backup", None, confirm=lambda _: None)
        with database.prepared():
            rows = contents.row_counts()
            assert [name for name, count in expected.rows.items() if rows.get(name, 0) < count] == []
            assert as_far_as(contents.opened_ciphertexts(), expected.ciphertexts) == expected.ciphertexts
            for each in expected.reads:
                assert as_far_as(ok(ada.get(each["route"], **each["query"])), each["answer"]) == each["answer"]
            policy = ok(ada.request("GET", "/namespace"))
            assert (policy.context_fill, policy.builtin_activates, policy.corrections) == (
                (False, False, "review") if release.name == "0.1.0" else (True, True, "automatic")
            )
            check_recall(ada, expected)
            if snapshot := getattr(expected, "snapshot", None):
                check_waking(ada.on(snapshot["account"]), snapshot)
            check_receipts(ada, expected, expected.commits)
            check_withdrawals(ada, expected, release)
            check_work_goes_on(ada)


def test_a_stored_ledger_is_applied_to_an_older_backup(release, expected, installation):
    with stored_home(release, expected, installation) as ada:
        told = installation.restore(release / "before-withdrawals.backup")

        assert not [kind for kind in contents.ledger_kinds() if kind.replace("_", " ") not in told], told
        check_withdrawals(ada, expected, release)
        check_recall(ada, expected)
        saved_since = ["Starts afresh"]
        if snapshot := getattr(expected, "snapshot", None):
            collector = ada.on(snapshot["account"])
            check_collection(collector, snapshot)
            assert stored(collector) is None
            saved_since.append(snapshot["saved_since"])
        commits = [each for each in expected.commits if each["body"].get("text") not in saved_since]
        check_receipts(ada, expected, commits)


def check_recall(ada, expected):
    for query, text in expected.keyword.items():
        assert text in ada.recall(query, mode="keyword")
    for query, text in expected.vector.items():
        found = ada.search(query, mode="vector", limit=1)
        assert ([each.text for each in found.results], found.freshness.unindexed, found.degraded) == ([text], 0, [])


def check_waking(agent, snapshot):
    """A build of the snapshot's recipe wakes from it. Any other passes it over, and stores one of its own."""
    classifiers.prepare()
    row, since = stored(agent), snapshot["saved_since"]
    with mock.patch.object(snapshots, "THIS_RELEASE", "99.0.0"):
        without, everything = woken(agent, since)
        assert (without[0].text, everything) == (since, account_of(agent).size)
    assert b"fossil" in opened(row)
    assert woken(agent, since) == (without, 1 if row.recipe == snapshots.recipe() else everything)
    check_collection(agent, snapshot)

    with mock.patch.object(snapshots, "THIS_RELEASE", "99.0.0"):
        run_now(id=enqueue(FIND_SNAPSHOTS, waking=False))
        assert take(agent).recipe == snapshots.recipe() != row.recipe
        assert woken(agent, since) == (without, 0)


def check_collection(agent, snapshot):
    check_recall(agent, SimpleNamespace(**snapshot))
    assert snapshot["lost"] not in agent.recall(snapshot["lost"])
    assert_agrees(agent)


def check_receipts(ada, expected, commits):
    before = ada.list(status="all")
    for each in commits:
        response = ada.on(each["account"]).commit(key=each["key"], **each["body"])
        if each["key"] in expected.erased_commits:
            refused(response, 410, "partition_erased")
        else:
            receipt = response.json().get("receipt", response.json())
            wanted = {name: each[name] for name in ("outcome", "memory", "revision")} | {"replayed": True}
            assert as_far_as(receipt, wanted) == wanted, each
    assert ada.list(status="all") == before


def check_withdrawals(ada, expected, release):
    for id in expected.gone:
        refused(ada.get(f"/memories/{id}"), 404, "not_found")
    for text in expected.blocked:
        refused(ada.commit("save", text=text, trust="automatic"), 409, "value_forgotten")
    if shortened := getattr(expected, "shortened", None):
        talker = ada.on(shortened["account"])
        assert (shortened["text"] in talker.list(), shortened["lost"] in talker.get("/export").text) == (True, False)
    if muted := getattr(expected, "muted", None):
        quiet = ada.on(muted["account"])
        assert [each.about for each in ok(quiet.get("/mutes")).results] == muted["about"]
        refused(quiet.commit("save", text=muted["stops"], trust="automatic"), 409, "value_forgotten")
        assert muted["lost"] not in quiet.get("/export").text
    refused(ada.on("sealed").commit("save", text="Is back"), 410, "partition_erased")
    refused(Agent(ada.http, expected.revoked_key, "shop").get("/memories"), 401, "unauthenticated")
    report = read(release / "report.json")
    assert ok(ada.request("GET", f"/erasures/{report['id']}")) == report
    assert expected.public_key in [key.public_key for key in ok(ada.request("GET", "/signing-keys")).results]
    assert ada.on("paused").list() == ["Rides a penny-farthing"]
    assert "Rides a penny-farthing" not in ada.on("erased").list()
    assert ok(ada.on("paused").get("/account")).memory is False
    assert ok(ada.get(f"/sources/{expected.deleted_source}")).reason == "deleted"
    assert [each.id for each in ok(ada.request("GET", "/webhooks")).results] == [expected.webhook]
    staff = User.objects.get(username=expected.staff["username"])
    assert (staff.check_password(expected.staff["password"]), staff.memberships.get().role) == (True, "viewer")


def check_work_goes_on(ada):
    """The jobs that the release left waiting run, and its memories can be changed."""
    assert set(Job.objects.values_list("handler", flat=True)) <= set(kinds())
    assert drain(handler="learn")
    assert "pending" not in [source.status for source in ok(ada.get("/sources")).results]
    bees = ok(ada.get("/memories", label="hobby")).results[0]
    ok(ada.commit("replace", memory=bees.id, revision=bees.revision, text="Keeps four hives of bees"))
    assert ada.history(bees.id) == [bees.text, "Keeps four hives of bees"]
    assert ok(ada.post("/erasures", "now", sealed=True)).status == "verified"


def test_a_stored_export_is_imported(release, expected, agent):
    command("import", release / "export.json", "--namespace", agent.namespace)

    then = next(each["answer"]["results"] for each in expected.reads if each["query"] == {"status": "all"})
    # One that was merged comes as its survivor alone.
    then = [memory for memory in then if memory["status"] != "merged"]
    now = ok(agent.get("/memories", status="all")).results
    fields = ("text", "kind", "labels", "metadata", "valid_from", "valid_until", "status")
    fields += tuple(then[0].keys() & {"pinned", "role"})
    told = [
        Counter(json.dumps([each[name] for name in fields], sort_keys=True) for each in memories)
        for memories in (now, then)
    ]
    assert told[0] == told[1]


def test_a_stored_report_is_verified(release, expected):
    told = command("verify_report", release / "report.json", "--public-key", expected.public_key)

    assert told.startswith("The signature holds.")
    for certificate in release.glob("certificate.json"):
        assert "forgot at" in command("verify_report", certificate, "--public-key", expected.public_key)
