"""Puts certificates to the test: it copies a memory's rows before its forget, as a backup would, and tries them after.

This file is both the harness's handle and, in a process with the cluster's source and settings, the inspector itself.
"""

import json
import subprocess
import sys
import threading
from pathlib import Path

ROWS = "SELECT account_id, generation, number, ciphertext FROM memory_revision WHERE memory_id = %s"


def is_inspected(memory):
    """A quarter of them, since each costs a connection and several reads of the vault."""
    return bool(memory) and memory[-1] in "0123"


class Inspector:
    def __init__(self, env, log):
        script = f"import runpy; runpy.run_path({str(Path(__file__))!r})['serve']()"
        command = [sys.executable, "-P", "-m", "config.cli", "shell", "-v0", "-c", script]
        with log.open("w") as errors:
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self._process = subprocess.Popen(command, env=env, text=True, **streams)
        self._lock = threading.Lock()
        self._copied = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def wait_until_ready(self):
        self._ask("try", "nothing")

    def copy(self, memory, now):
        """A copy counts only if it opens."""
        if is_inspected(memory) and memory not in self._copied and self._ask("copy", memory):
            self._copied.setdefault(memory, now)

    def try_copy(self, memory):
        """When it was made and how many of its rows open, or None for what is not known."""
        return (self._copied[memory], self._ask("try", memory)) if memory in self._copied else (None, None)

    def _ask(self, verb, memory):
        with self._lock:
            print(verb, memory, file=self._process.stdin, flush=True)
            line = self._process.stdout.readline()
        assert line, "the inspector has died: see inspector.log"
        return json.loads(line)


def serve():
    import os

    import psycopg

    from memory.base.errors import SetupError, Unavailable
    from memory.models.memories import revision_place
    from memory.vault.keys import get_vault

    def opening(memory, rows):
        key = get_vault().fresh_key(*rows[0][:2]) if rows else None
        return [row for row in rows if key.open_if_held(row[3], revision_place(memory, row[2])) is not None]

    copies = {}
    for verb, memory in map(str.split, sys.stdin):
        try:
            if verb == "copy" and not copies.get(memory):
                with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True, connect_timeout=2) as database:
                    copies[memory] = opening(memory, database.execute(ROWS, [memory]).fetchall())
                count = len(copies[memory])
            else:
                count = len(opening(memory, copies.get(memory, [])))
        except (psycopg.Error, SetupError, Unavailable):
            # A fault, or an erasure has taken the account's key.
            count = None
        print(json.dumps(count), flush=True)
