"""Looking for a word wherever Keepwell leaves bytes. Each probe must find a control, or its silence proves nothing."""

import base64
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import ProgrammingError, connection, transaction

from memory.models import Deployment
from memory.models.handling import Delete, declared
from memory.vault import ledger
from memory.vault.key_files import account_key_name
from memory.vault.keys import get_vault
from operations.drill.checks import NotReached, require
from operations.drill.stage import Stage

# Of a table with more rows, only the scratch account's are read, if it says whose they are.
LARGE = 100_000
CHUNK_BYTES = 1 << 22
OVERLAP_BYTES = 100
# From PostgreSQL's catalogue and not from the models, so that a table which nothing declares is read too.
TABLES = """
    SELECT c.oid::regclass::text, c.reltuples,
        array_agg(quote_ident(a.attname)) FILTER (WHERE t.typcategory IN ('S', 'A', 'U') AND t.typname <> 'vector'),
        min(a.attname::text) FILTER (WHERE a.attname IN ('account_id', 'account_ref') AND t.typname = 'uuid')
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
    WHERE c.relnamespace = quote_ident(current_schema())::regnamespace AND c.relkind IN ('r', 'm')
        AND a.attnum > 0 AND NOT a.attisdropped AND has_table_privilege(c.oid, 'SELECT')
    GROUP BY c.oid ORDER BY 1"""


def spellings(word: str) -> list[bytes]:
    """As text, as PostgreSQL prints bytes, and in base64 at each alignment. All in lower case."""
    # Without its first letter, which may be a capital, and would then be encoded otherwise.
    raw = word[1:].encode()
    return [raw, raw.hex().encode(), *(base64.b64encode(b"." * n + raw)[4:-4].lower() for n in range(3))]


def _pattern(word: str) -> str:
    return "|".join(re.escape(spelling.decode()) for spelling in spellings(word))


def _holds(data: bytes, word: str) -> bool:
    lowered = data.lower()
    return any(spelling in lowered for spelling in spellings(word))


def _query(statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else []


def _judge(found: list[tuple[str, bool, bool]]) -> None:
    """Each place, with whether it shows the canary and the control."""
    showing = [place for place, canary, _ in found if canary]
    require(not showing, f"It can be read in {', '.join(showing)}.")
    require(any(control for *_, control in found), "The probe did not find its control, so it proves nothing.")


class Probes:
    """Made before anything is planted, since only what is written from then on can hold a canary."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.ledger_position = Deployment.objects.get().ledger_position
        # A file system's clock is coarser than ours.
        self.began = time.time() - 5

    def tables(self) -> str:
        found, narrowed = [], 0
        for table, rows, columns, owner in _query(TABLES):
            narrowed += (narrow := bool(owner and rows > LARGE))
            mine, parameters = (f"WHERE {owner} = %s", [self.stage.ref]) if narrow else ("", [])
            texts = f"SELECT ROW({', '.join(columns or ())})::text AS text FROM {table} {mine}"
            found.append((table, *self._search(texts, *parameters)))
        _judge(found)
        return f"{len(found)} tables" + (f", {narrowed} of them by the account's rows alone." if narrowed else ".")

    def statistics(self) -> str:
        with transaction.atomic():
            try:
                _query("CREATE TEMPORARY TABLE drill_control (word text) ON COMMIT DROP")
            except ProgrammingError:
                raise NotReached("The database's role may not make the temporary table of the control.") from None
            _query("INSERT INTO drill_control VALUES (%s), (%s)", self.stage.control, self.stage.control)
            _query("ANALYZE drill_control")
            _judge([("pg_stats", *self._search("SELECT s::text AS text FROM pg_stats s"))])
        return ""

    def vault(self) -> str:
        objects = dict(self._vault_objects())
        # A forget's entry names the namespace.
        canary, control = self.stage.canary, self.stage.namespace.name
        _judge([(name, _holds(data, canary), _holds(data, control)) for name, data in objects.items()])
        return f"{len(objects)} objects."

    def files(self) -> str:
        try:
            control = tempfile.NamedTemporaryFile("w", dir=settings.HOME.path, prefix=".drill-")  # noqa: SIM115
        except OSError as error:
            raise NotReached(f"The home cannot take the control ({error.strerror}).") from None
        found = []
        with control:
            print(self.stage.control, file=control, flush=True)
            for path in settings.HOME.path.rglob("*"):
                try:
                    with suppress(FileNotFoundError):
                        if path.is_file() and path.stat().st_mtime >= self.began:
                            found.append((str(path), *self._read(path)))
                except OSError as error:
                    raise NotReached(f"{path} cannot be read ({error.strerror}).") from None
        _judge(found)
        return f"{len(found)} files changed since the drill began."

    def has_key(self) -> bool:
        return get_vault().store.holds_copy(account_key_name(self.stage.ref, 1))

    def tables_with_rows(self) -> list[str]:
        """Those that hold rows of the account, apart from the stubs that an erasure is declared to leave."""
        stubs = {model._meta.db_table for model, handling in declared() if not isinstance(handling.erase, Delete)}
        owned = [(table, owner) for table, _, _, owner in _query(TABLES) if owner and table not in stubs]
        return [
            table for table, by in owned if _query(f"SELECT 1 FROM {table} WHERE {by} = %s LIMIT 1", self.stage.ref)
        ]

    def _search(self, texts: str, *parameters: Any) -> tuple[bool, bool]:
        statement = f"SELECT bool_or(text ~* %s), bool_or(text ~* %s) FROM ({texts} OFFSET 0) texts"
        ((canary, control),) = _query(statement, _pattern(self.stage.canary), _pattern(self.stage.control), *parameters)
        return bool(canary), bool(control)

    def _vault_objects(self) -> Iterator[tuple[str, bytes]]:
        store, key = get_vault().store, account_key_name(self.stage.ref, 1)
        if stored := store.get(key):
            yield key, stored.data
        for number in count(self.ledger_position + 1):
            if (entry := ledger.read(store, number)) is None:
                return
            yield ledger.entry_name(number), entry

    def _read(self, path: Path) -> tuple[bool, bool]:
        canary, control, data = False, False, path.name.encode(errors="replace")
        with path.open("rb") as file:
            while True:
                data = data[-OVERLAP_BYTES:] + (chunk := file.read(CHUNK_BYTES))
                canary, control = canary or _holds(data, self.stage.canary), control or _holds(data, self.stage.control)
                if not chunk:
                    return canary, control
