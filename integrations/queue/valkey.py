"""A kombu transport for Valkey and Redis whose messages are bare: any client can LPUSH a request and BRPOP a reply.

kombu's own fails on whatever is not its envelope, lets the sender choose the delivery tag and the queue that a message
returns to, logs a message that it cannot restore, and loses one if it is killed between popping and recording it.
"""

import uuid
from typing import Any

from kombu.transport import redis, virtual

# Hands out an overdue delivery, or else the next message, and records it in the same step. The clock is the server's.
TAKE = """
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local tag = redis.call('ZRANGE', KEYS[3], '-inf', now, 'BYSCORE', 'LIMIT', 0, 1)[1]
local body = tag and redis.call('HGET', KEYS[2], tag)
if tag and not body then redis.call('ZREM', KEYS[3], tag) end
if not body then
    tag, body = ARGV[1], redis.call('RPOP', KEYS[1])
    if not body then return nil end
    redis.call('HSET', KEYS[2], tag, body)
end
redis.call('ZADD', KEYS[3], now + ARGV[2], tag)
return {tag, body}
"""


class QoS(redis.QoS):  # type: ignore[misc]
    # What is not acknowledged comes back when it is overdue, however its consumer ended.
    restore_at_shutdown = False

    def append(self, message: Any, delivery_tag: str) -> None:
        virtual.QoS.append(self, message, delivery_tag)


class Channel(redis.Channel):  # type: ignore[misc]
    QoS = QoS
    body_encoding = None

    def take(self, queue: str, timeout: float) -> dict[str, Any] | None:
        keys = [queue, self.unacked_key, self.unacked_index_key]
        with self.conn_or_acquire() as client:
            taken = client.eval(TAKE, len(keys), *keys, uuid.uuid4().hex, self.visibility_timeout)
            if taken is None:
                # Waits for a message, and leaves it where it is.
                client.blmove(queue, queue, timeout, "RIGHT", "RIGHT")
                return None
        return {"body": taken[1], "properties": {"delivery_tag": taken[0].decode()}}

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        with self.conn_or_acquire() as client, client.pipeline() as pipe:
            pipe.lpush(queue, message["body"])
            if milliseconds := message["properties"].get("expiration"):
                pipe.pexpire(queue, milliseconds)
            pipe.execute()


class Transport(redis.Transport):  # type: ignore[misc]
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float) -> None:
        for channel in self.channels:
            for queue in channel.active_queues:
                if message := channel.take(queue, timeout):
                    self._deliver(message, queue)
