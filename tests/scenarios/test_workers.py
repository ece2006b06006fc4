"""Real workers and brokers: as `serve` runs them, and as roles of their own."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
import redis

from config.embedded.packages import VALKEY
from tests.config.helpers import descendants, is_running
from tests.support.agents import Agent, ok, over_http, refused
from tests.support.embedding_server import EmbeddingServer
from tests.support.servers import Service, free_port, fresh_database, processes, wait_until
from tests.support.stack import QUICK, is_indexed, stack_at


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with stack_at(tmp_path_factory.mktemp("workers") / "a home, with spaces and a long name" / ("é" * 40)) as stack:
        yield stack


@pytest.mark.parametrize("part", ["broker", "worker"])
@pytest.mark.long
def test_serve_replaces_a_killed_part_and_the_work_gets_done(stack, part):
    agent = stack.new_agent()
    stack.owe_a_vector(agent, "keeps bees")
    assert agent.search("bees").freshness.unindexed == 1

    stack.kill(part)
    stack.embedder.mode = "working"

    wait_until(lambda: is_indexed(agent))
    assert wait_until(lambda: stack.processes(part))


def test_a_slow_job_keeps_its_lease_until_its_worker_stops_answering(stack):
    agent = stack.new_agent()
    ref = stack.owe_a_vector(agent, "keeps bees").account_ref
    stack.embedder.asked.clear()
    stack.embedder.mode = "hanging"

    def job(columns):
        return stack.sql(f"SELECT {columns} FROM memory_job WHERE account_id = %s", ref)[0]

    # Only a heartbeat moves the end of a lease.
    seen = set()

    def renewed_past_its_first_end():
        state, lease, end, now = job("state, lease, due_at, now()")
        seen.add((lease, end))
        return state == "running" and any(held == lease and first < now < end for held, first in seen)

    wait_until(renewed_past_its_first_end)
    assert job("attempts") == (1,)
    (worker,) = stack.processes("worker")
    os.kill(worker, signal.SIGSTOP)
    try:
        wait_until(lambda: job("due_at < now()")[0])
        stack.embedder.release()
        healed = stack.service.run("heal")
        assert job("state, attempts") == ("done", 2), healed.stderr
        stored = stack.sql("SELECT id FROM memory_vector WHERE account_id = %s", ref)
    finally:
        os.kill(worker, signal.SIGCONT)

    assert is_indexed(agent)
    assert len(stored) == 1
    assert stack.sql("SELECT id FROM memory_vector WHERE account_id = %s", ref) == stored


def test_no_process_goes_on_using_a_key_that_another_destroyed(stack):
    stack.embedder.mode = "working"
    agent = stack.new_agent()
    agent.save("keeps bees")
    assert agent.recall("bees") == ["keeps bees"]

    erased = stack.service.run("erase", "--namespace", "shop", "--account", agent.account, "--unsealed", "--yes")

    assert erased.returncode == 0, erased.stderr
    assert agent.recall("bees") == []
    agent.save("plays the oboe")
    # A process that never held the old key can read what was written after it.
    code = (
        "from memory.models import Revision; from memory.access.accounts import Address; "
        f"ref = Address.named('shop', '{agent.account}').ref; "
        "print([r.content.text for r in Revision.objects.filter(account=ref)])"
    )
    assert stack.service.run("shell", "-v0", "-c", code).stdout == "['plays the oboe']\n"


@pytest.mark.long
def test_serve_stops_every_part_quietly_and_reindexes_for_a_new_model_at_its_next_start(stack):
    stack.embedder.mode = "working"
    agent, sealed = stack.new_agent(), stack.new_agent()
    ref = agent.save("keeps bees").account_ref
    ok(sealed.post("/erasures", "erase", sealed=True))
    parts = [pid for part in ("web", "worker", "broker", "database") for pid in stack.processes(part)]
    parts += descendants(stack.service.process.pid)

    stack.service.process.terminate()

    assert stack.service.process.wait(60) == 0
    wait_until(lambda: not any(map(is_running, parts)), 10)
    assert "shutdown" not in stack.service.log
    stack.embedder.dimensions = 128
    stack.service.env |= stack.embedder.environment()
    stack.service.start()
    assert agent.recall("bees") == ["keeps bees"]
    wait_until(lambda: is_indexed(agent), 60)
    assert stack.sql("SELECT length(ciphertext) FROM memory_vector WHERE account_id = %s", ref) == [(192 + 37,)]
    refused(sealed.commit("save", text="keeps bees"), 410, "partition_erased")


@contextmanager
def valkey(port, folder):
    command = [VALKEY.program("valkey-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            assert any(b"Ready to accept connections" in line for line in server.stdout)
            with redis.Redis("127.0.0.1", port) as client:
                yield client
        finally:
            server.kill()


def test_web_and_worker_run_alone_and_a_broker_that_is_down_or_emptied_only_delays_work(server_url, tmp_path):
    port = free_port()
    with fresh_database(server_url) as url, EmbeddingServer() as embedder:
        env = QUICK | embedder.environment() | {"KEEPWELL_BROKER_URL": f"valkey://127.0.0.1:{port}/0"}
        with Service(tmp_path, env, database_url=url, role="web") as web:
            agent = Agent(over_http(web.url), web.create_key("shop"), "shop")
            embedder.mode = "failing"
            agent.save("saved with the broker down")
            with valkey(port, tmp_path) as broker:
                agent.on("bob").save("saved before the broker was emptied")
                wait_until(lambda: broker.llen("keepwell.default"))
                broker.flushall()
                embedder.mode = "working"
                assert not is_indexed(agent)

                with Service(tmp_path, env, database_url=url, role="worker") as worker:
                    wait_until(lambda: is_indexed(agent) and is_indexed(agent.on("bob")))

                    assert [bool(processes(worker, part)) for part in ("worker", "web", "broker")] == [1, 0, 0]
                    assert [bool(processes(web, part)) for part in ("worker", "web", "broker")] == [0, 1, 0]
