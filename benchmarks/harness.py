"""Starts Keepwell as shipped, and talks to it over one kept-alive connection."""

import http.client
import json
import os
import platform
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from tests.support.servers import Service

Json = dict[str, Any]
BATCH = 100
INDEXING_SECONDS = 600


class Client:
    """On http.client, so that little of what is timed is the client's own work."""

    def __init__(self, port: int, key: str) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def another(self) -> "Client":
        return Client(self.connection.port, self.headers["Authorization"].removeprefix("Bearer "))

    def close(self) -> None:
        """The next request connects again."""
        self.connection.close()

    def post(self, route: str, body: Json, key: str | None = None) -> Json:
        return self.ask("POST", route, body, key, statuses=(200,))

    def ask(
        self,
        method: str,
        route: str,
        body: Json | None = None,
        key: str | None = None,
        statuses: Sequence[int] = (200, 202),
    ) -> Json:
        headers = self.headers | ({"Idempotency-Key": key} if key else {})
        self.connection.request(
            method, f"/api/v1/{route}", None if body is None else json.dumps(body).encode(), headers
        )
        response = self.connection.getresponse()
        answer = response.read()
        require(response.status in statuses, f"{route} answered {response.status}: {answer[:300]!r}")
        return json.loads(answer)

    def knock(self) -> None:
        """A request that reaches a view and no further: what HTTP and Django cost."""
        self.connection.request("POST", "/api/v1/recall", b"{}")
        with self.connection.getresponse() as response:
            require(response.status == 401 and response.read(), "a request without a key was not refused")

    def save(self, account: str, text: str, key: str) -> Json:
        return self.post("commits", {"account": account, "action": "save", "text": text}, key)

    def recall(self, account: str, query: str, **options: Any) -> list[Json]:
        answer = self.post("recall", {"account": account, "query": query, **options})
        require(not answer["degraded"], f"a recall was degraded: {answer['degraded']}")
        require(not answer["freshness"]["unindexed"], "a recall ran while some memories had no vector")
        return answer["results"]

    def context(self, account: str, query: str, mode: str = "research", **options: Any) -> Json:
        run = self.post("runs", {"account": account, "mode": mode})
        answer = self.post(f"runs/{run['id']}/context", {"query": query, **options})
        require(not answer["degraded"], f"a context was degraded: {answer['degraded']}")
        return answer

    def load(self, account: str, memories: Sequence[Json], run: str = "") -> list[str]:
        """Saves the memories, waits until each has its vector, and returns their ids. The same `run` saves once."""
        ids, numbered, run = [], list(enumerate(memories)), run or uuid.uuid4().hex
        for start in range(0, len(memories), BATCH):
            commits = [{"key": f"{run}-{n}", "action": "save", **each} for n, each in numbered[start : start + BATCH]]
            for result in self.post("commits/batch", {"account": account, "commits": commits})["results"]:
                # Real chats hold the odd password, and such a memory has no id.
                is_secret = result.get("code") == "secret_refused"
                require(is_secret or result.get("outcome") == "saved", f"a memory was not saved: {result}")
                ids.append(result.get("memory", ""))
        deadline = time.monotonic() + INDEXING_SECONDS
        while self.post("recall", {"account": account, "query": "anything"})["freshness"]["unindexed"]:
            require(time.monotonic() < deadline, "some memories never got their vectors")
            time.sleep(0.5)
        return ids


def require(condition: object, problem: str) -> None:
    if not condition:
        raise SystemExit(f"No figures: {problem}.")


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="keepwell-bench-") as folder:
        yield Path(folder)


@contextmanager
def serving(home: Path | None = None) -> Iterator[tuple[Service, Client]]:
    """By default a new home, with its own PostgreSQL and the default settings."""
    with (
        temporary_folder() as new,
        Service(home or new) as service,
        closing(Client(service.port, service.create_key("bench"))) as client,
    ):
        yield service, client


@contextmanager
def keepwell(home: Path | None = None) -> Iterator[Client]:
    with serving(home) as (_, client):
        yield client


def print_machine() -> None:
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, "
        f"Python {platform.python_version()}"
    )


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    print()
    for row in chain([heading, ["---"] * len(heading)], rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
