"""What a search reads of an account: every record of its export that can hold text."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Any

from cryptography.exceptions import InvalidTag
from django.db import models

from governance.export import records
from governance.models.searches import SkipReason
from memory.access import accounts
from memory.base import sql
from memory.base.errors import Fenced, SetupError, Unavailable
from memory.language.spotting import Sought
from memory.models import Account
from memory.vault.account_keys import AccountKey
from memory.vault.keys import LOOKUP_KEY, get_vault

# What a key or a row that is missing, shredded or damaged raises.
UNREADABLE = (Unavailable, SetupError, InvalidTag, ValueError)
# In the index's order, or the planner would expect an early match and read a table that has none.
HAS_ROWS = "(SELECT {owner} FROM {} WHERE {owner} >= %(id)s ORDER BY {owner} LIMIT 1) = %(id)s"


class Skipped(Exception):
    def __init__(self, reason: SkipReason, cause: str = "") -> None:
        self.reason, self.cause = reason, cause


@dataclass(frozen=True)
class Reader:
    account: Account
    name: str | None
    key: AccountKey | None
    sought: Sought

    def records(self) -> list[str]:
        """The types that it has any of. Building a query for each of the others would be most of the work."""
        tables = searched_tables()
        asked = (HAS_ROWS.format(each._meta.db_table, owner=records.owner_column(each)) for each in tables.values())
        return list(compress(tables, sql.query(f"SELECT {', '.join(asked)}", {"id": self.account.id})[0]))

    def rows(self, record: str) -> models.QuerySet[Any]:
        return records.rows_of(searched_tables()[record], self.account)

    def matches(self, record: str, row: Any) -> dict[str, list[str]]:
        """The texts of each of the row's fields that holds what is sought."""
        row.snapshot_key = self.key
        with _opening():
            fields = records.render(row, record)
        content, others = fields.pop("content", None), _columns_without_text(searched_tables()[record])
        named = {name: value for name, value in fields.items() if name not in others and name != "record"}
        named |= content if isinstance(content, dict) else {"content": content}
        texts = {name: list(_texts(value)) for name, value in named.items() if value}
        return {name: each for name, each in texts.items() if self.sought.is_in(each)}


@contextmanager
def reading(account: Account, sought: Sought) -> Iterator[Reader]:
    """Raises Skipped for an account that may not be read, or cannot be. It takes no lock, and keeps no key."""
    if account.erasing:
        raise Skipped(SkipReason.ERASING)
    try:
        accounts.check_caught_up(account)
    except Fenced:
        raise Skipped(SkipReason.FENCED) from None
    with ExitStack() as stack:
        key = name = None
        if account.has_key:
            with _opening():
                key = stack.enter_context(get_vault().borrowed_key(account.id, account.generation))
                name = account.content.get("name")
        yield Reader(account, name, key, sought)


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        # If the whole vault is down, this raises, and no account is blamed for it.
        get_vault().store.get(LOOKUP_KEY)
        cause = str(error) if isinstance(error, Unavailable | SetupError) else "A row or a key is damaged."
        raise Skipped(SkipReason.UNREADABLE, cause) from None


@cache
def searched_tables() -> dict[str, type[models.Model]]:
    """By type of record."""
    return {record: model for model, record in records.tables() if _can_hold_text(model)}


def _can_hold_text(model: type[models.Model]) -> bool:
    has_more_than_columns = hasattr(model, "content") or hasattr(model, "exported")
    return has_more_than_columns or not _columns_without_text(model).issuperset(records.readable_columns(model))


@cache
def _columns_without_text(model: type[models.Model]) -> frozenset[str]:
    """Ids, times, counts, and choices from a fixed list."""

    def has_text(field: Any) -> bool:
        field = getattr(field, "base_field", field)
        return isinstance(field, models.CharField | models.TextField | models.JSONField) and not field.choices

    return frozenset(field.attname for field in model._meta.concrete_fields if not has_text(field))


def _texts(value: Any) -> Iterator[str]:
    """A caller chooses the names in its metadata as well as the values."""
    if isinstance(value, dict | list | tuple):
        for each in value.items() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)
