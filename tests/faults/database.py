"""The cluster's PostgreSQL, on a disk that can fill."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psycopg

from config.embedded.home import Home
from config.embedded.postgres import Postgres, program
from tests.config.helpers import descendants
from tests.support.servers import wait_until


class Database:
    def __init__(self, home, megabytes):
        """With no megabytes, or no right to mount a tmpfs of that size, a limit on files' size fills the disk."""
        self.server = Postgres(Home(home))
        self.url = self.server.home.database_url
        self.socket = self.server.home.short_path / "postgres" / ".s.PGSQL.5432"
        self.megabytes = megabytes

    def __enter__(self):
        with ExitStack() as stack:
            folder = self.server.folder
            self.server.home.create()
            folder.mkdir()
            mount = ["mount", "-t", "tmpfs", "-o", f"size={self.megabytes}m", "keepwell-faults", folder]
            self.mounted = bool(self.megabytes) and subprocess.run(mount, capture_output=True).returncode == 0
            if self.mounted:
                stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
            stack.enter_context(self.server.held())
            self.query("ALTER SYSTEM SET max_wal_size = '96MB'", "SELECT pg_reload_conf()")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def query(self, *statements, database="keepwell"):
        """Returns the last one's rows."""
        with psycopg.connect(self.url, dbname=database, autocommit=True, connect_timeout=30) as direct:
            cursor = [direct.execute(statement) for statement in statements][-1]
            return cursor.fetchall() if cursor.description else []

    def processes(self):
        with suppress(FileNotFoundError):
            return [self.server.pid(), *descendants(self.server.pid())]
        return []

    def signal(self, number):
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def restart(self, crash, meanwhile=lambda: None):
        if crash:
            self.signal(signal.SIGKILL)
        else:
            os.kill(self.server.pid(), signal.SIGINT)

        def stopped():
            return not self.server.is_alive()

        wait_until(stopped)
        meanwhile()
        self.server.ensure_running()

    @contextmanager
    def full(self):
        if self.mounted:
            filler = self.server.folder / "filler"
            try:
                with filler.open("wb", buffering=0) as file, suppress(OSError):
                    for _ in range(self.megabytes):
                        file.write(bytes(2**20))
                yield "tmpfs"
            finally:
                filler.unlink()
            self.server.ensure_running()
        else:
            try:
                # As the database's own user, since root in a container may not set another's limits.
                owner = Path(f"/proc/{self.server.pid()}").stat()
                for pid in self.processes():
                    limit = ["prlimit", f"--pid={pid}", "--fsize=0"]
                    done = subprocess.run(limit, user=owner.st_uid, group=owner.st_gid, capture_output=True)
                    assert done.returncode == 0 or not Path(f"/proc/{pid}").exists(), done.stderr
                yield "file-size limit"
            finally:
                self.restart(crash=True)

    def snapshot(self, copy):
        shutil.rmtree(copy, ignore_errors=True)
        self.restart(crash=False, meanwhile=partial(subprocess.run, ["cp", "-a", self.server.data, copy], check=True))

    def go_back_to(self, copy):
        def swap():
            shutil.rmtree(self.server.data)
            subprocess.run(["cp", "-a", copy, self.server.data], check=True)

        self.restart(crash=False, meanwhile=swap)

    def dump(self, file):
        subprocess.run([program("pg_dump"), "-Fc", "-Z0", "-f", file, self.url], check=True, timeout=300)

    def load(self, file):
        self.query("DROP DATABASE keepwell WITH (FORCE)", "CREATE DATABASE keepwell", database="postgres")
        subprocess.run([program("pg_restore"), "-1", "-d", self.url, file], check=True, timeout=300)
        self.query("ANALYZE")
