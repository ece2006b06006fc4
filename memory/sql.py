"""Plain SQL for the paths that every request takes, where building an ORM query costs more than running it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, JSONField, Model
from pydantic_core import from_json

M = TypeVar("M", bound=Model)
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
    """Insert and update rows of any tables in one statement. Generated ids are not read back."""
    database = connections[DEFAULT_DB_ALIAS]
    tables: dict[type[Model], list[Model]] = {}
    for row in inserts:
        tables.setdefault(type(row), []).append(row)
    steps: list[str] = []
    parameters: list[Any] = []

    def bind(row: Model, fields: Iterable["Field[Any, Any]"]) -> None:
        parameters.extend(field.get_db_prep_save(getattr(row, field.attname), database) for field in fields)

    for model, rows in tables.items():
        fields = [field for field in _fields(model) if field is not model._meta.auto_field]
        names = ", ".join(f'"{field.column}"' for field in fields)
        values = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
        steps.append(f"INSERT INTO {model._meta.db_table} ({names}) VALUES {values}")
        for row in rows:
            bind(row, fields)
    for row in updates:
        meta = row._meta
        fields = [field for field in _fields(type(row)) if not field.primary_key]
        assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
        steps.append(f"UPDATE {meta.db_table} SET {assignments} WHERE {meta.pk.column} = %s")
        bind(row, [*fields, meta.pk])
    if steps:
        query("WITH " + ", ".join(f"step{n} AS ({step})" for n, step in enumerate(steps)) + " SELECT", parameters)
