"""What must be true before a backup may take the database's place."""

import hashlib
import time
from collections import Counter
from itertools import count
from typing import Any

import psycopg
from django.db.migrations.loader import MigrationLoader

from governance.backup.archive import Manifest
from governance.recovery.entry_kinds import heading_of
from governance.recovery.first_format import GivingUp
from memory.base.errors import SetupError
from memory.vault import ledger
from memory.vault.copying import destroyed_keys
from memory.vault.key_files import ACCOUNT_KEYS, KeyFiles, account_key_name
from memory.vault.keys import Vault
from memory.vault.stores import for_each

# A server takes a moment to notice that a client has gone.
LINGER_SECONDS = 1
OTHERS = """
    SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user
    AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""


def check_release(manifest: Manifest) -> None:
    migrations = MigrationLoader(None).disk_migrations
    known = {*migrations, *(tuple(old) for migration in migrations.values() for old in migration.replaces)}
    if not known.issuperset(manifest.migrations):
        raise SetupError(
            f"The backup was made by a later release ({manifest.release}): upgrade Keepwell to restore it."
        )


def check_vault(manifest: Manifest, vault: Vault) -> Counter[str]:
    """Returns the kinds of the ledger entries that the backup has missed."""
    newer = SetupError(f"The backup is newer than the vault at {vault.store.location}: put its newest copy in place.")
    if manifest.last_entry:
        last = ledger.read(vault.store, manifest.last_entry)
        if last is None or hashlib.sha256(last).hexdigest() != manifest.last_entry_sha256:
            raise newer
    missed = _missed_entries(manifest, vault)
    kinds = Counter(heading_of(number, entry).kind for number, entry in missed.items())
    needed = {account_key_name(account, generation) for account, generation in manifest.keys}
    erased = destroyed_keys(missed.values())
    if needed.difference(vault.store.list(ACCOUNT_KEYS), erased):
        raise newer
    with_keyrings = set(manifest.keyrings)
    keys = (KeyFiles(vault, *each) for each in manifest.keys if each[0] in with_keyrings)
    if any(for_each(KeyFiles.lacks_a_keyring, (files for files in keys if files.name not in erased))):
        raise newer
    for number, entry in missed.items():
        if heading_of(number, entry).kind == "give_up_format_1":
            decision = GivingUp.model_validate_json(entry)
            if decision.closes(manifest.old_keys_needed):
                raise SetupError(f"The backup cannot be opened. {decision.refusal()}")
    return kinds


def _missed_entries(manifest: Manifest, vault: Vault) -> dict[int, bytes]:
    applied, missed = set(manifest.applied), {}
    for number in count(manifest.ledger_position + 1):
        entry = ledger.read(vault.store, number)
        if entry is None:
            break
        if number not in applied:
            missed[number] = entry
    if ledger.entry_name(number) <= max(vault.store.list("ledger/"), default=""):
        raise SetupError(f"The vault has lost ledger entry {number}: put it back from a copy.")
    return missed


def check_database(direct: psycopg.Connection[Any], manifest: Manifest, vault: Vault) -> None:
    """It must be empty, or this vault's and no newer than it."""
    if _value(direct, "SELECT current_schema()") != manifest.database_schema:
        raise SetupError(
            f"The backup is of the schema {manifest.database_schema}, which DATABASE_URL does not lead to."
        )
    tables = {name for (name,) in direct.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")}
    if "memory_deployment" not in tables:
        if tables - {"django_migrations"}:
            raise SetupError("The database holds tables that are not Keepwell's: restore into an empty one.")
    elif _value(direct, "SELECT vault_id FROM memory_deployment") not in (None, vault.id):
        raise SetupError("The database belongs to another vault: restore into an empty one.")
    elif (last := _value(direct, "SELECT max(number) FROM memory_appliedentry")) and not ledger.read(vault.store, last):
        # It holds the only record of some forgets and erasures.
        raise SetupError(
            "The vault is older than the database that would be replaced: "
            "put its newest copy in place, or restore into an empty database."
        )


def check_unused(direct: psycopg.Connection[Any]) -> None:
    deadline = time.monotonic() + LINGER_SECONDS
    while others := _value(direct, OTHERS):
        if time.monotonic() > deadline:
            raise SetupError(
                f"The database is in use (other connections: {others}): stop every Keepwell process, then restore."
            )
        time.sleep(0.05)


def _value(direct: psycopg.Connection[Any], query: str) -> Any:
    row = direct.execute(query.encode()).fetchone()
    return row[0] if row else None
