"""Plain SQL for the paths that every request takes, where building an ORM query costs more than running it."""

import struct
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, count, islice
from typing import Any

import numpy as np
import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, JSONField, Model, QuerySet
from django.db.models.base import ModelState
from pgvector.django import VectorField
from psycopg.adapt import Dumper
from psycopg.pq import Format
from psycopg.types.json import Jsonb

Parameters = Sequence[Any] | Mapping[str, Any]
Fields = Sequence["Field[Any, Any]"]
EVERY: frozenset[str] = frozenset()
# PostgreSQL takes 65,535, and plans a statement of many steps slowly.
MOST_PARAMETERS = 4000
ROWS_PER_STEP = 200
ROWS_PER_READ = 500
KEPT_CURSORS = 40
KEPT_ROWS = 100


def query(statement: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
    return _run(psycopg.Cursor, statement, parameters)


def query_large(statement: str, parameters: Parameters) -> list[tuple[Any, ...]]:
    """For megabytes, which a cursor that is kept would hold on to."""
    try:
        return query(statement, parameters)
    finally:
        getattr(connections[DEFAULT_DB_ALIAS].connection, "kept_cursors", {}).pop(statement, None)


def _run(kind: type[psycopg.Cursor[Any]], statement: str, parameters: Parameters) -> list[tuple[Any, ...]]:
    """In Django's connection and transaction, on a cursor that has run the statement before and knows its types."""
    database = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    raw = database.connection
    if not hasattr(raw, "kept_cursors"):
        raw.kept_cursors = {}
        raw.adapters.register_dumper(_Packed, _PackedDumper)
    # psycopg knows a statement again by the identity of the string.
    cursor: Any
    statement, cursor = raw.kept_cursors.pop(statement, None) or (statement, kind(raw))
    cursor.format = Format.BINARY
    wrapped = database.make_debug_cursor(cursor) if database.queries_logged else database.make_cursor(cursor)
    wrapped.execute(statement, parameters)
    rows: list[tuple[Any, ...]] = cursor.fetchall()
    # A cursor holds on to its last result.
    if len(rows) <= KEPT_ROWS and len(parameters) < MOST_PARAMETERS // 20:
        raw.kept_cursors[statement] = statement, cursor
        if len(raw.kept_cursors) > KEPT_CURSORS:
            del raw.kept_cursors[next(iter(raw.kept_cursors))]
    return rows


def streamed(rows: QuerySet[Any]) -> Iterator[Any]:
    """By key, since a cursor on the server would not outlast a pooler's transaction."""
    batch = list(rows.order_by("id")[:ROWS_PER_READ])
    while batch:
        yield from batch
        is_last = len(batch) < ROWS_PER_READ
        batch = [] if is_last else list(rows.filter(id__gt=batch[-1].id).order_by("id")[:ROWS_PER_READ])


def array(values: Iterable[str]) -> str:
    """An array of plain words or digits. psycopg takes longer to send a list than PostgreSQL to run most statements."""
    return "{" + ",".join(values) + "}"


def one_of(placeholder: str, values: Collection[Any]) -> tuple[str, Any]:
    """What a column must equal, and its parameter. `ANY` of a single value would be planned anew for every run."""
    listed = list(values)
    return (placeholder, listed[0]) if len(listed) == 1 else (f"ANY({placeholder})", listed)


@cache
def _fields(model: type[Model]) -> Fields:
    return tuple(model._meta.concrete_fields)


@cache
def _names(model: type[Model], only: frozenset[str] = EVERY) -> tuple[str, ...]:
    return tuple(field.attname for field in _fields(model) if not only or field.attname in only)


@cache
def columns(model: type[Model], alias: str, only: frozenset[str] = EVERY) -> str:
    """The select list that `instances` expects for a model. As with a queryset's `only`, the rest are deferred."""
    return ", ".join(f'{alias}."{field.column}"' for field in _fields(model) if field.attname in _names(model, only))


def instances(row: Sequence[Any], *models: type[Model], only: frozenset[str] = EVERY) -> list[Any]:
    """Split a row into one instance for each model, then the other columns."""
    found: list[Any] = []
    for model in models:
        names = _names(model, only)
        # What Model.from_db arrives at, for models with no signals or custom descriptors. It gains 4% on a recall.
        instance = model.__new__(model)
        vars(instance).update(zip(names, row, strict=False))
        instance._state = state = ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        found.append(instance)
        row = row[len(names) :]
    return [*found, *row]


def insert_missing(rows: Iterable[Model]) -> None:
    """As `bulk_create` with `ignore_conflicts`, but it takes the rows a few at a time, however many there are."""
    rows = iter(rows)
    while some := list(islice(rows, ROWS_PER_STEP)):
        _send((f"{step} ON CONFLICT DO NOTHING", values) for step, values in _inserts(some))


def write(inserts: Iterable[Model], updates: Iterable[Model] = ()) -> None:
    """Insert and update any rows, as a rule in one statement: a save takes a quarter less. No id is read back."""
    _send(chain(_inserts(inserts), _updates(updates)))


def _send(all_steps: Iterable[tuple[str, list[Any]]]) -> None:
    steps: list[str] = []
    parameters: list[Any] = []

    def send() -> None:
        pieces = ("WITH " + ", ".join(f"step{n} AS ({step})" for n, step in enumerate(steps)) + " SELECT").split("?")
        numbered = "".join(f"{piece}${n}" for piece, n in zip(pieces[:-1], count(1))) + pieces[-1]
        _run(psycopg.RawCursor, numbered, parameters.copy())
        steps.clear()
        parameters.clear()

    for step, values in all_steps:
        steps.append(step)
        parameters += values
        if len(parameters) >= MOST_PARAMETERS:
            send()
    if steps:
        send()


def _by_table(rows: Iterable[Model]) -> Iterator[tuple[type[Model], list[Model]]]:
    tables: dict[type[Model], list[Model]] = {}
    for row in rows:
        tables.setdefault(type(row), []).append(row)
    for model, all_rows in tables.items():
        for first in range(0, len(all_rows), ROWS_PER_STEP):
            yield model, all_rows[first : first + ROWS_PER_STEP]


def _inserts(rows: Iterable[Model]) -> Iterator[tuple[str, list[Any]]]:
    for model, some in _by_table(rows):
        start, places, read = _insert_plan(model)
        yield start + ", ".join([places] * len(some)), [value for row in some for value in read(row)]


def _updates(rows: Iterable[Model]) -> Iterator[tuple[str, list[Any]]]:
    for model, some in _by_table(rows):
        statement, places, read = _update_plan(model)
        yield statement.format(", ".join([places] * len(some))), [value for row in some for value in read(row)]


@cache
def _insert_plan(model: type[Model]) -> tuple[str, str, Callable[[Model], list[Any]]]:
    fields = [field for field in _fields(model) if field is not model._meta.auto_field]
    names = ", ".join(f'"{field.column}"' for field in fields)
    return f"INSERT INTO {model._meta.db_table} ({names}) VALUES ", f"({', '.join('?' * len(fields))})", _reader(fields)


@cache
def _update_plan(model: type[Model]) -> tuple[str, str, Callable[[Model], list[Any]]]:
    fields, table, key = _fields(model), model._meta.db_table, model._meta.pk.column
    names = ", ".join(f'"{field.column}"' for field in fields)
    assignments = ", ".join(f'"{field.column}" = new."{field.column}"' for field in fields if not field.primary_key)
    places = ", ".join(f"?::{type_of(field)}" for field in fields)
    statement = f"UPDATE {table} SET {assignments} FROM (VALUES {{}}) new({names}) WHERE {table}.{key} = new.{key}"
    return statement, f"({places})", _reader(fields)


def type_of(field: "Field[Any, Any]") -> str:
    """Without its length, to which a cast would cut a longer text."""
    return str(field.cast_db_type(connections[DEFAULT_DB_ALIAS])).partition("(")[0]


def _reader(fields: Fields) -> Callable[[Model], list[Any]]:
    """Gives a row's values as parameters. psycopg adapts all but JSON and vectors as they are."""
    names = [field.attname for field in fields]
    adapted: list[tuple[int, Callable[[Any], Any]]] = [
        (n, _Packed.of if isinstance(field, VectorField) else Jsonb)
        for n, field in enumerate(fields)
        if isinstance(field, JSONField | VectorField)
    ]

    def read(row: Model) -> list[Any]:
        values = list(map(vars(row).__getitem__, names))
        for n, adapt in adapted:
            values[n] = None if values[n] is None else adapt(values[n])
        return values

    return read


class _Packed(bytes):
    """A vector in pgvector's binary form. It is sent without a type, so the column's decides."""

    @classmethod
    def of(cls, vector: Any) -> "_Packed":
        return cls(struct.pack(">HH", len(vector), 0) + np.asarray(vector, ">f4").tobytes())


class _PackedDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: _Packed) -> bytes:
        return obj
