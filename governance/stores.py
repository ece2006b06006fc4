"""Every place that holds an account's data, as the models declare it: how to count it and how to empty it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any
from uuid import UUID

from django.db import models

from memory.base import sql
from memory.base.errors import Unavailable
from memory.models import Account, RetiredLeaf
from memory.models.handling import Blank, Delete, declared
from memory.vault.key_files import PARTS, REMAINDERS, account_key_name, folder_in
from memory.vault.keys import get_vault, mute_keys_folder

ROWS_AT_ONCE = 2000
KEYS = "account keys"
NAME = "account name"


@dataclass(frozen=True)
class Table:
    model: type[models.Model]
    rule: Delete | Blank

    @property
    def name(self) -> str:
        return str(self.model._meta.verbose_name_plural)

    def held(self, account: UUID, generation: int) -> models.QuerySet[Any]:
        """The rows that an erasure of this generation has yet to deal with."""
        rows = self.model._default_manager.filter(account_id=account, generation__lte=generation)
        return rows.exclude(**self.rule.values) if isinstance(self.rule, Blank) else rows


class Emptying:
    """Empties one table in bounded steps. Each goes on where the last one stopped, so none reads dead rows again."""

    def __init__(self, table: Table, account: UUID, generation: int) -> None:
        self.table = table
        self.done = False
        self._order = _index_order(table.model)
        self._rest = table.held(account, generation)
        self._whole = self._rest

    def next_rows(self) -> models.QuerySet[Any]:
        """Call it inside the step's transaction, and pass the rows to `remove`."""
        # An account may be most of a table, and the planner would then read the table from its start at every step.
        sql.query("SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true)")
        rest = self._rest
        edge = list(rest.order_by(self._order).values_list(self._order, flat=True)[ROWS_AT_ONCE - 1 : ROWS_AT_ONCE])
        if not edge:
            self.done = True
            return rest
        self._rest = self._whole.filter(**{f"{self._order}__gt": edge[0]})
        return rest.filter(**{f"{self._order}__lte": edge[0]})

    def remove(self, rows: models.QuerySet[Any]) -> int:
        rule = self.table.rule
        return rows.update(**rule.values) if isinstance(rule, Blank) else rows.delete()[0]


def _index_order(model: type[models.Model]) -> str:
    """The column by which the table's index sorts one account's rows."""
    for index in (*model._meta.constraints, *model._meta.indexes):
        fields: list[str] = list(getattr(index, "fields", []))
        if len(fields) > 1 and fields[0] == "account":
            field = model._meta.get_field(fields[1])
            if isinstance(field, models.Field) and not field.null:
                return field.attname
    return "pk"


@cache
def tables() -> list[Table]:
    """In a safe order to empty them. The account's own row is blanked by the fence."""
    return [
        Table(model, handling.erase)
        # Deleting from the others may add to the retired leaves.
        for model, handling in sorted(declared(), key=lambda each: each[0] is RetiredLeaf)
        if isinstance(handling.erase, Delete | Blank) and model is not Account
    ]


def keys_held(account: UUID, generation: int) -> list[str]:
    store, generations = get_vault().store, range(1, generation + 1)
    names = (account_key_name(account, each) for each in generations)
    of_mutes = (name for each in generations for name in store.list(mute_keys_folder(account, each)))
    return [*filter(store.holds_copy, names), *of_mutes]


def destroy_keys(account: UUID, generation: int) -> None:
    """A keyring's parts and remainders open only with the account's key, so they count as none, and go after it."""
    store = get_vault().store
    for name in keys_held(account, generation):
        store.delete(name)
    for top, each in product((PARTS, REMAINDERS), range(1, generation + 1)):
        store.delete_folder(folder_in(top, account, each))


def count_all(account: UUID, generation: int) -> dict[str, int]:
    """Read every store, and say how much each holds of the account up to this generation."""
    # Once the fence is lifted, a name in the row is the next generation's.
    row = Account.objects.filter(models.Q(generation__lte=generation) | models.Q(erasing=True), id=account)
    return {
        KEYS: len(keys_held(account, generation)),
        NAME: row.exclude(ciphertext=None).count(),
        **{table.name: table.held(account, generation).count() for table in tables()},
    }


def check_all_can_delete(account: UUID, also: Iterable[type[models.Model]] = ()) -> None:
    """Call it with the account locked, before anything changes."""
    needs = {table.model._meta.db_table: "DELETE" if isinstance(table.rule, Delete) else "UPDATE" for table in tables()}
    needs |= {model._meta.db_table: "DELETE" for model in also}
    statement = "SELECT t FROM unnest(%s::text[], %s::text[]) AS needs(t, p) WHERE NOT has_table_privilege(t, p)"
    if denied := sql.query(statement, [list(needs), list(needs.values())]):
        raise Unavailable(f"Nothing was erased: the database does not let this service delete from {denied[0][0]}.")
    # A key of generation 0 protects nothing, and lies where the real ones do, under the same permissions.
    vault, probe = get_vault(), account_key_name(account, 0)
    try:
        vault.create_secret(probe)
        vault.store.delete(probe)
        if vault.store.get(probe) is not None:
            raise Unavailable("The vault keeps what it is told to delete.")
    except Unavailable as error:
        raise Unavailable(f"Nothing was erased. {error}") from error
