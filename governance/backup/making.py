"""Making a backup: one snapshot of the database, taken while it serves."""

import hashlib
from collections.abc import Generator
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path

from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from psycopg.sql import Identifier

from governance.backup import archive
from governance.backup.programs import Program, connecting
from governance.recovery.first_format import OldKeysNeeded
from memory.base.errors import SetupError
from memory.models import Account, AppliedEntry, Deployment
from memory.vault import ledger
from memory.vault.keys import get_vault


def back_up(path: Path, programs: Path | None) -> archive.Manifest:
    """`programs` is the folder of pg_dump, or None to use PATH."""
    pg_dump = Program.find("pg_dump", programs, at_least=connection.pg_version // 10000)  # type: ignore[attr-defined]
    try:
        archive.check_replaceable(path)
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            cursor.execute("SELECT pg_export_snapshot(), current_schema()")
            snapshot, schema = cursor.fetchone()
            manifest = _describe(pg_dump, schema)
            with closing(_dump(pg_dump, snapshot, schema)) as dump:
                archive.write(path, get_vault(), manifest, dump)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from error
    return manifest


def _describe(pg_dump: Program, schema: str) -> archive.Manifest:
    position = Deployment.objects.get().ledger_position
    applied = sorted(AppliedEntry.objects.filter(number__gt=position).values_list("number", flat=True))
    last = ledger.read(get_vault().store, max([position, *applied]))
    return archive.Manifest(
        vault=get_vault().id,
        made_at=timezone.now(),
        release=version("keepwell"),
        pg_dump=pg_dump.major,
        database_schema=schema,
        migrations=sorted(MigrationRecorder(connection).applied_migrations()),
        ledger_position=position,
        applied=applied,
        last_entry_sha256=hashlib.sha256(last).hexdigest() if last else None,
        keys=list(Account.objects.filter(has_key=True, erasing=False).values_list("id", "generation")),
        keyrings=list(Account.objects.filter(has_keyring=True).values_list("id", flat=True)),
        old_keys_needed=OldKeysNeeded.now(),
    )


def _dump(pg_dump: Program, snapshot: str, schema: str) -> Generator[bytes, None, None]:
    # Ciphertext and vectors hardly compress, but the fastest level undoes their spelling in hex and decimal.
    options = [
        "--format=custom",
        "--compress=1",
        f"--snapshot={snapshot}",
        f"--schema={Identifier(schema).as_string()}",
    ]
    with pg_dump.running(*options, *connecting()) as process:
        assert process.stdout
        yield from iter(partial(process.stdout.read, archive.CHUNK_BYTES), b"")
