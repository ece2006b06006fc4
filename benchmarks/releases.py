"""This checkout and release 0.1.0, each served as shipped, filled by its own engine and called by its own client."""

import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psycopg

from benchmarks.harness import Client, Json, require
from benchmarks.people import Memory
from config.embedded.home import Home
from memory.language.embedders import get_embedder
from tests.support.first_release import FOLDER, ROOT, first_release
from tests.support.servers import Service, wait_until

OLD, NEW = "0.1.0", "now"
NAMESPACE = "bench"
PROGRAMS = Path(__file__).parent / "programs"
SETTLING_SECONDS = 1800
DUE_SOON = "SELECT count(*) FROM memory_job WHERE state IN ('queued', 'running') AND due_at < now() + '90 s'"
PUT_OFF_PASSES = """
    WITH moved AS (
        UPDATE memory_schedule SET due_at = now() + '10 years' WHERE handler IN ('upkeep', 'audit') RETURNING 1
    ) SELECT count(*) FROM moved"""

Accounts = Mapping[str, list[Memory]]


def vectors_for(accounts: Accounts) -> dict[str, np.ndarray]:
    """Both releases have the same model by default."""
    texts = list({text for memories in accounts.values() for _, text in memories})
    return {text: rows[0] for text, rows in zip(texts, get_embedder().embed_texts(texts), strict=True)}


class Host:
    """`programs/host.py`, which has the format of the orders and the answers."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        # Its first line says that its clients are ready.
        self.answer()

    def order(self, **order: str) -> None:
        self.process.stdin.write(json.dumps(order).encode() + b"\n")
        self.process.stdin.flush()

    def answer(self) -> Json:
        line = self.process.stdout.readline()
        require(line, "the clients' process ended")
        return json.loads(line)


class Release:
    """As a context manager it serves the home."""

    def __init__(self, name: str, home: Path, settings: dict[str, str] | None = None) -> None:
        self.name = name
        self.service = Service(home, settings, **(first_release() if name == OLD else {}))
        self.folder, self.python = (FOLDER, FOLDER / ".venv/bin/python") if name == OLD else (ROOT, sys.executable)

    def __enter__(self) -> "Release":
        self.service.start()
        try:
            self.key = self.service.create_key(NAMESPACE, "read,write,govern")
        except BaseException:
            self.service.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.service.stop()

    def client(self) -> Client:
        return Client(self.service.port, self.key)

    def sql(self, statement: str) -> Any:
        """The first value of its answer, if it has one."""
        with psycopg.connect(Home(self.service.home).database_url, autocommit=True) as direct:
            cursor = direct.execute(statement)
            return cursor.fetchone()[0] if cursor.description else None

    def start_learning(self) -> None:
        with closing(self.client()) as client:
            client.ask("PATCH", "namespace", {"learning": "automatic"})

    def fill(self, accounts: Accounts, vectors: Mapping[str, np.ndarray]) -> None:
        """In a process for each core. Returns when the service has done what that left it to do."""
        # The hourly and the daily pass over all accounts would fall into one release's minutes and not the other's.
        wait_until(lambda: self.sql(PUT_OFF_PASSES) == 2)
        listed, count = list(accounts.items()), min(os.cpu_count() or 1, len(accounts))
        fillers = [self._start("fill.py") for _ in range(count)]
        for n, filler in enumerate(fillers):
            with filler.stdin:
                pickle.dump((NAMESPACE, dict(listed[n::count]), vectors), filler.stdin)
        require({filler.wait() for filler in fillers} == {0}, "the accounts could not be filled")
        self.settle()
        self.sql("VACUUM ANALYZE")
        self.sql("CHECKPOINT")

    def settle(self) -> None:
        deadline = time.monotonic() + SETTLING_SECONDS
        while self.sql(DUE_SOON):
            require(time.monotonic() < deadline, f"the jobs of {self.name} never came to an end")
            time.sleep(0.7)

    @contextmanager
    def host(self, clients: int) -> Iterator[Host]:
        with self._start("host.py", self.service.url, str(clients), stdout=subprocess.PIPE) as process:
            try:
                yield Host(process)
            finally:
                process.kill()

    def _start(self, program: str, *arguments: str, stdout: int | None = None) -> subprocess.Popen[bytes]:
        env = self.service.env | {
            "DJANGO_SETTINGS_MODULE": "config.settings",
            "KEEPWELL_KEY": self.key,
            "PYTHONPATH": os.pathsep.join(map(str, [self.folder, self.folder / "client"])),
        }
        command = [self.python, PROGRAMS / program, *arguments]
        return subprocess.Popen(command, env=env, cwd=self.folder, stdin=subprocess.PIPE, stdout=stdout)
