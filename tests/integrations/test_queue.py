"""The queue on a real Valkey, with a caller that knows nothing of kombu."""

import hashlib
import json
import logging
from contextlib import ExitStack, contextmanager

import psycopg
import pytest
import redis
from django.db import connection
from django.test import override_settings

from config.embedded.home import Home
from config.serving.valkey import Valkey
from integrations.queue.consumer import Listeners
from memory.access.credentials import authenticate
from memory.base.caches import put_away
from memory.ledger.revocations import revoke_key
from memory.vault.key_files import account_key_name
from memory.vault.keys import get_vault
from tests.governance.erasing import erase
from tests.governance.test_erasure_races import holding
from tests.memory.helpers import ref_of
from tests.memory.plans.helpers import REWORDED, mute
from tests.support.agents import ok
from tests.support.queues import REQUESTS, Sender, client_of, consuming, is_drained
from tests.support.servers import wait_until
from tests.support.threads import in_thread

LOCK = "SELECT FROM memory_account WHERE id = %s FOR UPDATE"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    server = Valkey(Home(tmp_path_factory.mktemp("broker")))
    server.start()
    yield server.home
    server.stop()


@pytest.fixture
def broker(home):
    with client_of(home) as client:
        client.flushall()
        yield client


@pytest.fixture
def listening(home, broker, database_url, monkeypatch):
    monkeypatch.setattr("integrations.queue.consumer.POLL_SECONDS", 0.05)

    @contextmanager
    def listen(count=1, **changes):
        with override_settings(BROKER_URL=home.broker_url, **changes):
            listeners = Listeners(count)
            listeners.start()
            try:
                yield
            finally:
                listeners.stop()

    return listen


@pytest.fixture
def sender(broker, agent):
    return Sender(broker, agent)


def problem(reply):
    assert reply.status == reply.body.status
    return reply.status, reply.body.code


def test_a_subject_is_planned_and_forgotten_by_messages(listening, sender, agent):
    agent.save_all(["Sam has the car", "Plays the cello"])

    with listening():
        plan = sender.ask(sender.message("plan", about="Sam")).body
        message = sender.commit("forget_about", plan=plan.id)
        first, again = sender.ask(message).body, sender.ask(message).body

    assert [item.text for item in plan["items"] if item.chosen] == ["Sam has the car"]
    assert (first.outcome, first.replayed, again.replayed) == ("forgotten", False, True)
    assert agent.list() == ["Plays the cello"]


def test_a_message_cannot_infer_what_is_muted(listening, sender, agent):
    mute(agent)
    commits = [{"key": text, "action": "save", "text": text, "trust": "automatic"} for text in (REWORDED, "Keeps bees")]

    with listening():
        alone = sender.ask(sender.commit("save", text=REWORDED, trust="automatic")).body
        batched, _ = sender.ask(sender.message("batch", commits=commits)).body.results

    assert (alone.code, batched.code, agent.list()) == ("value_forgotten", "value_forgotten", ["Keeps bees"])


def test_a_message_gets_the_answer_that_http_gives_and_shares_its_keys(listening, sender, agent):
    said = {"kind": "episode", "role": "user", "pinned": True}
    with listening():
        saved = sender.ask(sender.commit("save", "k1", text="keeps bees 🐝", **said))
        assert (saved.status, saved.body.replayed) == (200, False)
        assert agent.save("keeps bees 🐝", key="k1", **said) == saved.body | {"replayed": True}

        hens = agent.save("keeps hens", key="k2")
        commits = [{"key": "k2", "action": "save", "text": "keeps hens"}, {"key": "k3", "action": "save"}]
        batch = sender.ask(sender.message("batch", commits=commits)).body.results
        assert batch == agent.batch(*commits)
        assert [batch[0].memory, batch[1].code] == [hens.memory, "invalid"]

        found = sender.ask(sender.message("recall", query="bees")).body
        assert found == agent.search("bees")
        assert found.results[0].items() >= (said | {"text": "keeps bees 🐝"}).items()

        reused = sender.ask(sender.commit("save", "k1", text="keeps wasps"))
        assert reused.body == ok(agent.commit("save", "k1", text="keeps wasps"), 422)
        stale = sender.ask(sender.commit("replace", memory=hens.memory, revision=7, text="keeps geese"))
        assert (*problem(stale), stale.body.receipt.outcome) == (409, "conflict", "conflict")


def test_a_redelivered_save_does_not_undo_a_forget(listening, sender, agent):
    message = sender.commit("save", text="keeps bees")
    with listening():
        memory = sender.ask(message).body.memory
    assert agent.recall("bees") == ["keeps bees"]
    agent.forget(memory)

    with listening():
        again = sender.ask(message).body
        late = sender.ask(message | {"key": "never seen"})

    assert (again.memory, again.current.status) == (memory, "forgotten")
    assert problem(late) == (409, "value_forgotten")
    assert agent.recall("bees") == agent.list() == []


def test_a_copy_delayed_behind_a_later_write_changes_nothing(listening, sender, agent):
    memory = agent.save("reads in French").memory
    spanish = sender.commit("replace", memory=memory, revision=1, text="reads in Spanish")
    with listening():
        sender.ask(spanish)
        sender.ask(sender.commit("replace", memory=memory, revision=2, text="reads in Italian"))
        assert sender.ask(spanish).body.replayed
    assert agent.list() == ["reads in Italian"]


def test_two_consumers_with_one_delivery_each_leave_one_effect(listening, sender, agent, broker, database_url):
    agent.save("keeps bees")
    with listening(2, QUEUE_REDELIVERY_SECONDS=0.1):
        with holding(database_url, LOCK, ref_of(agent)) as held_up:
            sender.send(sender.commit("save", text="was stung", kind="episode"))
            held_up(2)
        replies = [sender.receive().body, sender.receive().body]
        wait_until(lambda: is_drained(broker))

    assert sorted(reply.replayed for reply in replies) == [False, True]
    assert agent.list(kind="episode") == ["was stung"]


def test_kills_before_the_commit_and_before_the_acknowledgement_leave_one_effect(
    listening, sender, agent, broker, home, new_replica, database_url
):
    agent.save("keeps bees")
    service = new_replica({"KEEPWELL_BROKER_URL": home.broker_url, "KEEPWELL_WORKER_THREADS": "1"})
    service.env |= {"KEEPWELL_QUEUE_REDELIVERY_SECONDS": "0.1", "KEEPWELL_LOCK_WAIT_SECONDS": "120"}
    sender.send(sender.commit("save", "k1", text="was stung", kind="episode"))

    with holding(database_url, LOCK, ref_of(agent)) as held_up, consuming(service) as first:
        held_up(1)
        first.kill()
    assert agent.get("/receipts", key="k1").status_code == 404

    with ExitStack() as running:
        with holding(database_url, LOCK, ref_of(agent)) as held_up:
            second = running.enter_context(consuming(service))
            held_up(1)
            broker.client_pause(120_000, all=False)
        wait_until(lambda: agent.get("/receipts", key="k1").status_code == 200)
        second.kill()
    broker.client_unpause()
    assert not broker.exists(sender.replies)

    with listening():
        assert sender.receive().body.replayed
        wait_until(lambda: is_drained(broker))
    assert agent.list(kind="episode") == ["was stung"]


@pytest.mark.parametrize("sealed", [True, False])
def test_a_message_that_waits_behind_an_erasure_is_refused(listening, sender, agent, database_url, sealed):
    agent.save("keeps bees")
    waited_in_the_broker = sender.commit("save", text="later still")
    with listening():
        with holding(database_url, "LOCK governance_erasure IN SHARE MODE") as held_up:
            erasing = in_thread(lambda: erase(agent, sealed))
            held_up(1)
            sender.send(sender.commit("save", text="too late"))
            held_up(2)
        assert problem(sender.receive()) == (410, "partition_erased")
        assert erasing.result(30).status == "verified"

        assert problem(sender.ask(waited_in_the_broker)) == (410, "partition_erased")
        assert sender.ask(sender.commit("save", text="starts anew")).status == (410 if sealed else 200)


def test_replies_reach_only_the_queue_of_the_credential(listening, sender, broker, agent, neighbour, outsider):
    agent.save("keeps bees")
    bound, foreign = Sender(broker, neighbour.with_key(account="bob")), Sender(broker, outsider)
    asked = sender.message("recall", query="bees")
    with listening():
        assert sender.ask(asked).body.results
        assert problem(bound.ask(asked | {"credential": bound.agent.key})) == (403, "forbidden")
        assert foreign.ask(asked | {"credential": outsider.key}).body.results == []
        redirected = foreign.ask(asked | {"credential": outsider.key, "reply_to": sender.replies})
        assert redirected.body.detail == "reply_to: there is no such field."

        reader = Sender(broker, agent.with_key(["read"]))
        assert problem(reader.ask(reader.commit("save", text="keeps hens"))) == (403, "forbidden")
        revoke_key(authenticate(reader.agent.key).key, "test")
        assert problem(reader.ask(reader.message("recall", query="bees"))) == (401, "unauthenticated")
    assert broker.keys("keepwell.replies.*") == []


def test_a_caller_needs_only_the_broker_rights_that_the_docs_give(listening, sender, broker, home, agent):
    rights = [f"(+lpush ~{REQUESTS})", f"(+brpop ~{sender.replies})"]
    broker.execute_command("ACL SETUSER", "shop", "on", ">secret", *rights)
    with listening(), client_of(home, username="shop", password="secret") as limited:
        assert Sender(limited, agent).ask(sender.commit("save", text="keeps bees")).status == 200
        with pytest.raises(redis.exceptions.NoPermissionError):
            limited.brpop(REQUESTS, 1)


def test_an_invalid_message_is_answered_with_its_cause(listening, sender, agent):
    good = sender.commit("save", text="keeps bees")
    faults = {
        "operation: ": {"operation": "erase"},
        "key: a commit needs": {"key": None},
        "key: only a commit": {"operation": "batch"},
        "issued_at: a write needs": {"issued_at": None},
        "issued_at: must be a date": {"issued_at": "yesterday"},
        "body: ": {"body": []},
        "correlation_id: ": {"correlation_id": "\ud800"},
        "surrogate": {"\ud800": 1},
        "over the limit of 5 MB": {"body": {"text": "x" * 5 * 2**20}},
    }
    with listening():
        for cause, fault in faults.items():
            sender.send(good | fault)
            assert cause in sender.receive().body.detail
    assert agent.list() == []


def test_poison_is_noted_without_its_text_and_blocks_nothing(listening, sender, broker, caplog):
    poison = [b"", b"\xff zqx", b'{"zqx', b'["zqx"]', b'{"credential": ["zqx"]}', b"[" * 10**5, b"zqx" * 7 * 2**20]
    for message in poison:
        sender.send(message)
    with caplog.at_level(logging.DEBUG), listening():
        assert sender.ask(sender.commit("save", text="keeps zqx")).status == 200
        wait_until(lambda: is_drained(broker))

    assert broker.keys() == [b"keepwell.set-aside"]
    assert broker.ttl("keepwell.set-aside") > 0
    notes = [sender.receive("keepwell.set-aside") for _ in poison]
    assert [note.sha256 for note in notes] == [hashlib.sha256(message).hexdigest() for message in poison]
    assert "nobody to answer" in caplog.text
    assert "zqx" not in json.dumps(notes) + caplog.text


def test_unread_replies_expire(listening, sender, broker):
    with listening(QUEUE_REPLY_SECONDS=500):
        sender.send(sender.message("recall", query="bees"))
        wait_until(lambda: broker.exists(sender.replies))
    assert 0 < broker.ttl(sender.replies) <= 500


def test_a_key_over_its_rate_is_slowed_and_loses_no_write(listening, sender, agent, caplog):
    for n in range(4):
        sender.send(sender.commit("save", text=f"number {n}"))
    with listening(RATE_LIMIT=2):
        assert [sender.receive().status for _ in range(4)] == [200] * 4
    assert "over its limit of 2" in caplog.text


@pytest.mark.parametrize("operation", ["commit", "batch"])
def test_a_write_waits_for_the_vault_and_holds_up_no_other(listening, sender, agent, neighbour, broker, operation):
    forget = {"key": "k1", "action": "forget", "memory": agent.save("keeps bees").memory}
    key = get_vault().store.root / account_key_name(ref_of(agent), 1)
    away = key.rename(key.parents[4] / "away")
    put_away(ref_of(agent))
    sender.send(sender.commit(**forget) if operation == "commit" else sender.message("batch", commits=[forget]))

    with listening():
        other = Sender(broker, neighbour)
        try:
            assert other.ask(other.commit("save", text="keeps hens")).status == 200
        finally:
            away.rename(key)
        reply = sender.receive().body

    assert reply.get("results", [reply])[0].outcome == "forgotten"


@pytest.mark.long
def test_a_message_waits_for_the_database_and_sees_the_ledger_applied_after_a_restore(
    installation, listening, broker, server_url, tmp_path, caplog
):
    agent = installation.agent()
    sender = Sender(broker, agent)
    bees = agent.save("keeps bees")
    agent.save("keeps hens")
    installation.pg_dump(tmp_path / "dump")
    agent.forget(bees.memory)
    installation.pg_restore(tmp_path / "dump")

    allow = f"ALTER DATABASE {connection.settings_dict['NAME']} ALLOW_CONNECTIONS "
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(allow + "false")
        with listening():
            sender.send(sender.message("recall", query="bees"))
            wait_until(lambda: "went back to the queue. The database is unavailable" in caplog.text)
            assert not broker.exists(sender.replies)
            admin.execute(allow + "true")

            assert [result.text for result in sender.receive().body.results] == ["keeps hens"]


def test_a_consumer_connects_again_to_a_broker_that_dropped_it(listening, sender, broker):
    with listening():
        assert sender.ask(sender.commit("save", text="keeps bees")).status == 200
        broker.client_kill_filter(_type="normal", skipme=True)
        assert sender.ask(sender.commit("save", text="keeps hens")).status == 200
