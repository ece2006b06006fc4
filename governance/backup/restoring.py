"""Putting a backup in the database's place, in one transaction."""

import shutil
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import IO

import psycopg
from django.conf import settings
from django.db import connection

from governance.backup import archive, checks
from governance.backup.programs import Program, connecting
from memory.vault.keys import existing_vault

# pg_restore --clean drops only what the backup holds, and would leave the tables of later migrations.
EMPTY_THE_SCHEMA = b"""
BEGIN;
SET LOCAL client_min_messages = error;
SET LOCAL synchronous_commit = on;
-- For the approximate indexes of shared accounts, which take several times as long if they do not fit.
SET LOCAL maintenance_work_mem = '1GB';
SET LOCAL max_parallel_maintenance_workers = 0;
DO $$ DECLARE statement text; BEGIN
    FOR statement IN
        SELECT format('DROP %s IF EXISTS %s CASCADE', found.type, found.identity)
        FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) found
        WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = quote_ident(current_schema())::regnamespace
        AND found.type IN ('table', 'view', 'materialized view', 'sequence', 'function', 'procedure', 'type')
        -- Not what is part of an extension or of a table.
        AND (d.classid, d.objid) NOT IN (SELECT classid, objid FROM pg_depend WHERE deptype IN ('e', 'i'))
    LOOP EXECUTE statement; END LOOP;
END $$;
"""
# pg_restore 17 and later write this near the top, and servers before 17 refuse it.
NEWER_SETTING = b"\nSET transaction_timeout = 0;"


def replace_database(path: Path, programs: Path | None, confirm: Callable[[archive.Manifest], None]) -> Counter[str]:
    """Returns the kinds of the ledger entries to apply next. Whichever process starts first migrates and does so."""
    vault = existing_vault()
    with (
        archive.opened(path, vault, scratch=settings.HOME.path) as (manifest, dump),
        psycopg.connect(**connection.get_connection_params(), autocommit=True) as direct,
    ):
        checks.check_release(manifest)
        pg_restore, psql = (Program.find(name, programs, manifest.pg_dump) for name in ("pg_restore", "psql"))
        checks.check_unused(direct)
        missed = checks.check_vault(manifest, vault)
        checks.check_database(direct, manifest, vault)
        confirm(manifest)
        checks.check_unused(direct)
        _load(pg_restore, psql, dump, manifest.database_schema)
    return missed


def _load(pg_restore: Program, psql: Program, dump: IO[bytes], schema: str) -> None:
    """COMMIT is sent last and by this process, so psql rolls back if any of the three dies."""
    strictly = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
    as_script = ["--file=-", "--no-owner", "--no-privileges", "--no-tablespaces", f"--schema={schema}"]
    with psql.running(*strictly, *connecting(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as session:
        assert session.stdin
        session.stdin.write(EMPTY_THE_SCHEMA)
        with pg_restore.running(*as_script, stdin=dump) as script:
            assert script.stdout
            session.stdin.write(script.stdout.read(4096).replace(NEWER_SETTING, b"", 1))
            shutil.copyfileobj(script.stdout, session.stdin)
        session.stdin.write(b"\nANALYZE;\nCOMMIT;\n")
