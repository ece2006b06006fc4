"""Gets the database ready for a command: running, reachable, with pgvector, and migrated."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from config.embedded.postgres import Postgres, program
from governance.metrics.sharing import sharing
from governance.recovery import startup
from memory.base.errors import SetupError
from memory.language.terms import analyser

# Two 32-bit keys, which PostgreSQL keeps apart from every lock taken with one 64-bit key.
MIGRATION_LOCK = (int.from_bytes(b"keep"), int.from_bytes(b"well"))
HIDDEN_PGVECTOR = """
    SELECT extnamespace::regnamespace::text, quote_ident(session_user), quote_ident(current_database()),
        current_setting('search_path')
    FROM pg_extension WHERE extname = 'vector' AND to_regtype('vector') IS NULL"""


def embedded() -> Postgres | None:
    return None if os.environ.get("DATABASE_URL") else Postgres(settings.HOME)


def programs() -> Path | None:
    """The folder of the embedded server's own programs. Those for another server are on PATH."""
    return program("pg_dump").parent if embedded() else None


def running() -> AbstractContextManager[object]:
    server = embedded()
    return server.held() if server else nullcontext()


@contextmanager
def reachable() -> Iterator[None]:
    """Holds a database that has pgvector, and leaves its tables as they are."""
    with running():
        with _connect() as direct:
            _check_pooler(direct)
            _ensure_pgvector(direct)
            _check_search_path(direct)
        try:
            yield
        finally:
            disconnect()


@contextmanager
def prepared() -> Iterator[None]:
    """Holds a database that memories can be read from and written to."""
    with reachable():
        migrate()
        analyser()
        startup.prepare()
        with sharing():
            yield


def migrate() -> None:
    if _has_migrations_to_apply():
        with _connect() as direct, _migration_lock(direct):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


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
    if pooled and settings.DATABASE_POOLER == "none" and not _is_neon_without_pooler(direct):
        raise SetupError(
            "DATABASE_URL leads to a pooler: set KEEPWELL_DATABASE_POOLER to transaction or session. "
            "A proxy that gives each connection a session of its own counts as session."
        )


def _is_neon_without_pooler(direct: psycopg.Connection[Any]) -> bool:
    """Neon's proxy makes up ids too. Its direct host is named after the endpoint, and its pooler adds `-pooler`."""
    endpoint = direct.execute("SELECT current_setting('neon.endpoint_id', true)").fetchone()
    return endpoint == (direct.info.host.partition(".")[0],)


def _ensure_pgvector(direct: psycopg.Connection[Any]) -> None:
    found = direct.execute("SELECT installed_version FROM pg_available_extensions WHERE name = 'vector'").fetchone()
    if found is None:
        raise SetupError("The database server has no pgvector: install that extension there, or unset DATABASE_URL.")
    if found[0] is None:
        try:
            with _migration_lock(direct):
                direct.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except (psycopg.ProgrammingError, psycopg.NotSupportedError, psycopg.InternalError) as error:
            raise SetupError(
                f"pgvector is not enabled in the database ({error.diag.message_primary}): "
                "have a superuser, or the service's admin, run CREATE EXTENSION vector in it."
            ) from error


def _check_search_path(direct: psycopg.Connection[Any]) -> None:
    """The path is not set from here, since behind a pooler a session's setting would not last."""
    if hidden := direct.execute(HIDDEN_PGVECTOR).fetchone():
        schema, role, database, path = hidden
        schemas = ", ".join(dict.fromkeys(filter(None, [*map(str.strip, path.split(",")), schema])))
        raise SetupError(
            f"pgvector is in the schema {schema}, where the role {role} does not find it: have an admin run "
            f"`GRANT USAGE ON SCHEMA {schema} TO {role}; "
            f"ALTER ROLE {role} IN DATABASE {database} SET search_path = {schemas}`."
        )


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
