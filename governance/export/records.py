"""Which rows an export holds, and how each is written. The models' own declarations decide."""

import dataclasses
from collections.abc import Iterator
from functools import cache
from typing import Any

from django.db import models
from pydantic import BaseModel

from memory.models import Account, AuditEvent, Memory, Revision
from memory.models.handling import Export, declared

AUDIT_ACTION = "export"
# Columns and content that serve the search index. They change when it is rebuilt, and say nothing about anybody.
BOOKKEEPING: dict[type[models.Model], set[str]] = {
    Account: {"has_key", "size", "changes", "token", "mutes"}
    | {"has_keyring", "in_format_2", "epoch", "leaves", "vectors", "masked_until", "catalogued"},
    Memory: {"space", "changed", "token"},
    Revision: {"terms", "analyser"},
}


def tables() -> Iterator[tuple[type[models.Model], str]]:
    """Each exported model with its type of record: the account first, and any row after those that it refers to."""
    parents_first = reversed(declared())
    for model, handling in sorted(parents_first, key=lambda item: item[0] is not Account):
        if isinstance(handling.export, Export):
            yield model, handling.export.record


def owner_column(model: type[models.Model]) -> str:
    """The one that names a row's account."""
    columns = {field.attname for field in model._meta.concrete_fields}
    return "id" if model is Account else "account_id" if "account_id" in columns else "account_ref"


def rows_of(model: type[models.Model], account: Account) -> models.QuerySet[Any]:
    """In the order of their ids, which for revisions is the order in which they were committed."""
    column = owner_column(model)
    rows = model._default_manager.order_by("pk").filter(**{column: account.id})
    if column == "account_id" and hasattr(model, "generation"):
        # Earlier generations have no key, and leave nothing but keyed hashes.
        return rows.filter(generation=account.generation)
    # Or each export would change the next.
    return rows.exclude(action=AUDIT_ACTION) if model is AuditEvent else rows


@cache
def readable_columns(model: type[models.Model]) -> list[str]:
    """Ciphertexts and keyed digests mean nothing outside, and the header says whose rows these are."""
    return [
        field.attname
        for field in model._meta.concrete_fields
        if not isinstance(getattr(field, "base_field", field), models.BinaryField)
        and field.attname not in {"account_id", "account_ref", "namespace_id", *BOOKKEEPING.get(model, ())}
    ]


def render(row: Any, record: str) -> dict[str, Any]:
    """The row's columns and its opened `content`. A model that defines `exported(fields)` has the last word."""
    model: Any = type(row)
    fields = {name: getattr(row, name) for name in readable_columns(model)}
    if hasattr(model, "content"):
        content = row.content if getattr(row, "ciphertext", True) else None
        if dataclasses.is_dataclass(content) or isinstance(content, BaseModel):
            content = {name: value for name, value in vars(content).items() if name not in BOOKKEEPING.get(model, ())}
        fields["content"] = content
    return {"record": record, **(row.exported(fields) if hasattr(model, "exported") else fields)}
