import base64
import io
import json
import re

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import override_settings

from governance import signing, stores
from governance.models import Webhook
from memory.access import credentials
from memory.commits import transaction
from memory.commits.outcomes import Outcome
from memory.job_kinds import CONSOLIDATE
from memory.jobs.queueing import enqueue
from memory.ledger.revocations import Revocation
from memory.models import Account, ApiKey, Job, Revision, SeenMessage, Tombstone
from operations.drill import doors, probes, story
from operations.management.commands.drill import origin_of
from tests.config.helpers import file_server
from tests.support.embedding_server import EmbeddingServer
from tests.support.model_server import ModelServer
from tests.support.queues import consuming
from tests.support.servers import Service

WEBHOOKS = "afterwards: Webhooks"


def drill(*options):
    output, status = io.StringIO(), 0
    try:
        call_command("drill", "--json", *options, stdout=output)
    except CommandError as error:
        if not output.getvalue():
            raise
        status = error.returncode
    outcome = json.loads(output.getvalue())
    assert outcome["passed"] == (status == 0)
    return outcome


def those(outcome, result):
    return [
        f"{each['step']}: {each['claim']}. {each['detail']}" for each in outcome["checks"] if each["result"] == result
    ]


def check_are(outcome, result, *patterns):
    found = those(outcome, result)
    assert len(found) == len(patterns), found
    assert all(re.match(pattern, line) for pattern, line in zip(patterns, found, strict=True)), found


def check_nothing_is_left():
    own = {"namespace__name__startswith": "drill-"}
    assert {key.status for key in ApiKey.objects.filter(**own)} == {"revoked"}
    assert not Account.objects.filter(**own, sealed=False).exists()
    assert not Webhook.objects.filter(**own).exists()
    assert not User.objects.filter(username__startswith="drill-").exists()


@pytest.fixture
def only(monkeypatch, database_url):
    """Keeps the drill to some doors, for speed."""
    return lambda *names: monkeypatch.setattr(story, "DOORS", [door for door in doors.DOORS if door.name in names])


def test_every_door_holds_and_nothing_else_is_touched(installation):
    agent = installation.agent()
    saved = agent.save("Keeps bees")
    job = enqueue(CONSOLIDATE, Account.objects.get(id=saved.account_ref), waking=False)

    outcome = drill()

    check_are(outcome, "failed")
    check_are(outcome, "not reached", WEBHOOKS)
    assert sum(line.startswith("send again") for line in those(outcome, "held")) == len(doors.DOORS)
    assert signing.is_signed_by(outcome["report"], signing.public_keys()[0]["public_key"])
    check_nothing_is_left()
    assert agent.recall("bees") == ["Keeps bees"]
    assert Job.objects.get(id=job).state == "queued"


def test_a_drill_leaves_a_new_deployment_its_first_key(installation, only):
    only()
    drill()

    assert credentials.first_key()


def test_it_fails_if_a_forget_removes_nothing(only, monkeypatch):
    only("REST")
    pretend = lambda account, command, _: Outcome("forgotten", account.memory(command.memory))  # noqa: E731
    monkeypatch.setitem(transaction.CHANGES, "forget", pretend)

    assert re.match("forget: REST.* It is recalled", those(drill(), "failed")[0])
    check_nothing_is_left()


def test_it_fails_if_tombstones_are_lost(only, monkeypatch):
    only("MCP")
    send_again = story.Drill._send_again

    def without_tombstones(self):
        Tombstone.objects.filter(account_id=self.stage.ref).delete()
        send_again(self)

    monkeypatch.setattr(story.Drill, "_send_again", without_tombstones)

    check_are(drill(), "failed", "send again: MCP.* It is recalled", "jobs: .* canary of: MCP")


@pytest.mark.long
def test_it_fails_if_a_verified_erasure_left_rows_and_the_key(installation, only, monkeypatch):
    only("candidates")
    whole = stores.tables()
    monkeypatch.setattr(stores, "tables", lambda: [table for table in whole if table.model is not SeenMessage])
    monkeypatch.setattr(stores, "keys_held", lambda *_: [])

    check_are(drill(), "failed", "erase: No table.* memory_seenmessage", "erase: The vault has no copy")


def test_each_probe_finds_a_leak(installation, only, monkeypatch):
    only()
    send_again = story.Drill._send_again

    def leaking(self):
        text = f"Lives in {self.stage.canary.title()}.".encode()
        with connection.cursor() as cursor:
            cursor.execute("CREATE TABLE undeclared (copy bytea)")
            cursor.execute("INSERT INTO undeclared VALUES (%s), (%s)", [text, text])
            cursor.execute("ANALYZE undeclared")
        (settings.HOME.path / "debug.log").write_bytes(b"." * (probes.CHUNK_BYTES - 20) + base64.b64encode(text))
        Revocation(namespace="x", at="2026-01-01T00:00:00Z", actor=text.decode(), key=self.stage.ref).record()
        send_again(self)

    monkeypatch.setattr(story.Drill, "_send_again", leaking)

    places = ["undeclared", "pg_stats", "ledger/", "debug.log"]
    check_are(drill(), "failed", *(f"probe.* It can be read in .*{place}" for place in places * 2))


def test_a_forget_that_leaves_its_keys_fails(only, monkeypatch):
    only()
    monkeypatch.setattr("memory.vault.account_keys.AccountKey.shred", lambda *_: None)

    check_are(drill(), "failed", "forget.* still open 2 ciphertexts", "forget.* the vault still has keys")


def test_a_probe_that_cannot_see_fails(only, monkeypatch):
    only()
    monkeypatch.setattr(probes, "spellings", lambda word: [b"never-" + word.encode()])

    check_are(drill(), "failed", *["probe.* did not find its control"] * 8)


def test_of_a_large_table_it_reads_the_accounts_rows_and_says_so(only, monkeypatch):
    only()
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {Revision._meta.db_table}")
    monkeypatch.setattr(probes, "LARGE", -1)
    # The control is in a key's row, which is no account's.
    monkeypatch.setattr(probes, "TABLES", probes.TABLES.replace("'account_id', 'account_ref'", "'account_id'"))

    outcome = drill()

    check_are(outcome, "failed")
    assert any("by the account's rows alone" in line for line in those(outcome, "held"))


def test_an_interrupted_drill_leaves_nothing(only, monkeypatch):
    only("console", "MCP")

    def interrupt(*_):
        assert User.objects.filter(username__startswith="drill-").exists()
        raise KeyboardInterrupt

    monkeypatch.setattr(story.Drill, "_forget", interrupt)

    with pytest.raises(KeyboardInterrupt):
        drill()
    check_nothing_is_left()


@pytest.mark.long
def test_the_language_model_is_called_only_when_asked(only):
    only("sources", "candidates")
    with ModelServer({"proposals": []}) as model, override_settings(**model.settings()):
        unasked = drill()
        assert model.requests == []
        asked = drill("--call-model")

    assert len(model.requests) == 1
    assert unasked["passed"]
    assert asked["passed"]
    check_are(unasked, "not reached", "plant: sources.* pass --call-model", WEBHOOKS)
    check_are(asked, "not reached", "plant: sources.* made no memory", WEBHOOKS)


def test_a_remote_embedder_is_called_only_when_asked(only):
    only()
    with EmbeddingServer() as embedder, override_settings(**embedder.settings()):
        with pytest.raises(CommandError, match="pass --call-embedder"):
            drill()
        assert embedder.requests == []
        assert drill("--call-embedder")["passed"]

    assert embedder.requests


@pytest.mark.parametrize(
    "url", ["", "localhost:8000", "ftp://host", "http://host/api/v1", "http://a:b@host", "http://["]
)
def test_a_malformed_address_is_refused(url):
    with pytest.raises(CommandError, match="--url must look like"):
        origin_of(url)


def test_an_address_that_is_not_this_deployment_gets_no_canary(database_url, tmp_path):
    with file_server(tmp_path) as url, pytest.raises(CommandError, match="answered 404 to a key that was just made"):
        drill("--url", url)

    check_nothing_is_left()


@pytest.mark.long
def test_through_the_front_door_and_the_broker_everything_is_reached(tmp_path):
    env = {
        "KEEPWELL_WEBHOOK_SECONDS": "0.5",
        "KEEPWELL_SWEEP_SECONDS": "0.3",
        "KEEPWELL_PUBLIC_URL": "https://m.example",
    }
    with Service(tmp_path / "home", env) as service, consuming(service):
        done = service.run("drill", "--url", service.url, "--queue")

    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.endswith(" held, 0 failed, 0 not reached.\n")
