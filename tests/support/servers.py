"""Real servers for tests: an embedded PostgreSQL, and `keepwell serve` in a process of its own."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from config.embedded.home import Home
from config.embedded.locking import is_held
from config.embedded.postgres import Postgres
from tests.config.helpers import descendants, is_running

KEEPWELL = (sys.executable, "-m", "config.cli")
# These describe the machine. Every other setting of the caller's is kept from the service.
INHERITED = {"KEEPWELL_CACHE", "KEEPWELL_CONDA_MIRROR"}
# Release 0.1.0 has no package `serving`.
PROGRAMS = {"web": rb"config\.(serving\.)?web", "worker": rb"config\.(serving\.)?worker", "broker": rb"valkey-server"}


@contextmanager
def postgres_server():
    """Yields the superuser URL of a new embedded PostgreSQL."""
    with (
        tempfile.TemporaryDirectory(prefix="keepwell-") as folder,
        Postgres(Home(Path(folder).resolve())).held() as url,
    ):
        yield url


@contextmanager
def fresh_database(server_url, template="template1"):
    """Yields the URL of a new database on that server, which is empty unless a template is named."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield url_of(server_url, name)
    finally:
        with psycopg.connect(server_url, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def url_of(server_url, database):
    parts = urlsplit(server_url)
    return f"{parts.scheme}://{parts.netloc}/{database}?{parts.query}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    """Polls for something that another process does, and returns it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition.__name__} did not come true in {seconds} seconds"
        time.sleep(0.02)
    return result


def processes(service, part):
    found = []
    for pid in descendants(service.process.pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            if is_running(pid) and re.search(PROGRAMS[part], Path(f"/proc/{pid}/cmdline").read_bytes()):
                found.append(pid)
    return found


class Service:
    """`keepwell serve`, `web` or `worker` on one home. As a context manager it starts, and leaves no process behind."""

    def __init__(self, home, env=None, *, database_url=None, role="serve", command=KEEPWELL, cwd=None):
        self.home = Path(home).resolve()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.role, self.command, self.cwd = role, list(command), cwd
        self.env = {
            name: value
            for name, value in os.environ.items()
            if name in INHERITED or not name.startswith(("KEEPWELL_", "DATABASE_URL", "DJANGO_"))
        }
        # Or each of the hundreds of processes that the tests start would compile the whole source again.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env |= {"KEEPWELL_HOME": str(self.home), "KEEPWELL_PORT": str(self.port), **(env or {})}
        if database_url:
            self.env["DATABASE_URL"] = database_url
        self.process = None
        self._output = b""
        self._file = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        """Standard output and error of the latest start."""
        if self._file:
            self._output = os.pread(self._file.fileno(), 1 << 26, 0)
        return self._output.decode(errors="replace")

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/readyz", trust_env=False, verify=False).status_code == 200
        return False

    def start(self):
        assert not self.process or self.process.poll() is not None, "already running"
        self._close_log()
        self._file = tempfile.TemporaryFile("ab+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*self.command, self.role],
            env=self.env,
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._file,
            stderr=subprocess.STDOUT,
        )

        def announced():
            assert self.process.poll() is None, f"serve ended with status {self.process.returncode}:\n{self.log}"
            return ("worker is starting" if self.role == "worker" else f"ready at {self.url}") in self.log

        try:
            wait_until(announced, seconds=300)
            if self.role != "worker":
                wait_until(self.is_ready)
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        """Sends SIGTERM and returns the exit status. Also stops the database that a kill left running."""
        if not self.process:
            return None
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
            self.process.wait()
            self._close_log()
            home = Home(self.home)
            if home.locks.exists() and is_held(home.locks / "postgres.alive"):
                with Postgres(home).held():
                    pass
            if home.short_path != home.path and not is_held(home.locks / "postgres.alive"):
                home.short_path.unlink(missing_ok=True)

    def kill(self):
        """SIGKILL. Returns once the port is closed; an embedded database runs on until `start` or `stop`."""
        self.process.kill()
        self.process.wait()

        def port_is_closed():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) != 0

        wait_until(port_is_closed)

    def run(self, *args, env=None, input=None):
        """Another command on the same home."""
        return subprocess.run(
            [*self.command, *map(str, args)],
            env=self.env | (env or {}),
            cwd=self.cwd,
            input=input or "",
            capture_output=True,
            text=True,
            timeout=300,
        )

    def create_key(self, namespace, scopes="read,write"):
        scopes = scopes if isinstance(scopes, str) else ",".join(scopes)
        done = self.run("key", "create", "--namespace", namespace, "--scopes", scopes)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def _close_log(self):
        if self._file:
            self._output = self.log.encode()
            self._file.close()
            self._file = None
