"""Gets the database ready for a command: running, reachable, with pgvector, and migrated."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from config.embedded.postgres import Postgres, program
from governance import startup
from governance.metrics.sharing import sharing
from memory.errors import SetupError
from memory.recall.terms import analyser

# Two 32-bit keys, which PostgreSQL keeps apart from every lock taken with one 64-bit key.
MIGRATION_LOCK = (int.from_bytes(b"keep"), int.from_bytes(b"well"))


def embedded() -> Postgres | None:
    return None if os.environ.get("DATABASE_URL") else Postgres(settings.HOME)


def programs() -> Path | None:
    """The folder of the embedded server's own programs. Those for another server are on PATH."""
    return program("pg_dump").parent if embedded() else None


@contextmanager
def reachable() -> Iterator[None]:
    """Holds a database that has pgvector, and leaves its tables as they are."""
    server = embedded()
    with server.held() if server else nullcontext():
        with _connect() as direct:
            _check_pooler(direct)
            _ensure_pgvector(direct)
        try:
            yield
        finally:
            disconnect()


@contextmanager
def prepared() -> Iterator[None]:
    """Holds a database that memories can be read from and written to."""
    with reachable():
        if _has_migrations_to_apply():
            with _connect() as direct, _migration_lock(direct):
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        analyser()
        startup.prepare()
        with sharing():
            yield


def disconnect() -> None:
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def _connect() -> psycopg.Connection[Any]:
    # Not from the pool, which reports every cause of failure as a timeout.
    try:
        return psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0].removeprefix("connection failed: ")
        raise SetupError(f"Cannot reach the database ({' '.join(cause.split())}): check DATABASE_URL.") from error


def _check_pooler(direct: psycopg.Connection[Any]) -> None:
    """A pooler makes up the process id that it gives a client. Its mode cannot be seen from here."""
    pooled = direct.execute("SELECT pg_backend_pid()").fetchone() != (direct.info.backend_pid,)
    if pooled and settings.DATABASE_POOLER == "none":
        raise SetupError("DATABASE_URL leads to a pooler: set KEEPWELL_DATABASE_POOLER to transaction or session.")


def _ensure_pgvector(direct: psycopg.Connection[Any]) -> None:
    found = direct.execute("SELECT installed_version FROM pg_available_extensions WHERE name = 'vector'").fetchone()
    if found is None:
        raise SetupError("The database server has no pgvector: install that extension there, or unset DATABASE_URL.")
    if found[0] is None:
        try:
            with _migration_lock(direct):
                direct.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except psycopg.errors.InsufficientPrivilege as error:
            raise SetupError(
                "pgvector is not enabled in the database: have a superuser run CREATE EXTENSION vector in it."
            ) from error


def _has_migrations_to_apply() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def _migration_lock(direct: psycopg.Connection[Any]) -> Iterator[None]:
    """A transaction's lock, since behind a pooler a session's would stay with a connection that others go on to use.

    Polled, since a waiting statement would block CREATE INDEX CONCURRENTLY.
    """
    while True:
        with direct.transaction():
            taken = direct.execute("SELECT pg_try_advisory_xact_lock(%s::int, %s::int)", MIGRATION_LOCK).fetchone()
            if taken == (True,):
                # This also ends the snapshot of the statement above, which would block that too.
                direct.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                yield
                return
        time.sleep(0.1)
