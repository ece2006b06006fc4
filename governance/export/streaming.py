"""Exporting an account: all that is held about it, from one snapshot, a page at a time."""

import logging
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import psycopg
from django.db import connection, models
from django.http import StreamingHttpResponse

from governance.export import document, records
from memory.access import accounts
from memory.access.accounts import Address
from memory.api.problems import as_refusal
from memory.base import sql
from memory.base.caches import put_away
from memory.base.errors import PartitionErased
from memory.models import Account, AuditEvent
from memory.vault.account_keys import AccountKey
from memory.vault.keys import get_vault

logger = logging.getLogger(__name__)
ROWS_AT_ONCE = 200
CHUNK_BYTES = 64 * 1024

Snapshot = psycopg.Connection[Any]


def export_account(address: Address, actor: str) -> Generator[bytes, None, None]:
    """The document, in chunks. What can be refused is refused by this call, before there is a first byte."""
    account = accounts.readable(address.ref)
    # Before the snapshot, whose rows it must open whatever is forgotten meanwhile.
    key = get_vault().whole_key(account.id, account.generation) if account else None
    AuditEvent.objects.create(
        namespace=address.namespace, account_ref=address.ref, actor=actor, action=records.AUDIT_ACTION
    )
    chunks = _chunks(address, key)
    next(chunks)
    return chunks


def _chunks(address: Address, key: AccountKey | None) -> Generator[bytes, None, None]:
    # A connection of its own, since the fence must be watched from outside the snapshot.
    with connection.wrap_database_errors, closing(psycopg.connect(**connection.get_connection_params())) as snapshot:
        snapshot.isolation_level, snapshot.read_only = psycopg.IsolationLevel.REPEATABLE_READ, True
        snapshot.execute("SET LOCAL TIME ZONE 'UTC'")
        found = snapshot.execute(accounts.SELECT, [address.ref]).fetchone()
        account = sql.instances(found, Account)[0] if found else Account(id=address.ref)
        # The snapshot is taken, and from here on closing the generator closes the connection.
        yield b""
        header = {
            "namespace": address.namespace.name,
            "account": address.name or account.content.get("name"),
            "account_ref": address.ref,
            "generation": account.generation,
        }
        chunk = bytearray()
        for line in document.write(header, _records(snapshot, account, key)):
            if len(chunk) >= CHUNK_BYTES:
                _check_not_erased(account)
                yield bytes(chunk)
                chunk.clear()
            chunk += line
        _check_not_erased(account)
        yield bytes(chunk)


def _records(snapshot: Snapshot, account: Account, key: AccountKey | None) -> Iterator[document.Json]:
    for model, record in records.tables():
        for page in _pages(snapshot, records.rows_of(model, account)):
            _check_not_erased(account)
            for columns in page:
                (row,) = sql.instances(columns, model)
                row.snapshot_key = key if key and key.generation == account.generation else None
                yield records.render(row, record)


def _pages(snapshot: Snapshot, rows: models.QuerySet[Any]) -> Iterator[list[Any]]:
    with snapshot.cursor("export") as cursor:
        cursor.execute(*rows.query.sql_with_params())
        while page := cursor.fetchmany(ROWS_AT_ONCE):
            yield page


def _check_not_erased(account: Account) -> None:
    now = accounts.find(account.id)
    if now and (now.sealed or now.generation != account.generation):
        put_away(account.id)
        raise PartitionErased("account: it was erased while it was being exported.")


def download(address: Address, actor: str) -> StreamingHttpResponse:
    """The export as an attachment, for any view that has authorised its caller."""
    headers = {"Content-Disposition": 'attachment; filename="keepwell-export.json"', "Cache-Control": "no-store"}
    return StreamingHttpResponse(_until_failure(export_account(address, actor)), "application/json", headers=headers)


def _until_failure(chunks: Generator[bytes, None, None]) -> Iterator[bytes]:
    with closing(chunks):
        try:
            yield from chunks
        except Exception as error:
            # The status has been sent, and the web server would log the error's own words. The document stays open.
            refusal = as_refusal(error)
            logger.warning("An export was cut short: %s", refusal.code)
            yield f"This export is incomplete. {refusal.detail}\n".encode()
