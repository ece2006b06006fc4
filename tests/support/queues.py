"""A caller on the queue. It uses a plain Valkey client and the docs, and nothing of kombu's or Keepwell's."""

import hashlib
import json
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime

import redis

from tests.support.agents import Fields
from tests.support.servers import wait_until

REQUESTS = "keepwell.requests"


class Sender:
    def __init__(self, broker, agent):
        self.broker, self.agent = broker, agent
        self.replies = "keepwell.replies." + hashlib.sha256(f"keepwell.replies:{agent.key}".encode()).hexdigest()[:32]

    def message(self, operation, **body):
        return {
            "credential": self.agent.key,
            "operation": operation,
            "issued_at": datetime.now(UTC).isoformat(),
            "correlation_id": uuid.uuid4().hex,
            "body": {"account": self.agent.account, **body},
        }

    def commit(self, action, key=None, **fields):
        return self.message("commit", action=action, **fields) | {"key": key or uuid.uuid4().hex}

    def send(self, message):
        self.broker.lpush(REQUESTS, message if isinstance(message, bytes) else json.dumps(message))

    def receive(self, queue=None):
        popped = self.broker.brpop(queue or self.replies, 90)
        assert popped, "no reply came"
        return json.loads(popped[1], object_hook=Fields)

    def ask(self, message):
        self.send(message)
        reply = self.receive()
        assert reply.correlation_id == message["correlation_id"]
        return reply


def client_of(home, **options):
    return redis.Redis(unix_socket_path=str(home.broker_socket), socket_timeout=120, **options)


def is_drained(broker):
    return not broker.exists(REQUESTS, f"{REQUESTS}.taken", f"{REQUESTS}.due")


@contextmanager
def consuming(service, env=None):
    """`keepwell consume` with a service's settings. The process's `log()` gives its output so far."""
    with tempfile.TemporaryFile("ab+") as output:
        command = [*service.command, "consume"]
        process = subprocess.Popen(command, env=service.env | (env or {}), stdout=output, stderr=output)

        def log():
            output.seek(0)
            return output.read().decode()

        process.log = log
        try:
            wait_until(lambda: process.poll() is not None or "taking requests" in log(), seconds=300)
            assert process.poll() is None, log()
            yield process
        finally:
            process.terminate()
            process.wait(60)
