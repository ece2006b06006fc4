"""Plain SQL for the paths that every request takes, where building an ORM query costs more than running it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, JSONField, Model
from pydantic_core import from_json

M = TypeVar("M", bound=Model)
# PostgreSQL takes 65,535, and plans a statement of many steps slowly.
MOST_PARAMETERS = 4000
ROWS_PER_INSERT = 200
Parameters = Sequence[Any] | Mapping[str, Any]


def query(statement: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        rows: list[tuple[Any, ...]] = cursor.fetchall()
        return rows


@cache
def _fields(model: type[Model]) -> tuple["Field[Any, Any]", ...]:
    return tuple(model._meta.concrete_fields)


@cache
def columns(model: type[Model], alias: str) -> str:
    """The select list that `instances` expects for a model."""
    return ", ".join(f'{alias}."{field.column}"' for field in _fields(model))


def instances(row: Sequence[Any], *models: type[Model]) -> list[Any]:
    """Split a row into one instance for each model (None where an outer join found none), then the other columns."""
    found: list[Any] = []
    for model in models:
        fields = _fields(model)
        values, row = row[: len(fields)], row[len(fields) :]
        if all(value is None for value in values):
            found.append(None)
            continue
        values = [
            from_json(value) if isinstance(field, JSONField) and value is not None else value
            for field, value in zip(fields, values, strict=True)
        ]
        found.append(model.from_db(DEFAULT_DB_ALIAS, [], values))
    return [*found, *row]


def write(inserts: Iterable[Model], updates: Iterable[Model] = ()) -> None:
    """Insert and update rows of any tables, in one statement unless they are very many. Ids are not read back."""
    steps: list[str] = []
    parameters: list[Any] = []

    def send() -> None:
        query("WITH " + ", ".join(f"step{n} AS ({step})" for n, step in enumerate(steps)) + " SELECT", parameters)
        steps.clear()
        parameters.clear()

    for step, values in chain(_inserts(inserts), map(_update, updates)):
        steps.append(step)
        parameters += values
        if len(parameters) >= MOST_PARAMETERS:
            send()
    if steps:
        send()


def _inserts(rows: Iterable[Model]) -> Iterator[tuple[str, list[Any]]]:
    tables: dict[type[Model], list[Model]] = {}
    for row in rows:
        tables.setdefault(type(row), []).append(row)
    for model, all_rows in tables.items():
        fields = [field for field in _fields(model) if field is not model._meta.auto_field]
        names = ", ".join(f'"{field.column}"' for field in fields)
        for start in range(0, len(all_rows), ROWS_PER_INSERT):
            some = all_rows[start : start + ROWS_PER_INSERT]
            places = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(some))
            values = [value for row in some for value in _values(row, fields)]
            yield f"INSERT INTO {model._meta.db_table} ({names}) VALUES {places}", values


def _update(row: Model) -> tuple[str, list[Any]]:
    meta = row._meta
    fields = [field for field in _fields(type(row)) if not field.primary_key]
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {meta.db_table} SET {assignments} WHERE {meta.pk.column} = %s", _values(row, [*fields, meta.pk])


def _values(row: Model, fields: Iterable["Field[Any, Any]"]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields]
