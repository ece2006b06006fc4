"""Delivering an operation over HTTP, the queue or the command line, once, and recording what came of it."""

import hashlib
import http.client
import json
import uuid
from contextlib import suppress
from queue import Empty, SimpleQueue
from urllib.parse import urlencode

import redis

from tests.faults.answers import note_answer
from tests.faults.requests import OPERATOR_ACTIONS, request_of

PATIENCE_SECONDS = 3


class Replies:
    """Hands each of the queue's replies to the client that waits for it."""

    def __init__(self, cluster):
        self.broker, self.waiting = cluster.broker, {}
        digests = [hashlib.sha256(f"keepwell.replies:{key}".encode()).hexdigest() for key in cluster.keys.values()]
        self.queues = [f"keepwell.replies.{digest[:32]}" for digest in digests]

    def listen(self, over):
        while not over.is_set():
            try:
                if popped := self.broker.brpop(self.queues, 0.2):
                    reply = json.loads(popped[1])
                    self.waiting.get(reply["correlation_id"], SimpleQueue()).put(reply)
            except redis.RedisError:
                over.wait(0.1)


class Doors:
    """One client's connections."""

    def __init__(self, cluster, history, replies, patience=PATIENCE_SECONDS):
        self.cluster, self.history, self.replies = cluster, history, replies
        self.connections = {
            name: http.client.HTTPConnection("127.0.0.1", port, timeout=patience * cluster.slowness)
            for name, port in cluster.ports.items()
        }

    def deliver(self, op):
        inspector = self.cluster.inspector
        if op.action == "forget":
            inspector.copy(op.memory, self.history.now())
        op.start = self.history.now()
        answer = self._import(op) if op.action == "import" else self._ask(op)
        op.end = self.history.now()
        if answer:
            note_answer(op, *answer)
        if op.ok and op.action == "certificate":
            op.copied, op.opens = inspector.try_copy(op.memory)
        elif op.ok and op.action == "make_key":
            self.cluster.keys[op.namespace] = answer[1]["secret"]
        for member in op.members:
            member.start, member.end, member.via, member.inside = op.start, op.end, op.via, True
        self.history.add(op)

    def _ask(self, op):
        credential = self.cluster.operator_key if op.action in OPERATOR_ACTIONS else self.cluster.keys[op.namespace]
        request = request_of(op, self.history.time_of_day)
        return (self._queue if op.via == "queue" else self._http)(op, credential, *request)

    def _import(self, op):
        """An import that fails may have written any of its rows."""
        rows = [{"id": each.text.split()[-1], "text": each.text} for each in op.members]
        return (200, {"results": [{}] * len(rows)}) if self.cluster.import_rows(op.account, rows) else None

    def _http(self, op, credential, method, path, fields):
        connection = self.connections[op.via]
        # A dispatch that is replayed checks nothing.
        key = uuid.uuid4().hex if op.action == "dispatch" else op.key
        headers = {"Authorization": f"Bearer {credential}"} | ({"Idempotency-Key": key} if key else {})
        has_body = method not in ("GET", "DELETE")
        query, body = ("", json.dumps(fields).encode()) if has_body else (f"?{urlencode(fields)}", None)
        try:
            connection.request(method, f"/api/v1/{path}{query}", body, headers)
            response = connection.getresponse()
            data = response.read()
        except (OSError, http.client.HTTPException):
            connection.close()
            return None
        return response.status, json.loads(data) if data.startswith(b"{") else {}

    def _queue(self, op, credential, method, path, fields):
        id = uuid.uuid4().hex
        message = {"credential": credential, "correlation_id": id, "body": fields}
        message |= {"operation": "commit", "key": op.key} if op.key else {"operation": "recall"}
        self.replies.waiting[id] = box = SimpleQueue()
        try:
            with suppress(redis.RedisError, Empty):
                self.cluster.broker.lpush("keepwell.requests", json.dumps(message))
                reply = box.get(timeout=PATIENCE_SECONDS / 2 * self.cluster.slowness)
                return reply["status"], reply["body"]
            return None
        finally:
            del self.replies.waiting[id]

    def close(self):
        for connection in self.connections.values():
            connection.close()
