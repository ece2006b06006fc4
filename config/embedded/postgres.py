"""The PostgreSQL under a home. It runs for as long as any command holds it.

Three locks in the home say all there is to know, and none survives its holder:
`control` is held while starting or stopping, `users` is shared by the commands,
and `alive` is inherited by every process of the server and of initdb.
"""

import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from psycopg import pq

from config.embedded.home import Home
from config.embedded.locking import is_held, locked
from config.embedded.owner import Owner, owner_of
from config.embedded.packages import POSTGRES, POSTGRES_MAJOR
from memory.base.errors import SetupError

PATIENCE_SECONDS = 300
LOG_BYTES = 10_000_000

# Given on the command line, which outranks anything in postgresql.conf.
SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "unix_socket_directories": "..",  # Relative to the data, so the length of the home's path doesn't matter.
    "unix_socket_permissions": "0700",
    "fsync": "on",
    "synchronous_commit": "on",
    "full_page_writes": "on",
    # Room for a large shared account's index, which each search reads all over. Only pages that are used take memory.
    "shared_buffers": "512MB",
    # An ERROR's own message can quote a parameter. LOG ranks above ERROR here, and keeps FATAL and PANIC.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_parameter_max_length": "0",
    "log_parameter_max_length_on_error": "0",
    "log_checkpoints": "off",
}
INITDB = ["--username=keepwell", "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--no-instructions"]
# The built-in locale doesn't change with the system's libraries, so an upgrade of them can't spoil an index.
LOCALE = ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]


def program(name: str) -> Path:
    """The path of pg_dump, pg_restore, psql or another of PostgreSQL's programs, installed if need be."""
    return POSTGRES.program(name)


class Postgres:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.folder = home.path / "postgres"
        self.data = self.folder / "data"
        self.log = home.path / "postgres.log"
        self._control, self._users, self._alive = (home.locks / f"postgres.{n}" for n in ("control", "users", "alive"))

    @contextmanager
    def held(self) -> Iterator[str]:
        """Yields the URL of the running server. The last holder to leave stops it."""
        self.home.create()
        try:
            with locked(self._users, shared=True):
                self.ensure_running()
                yield self.home.database_url
        finally:
            with locked(self._control):
                if not is_held(self._users):
                    self._stop()

    def is_alive(self) -> bool:
        # A cleaner of /tmp may have taken the link that clients connect through.
        return is_held(self._alive) and self.home.short_path.exists()

    def is_ready(self) -> bool:
        return pq.PGconn.ping(f"{self.home.database_url}&connect_timeout=5".encode()) == pq.Ping.OK

    def pid(self) -> int:
        return int((self.data / "postmaster.pid").read_text().partition("\n")[0])

    def ensure_running(self) -> None:
        self.home.create()
        with locked(self._control):
            started = False
            # What is alive but not ready is starting, stopping, or left from a kill and about to notice.
            for _ in self._patiently("start"):
                if is_held(self._alive):
                    if self.is_ready():
                        return
                elif started:
                    raise self._failure("start")
                else:
                    self._start()
                    started = True

    def _start(self) -> None:
        self._check_version()
        postgres = program("postgres")
        if self.log.exists() and self.log.stat().st_size > LOG_BYTES:
            self.log.replace(self.log.with_suffix(".log.1"))
        with owner_of(self.folder) as owner, locked(self._alive) as alive:
            if not self.data.exists():
                self._create(owner, alive)
            # No process of this server lives, but PostgreSQL would believe a process id that has been reused.
            (self.data / "postmaster.pid").unlink(missing_ok=True)
            (self.folder / ".s.PGSQL.5432.lock").unlink(missing_ok=True)
            self.data.chmod(0o700)
            options = [f"--{name}={value}" for name, value in SETTINGS.items()]
            server = self._spawn(owner, alive, [postgres, "-D", f"{owner.folder}/data", *options])
        threading.Thread(target=server.communicate, daemon=True).start()

    def _check_version(self) -> None:
        if self.data.exists() and (found := (self.data / "PG_VERSION").read_text().strip()) != POSTGRES_MAJOR:
            raise SetupError(
                f"The data in {self.data} is of PostgreSQL {found} and this Keepwell runs {POSTGRES_MAJOR}: "
                "back it up with the release that made it, and restore it into a new home."
            )

    def _create(self, owner: Owner, alive: int) -> None:
        """Builds the cluster aside, so that `data` is either whole or absent."""
        draft, named = self.folder / "draft", f"{owner.folder}/draft"
        if draft.exists():
            shutil.rmtree(draft)
        steps: list[tuple[list[str | Path], bytes]] = [
            ([program("initdb"), *INITDB, *LOCALE, named], b""),
            (
                [program("postgres"), "--single", "-D", named, "--exit_on_error=on", "postgres"],
                b"CREATE DATABASE keepwell",
            ),
        ]
        for command, statement in steps:
            step = self._spawn(owner, alive, command)
            step.communicate(statement)
            if step.returncode:
                raise self._failure("create its data")
        draft.rename(self.data)
        os.fsync(owner.descriptor)

    def _spawn(self, owner: Owner, alive: int, command: list[str | Path]) -> subprocess.Popen[bytes]:
        self.log.touch(mode=0o600)
        with self.log.open("ab") as log:
            return owner.spawn(command, log, alive)

    def _stop(self) -> None:
        signalled = False
        for _ in self._patiently("stop"):
            if not is_held(self._alive):
                return
            if not signalled:
                # A server that has only just been started has not written its id yet.
                with suppress(FileNotFoundError, ValueError, ProcessLookupError):
                    os.kill(self.pid(), signal.SIGINT)
                    signalled = True

    def _patiently(self, action: str) -> Iterator[None]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            yield
            time.sleep(0.02)
        raise SetupError(f"PostgreSQL did not {action} in {PATIENCE_SECONDS} seconds: see {self.log}.")

    def _failure(self, action: str) -> SetupError:
        lines = self.log.read_text(errors="replace").splitlines()[-10:]
        causes = [line for line in lines if any(mark in line for mark in ("FATAL:", "PANIC:", "error"))]
        cause = f" ({' '.join(causes[-1].split())})" if causes else ""
        return SetupError(f"PostgreSQL could not {action}{cause}: see {self.log}.")
