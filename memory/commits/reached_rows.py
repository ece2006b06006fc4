"""The rows that a forget reaches, as each model declares."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import compress
from typing import Any
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db.models import Model, Q, QuerySet

from memory.base import sql
from memory.commits.sentences import Cut, cuts
from memory.models import Account
from memory.models.handling import ANY_FORGET, Blank, Delete, Trim, declared


def tables_in_use(account: Account) -> set[type[Model]]:
    """Of those that a forget may reach. Many accounts have rows in few, and each statement takes long to build."""
    models, statement = _in_use_statement()
    return set(compress(models, sql.query(statement, {"account": account.id})[0]))


@cache
def _in_use_statement() -> tuple[list[type[Model]], str]:
    models = [model for model, handling in declared() if isinstance(handling.forget, Delete | Blank)]
    # In the index's order, or the planner would expect an early match and read a table that has none.
    first = "(SELECT account_id FROM {} WHERE account_id >= %(account)s ORDER BY account_id LIMIT 1) = %(account)s"
    return models, "SELECT " + ", ".join(first.format(model._meta.db_table) for model in models)


def affected_rows(
    account: Account,
    ids: Collection[UUID],
    digests: list[bytes],
    messages: Collection[bytes] = (),
    only: Collection[type[Model]] = (),
) -> Iterator[tuple[QuerySet[Any], Delete | Blank]]:
    """Those that go whole with these memories and digests, which rested on these messages."""
    # A withdrawal has no digests, and is no forget.
    digests = [*digests, ANY_FORGET] if digests else []
    for model, handling in declared():
        rule = handling.forget
        if isinstance(rule, Delete | Blank) and (not only or model in only):
            named = Q(pk__in=[])
            for column in rule.by:
                named |= Q(**{f"{column}__in": ids})
            for column in rule.digests:
                lookup = "holds_any" if isinstance(model._meta.get_field(column), ArrayField) else "in"
                named |= Q(**{f"{column}__{lookup}": digests})
            if rule.sentences:
                named |= Q(sentences=None, message_digest__in=list(messages))
                if not isinstance(rule, Trim):
                    named |= Q(sentences__holds_any=digests)
            if rule.everything and digests:
                named = Q()
            yield model._default_manager.filter(named, account_id=account.id), rule


def kept_messages(account: Account, only: Collection[type[Model]] = ()) -> Iterator[QuerySet[Any]]:
    """The rows that hold the person's messages, and lose them sentence by sentence."""
    for model, handling in declared():
        if isinstance(handling.forget, Trim) and (not only or model in only):
            yield model._default_manager.filter(account_id=account.id, generation=account.generation)


def affected_messages(account: Account, digests: list[bytes], only: Collection[type[Model]] = ()) -> Iterator[Cut]:
    """Those that lose some sentences."""
    for rows in kept_messages(account, only) if digests else ():
        yield from cuts(account, rows, digests)
