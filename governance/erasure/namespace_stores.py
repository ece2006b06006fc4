"""Every place that holds something of a namespace: its accounts' stores, and the tables that point to it."""

from functools import cache
from typing import Any

from django.db import models

from governance import stores
from governance.models import Erasure, NamespaceErasure
from memory.models import Account, AuditEvent, Namespace
from memory.models.handling import Blank
from memory.vault.keys import get_vault
from memory.vault.stores import for_each

# The stubs that an account's erasure leaves as well, and the report.
KEPT = (Account, AuditEvent, Erasure, NamespaceErasure)


@cache
def own_tables() -> dict[type[models.Model], str]:
    """Each table whose rows go with their namespace, and its foreign key. A table that is added later is among them."""
    relations = Namespace._meta.get_fields(include_hidden=True)
    found = {each.related_model: each.field.name for each in relations if isinstance(each, models.ManyToOneRel)}
    return {model: field for model, field in found.items() if isinstance(model, type) and model not in KEPT}


def own_rows(namespace: Namespace, model: type[models.Model]) -> models.QuerySet[Any]:
    return model._default_manager.filter(**{own_tables()[model]: namespace})


def destroy_own_key(row: models.Model) -> bool:
    """A row that has a key of its own in the vault names it as `key_name`. Tells whether the vault is without it."""
    store, name = get_vault().store, getattr(row, "key_name", None)
    if name:
        store.delete(name)
    return not (name and store.holds_copy(name))


def name_of(model: type[models.Model]) -> str:
    return str(model._meta.verbose_name_plural)


def unerased(namespace: Namespace) -> models.QuerySet[Account]:
    """Only an erasure seals an account, and only one that was verified lifts its fence."""
    return namespace.accounts.exclude(sealed=True, erasing=False)


def count_rows(namespace: Namespace) -> dict[str, int]:
    """Read every table, and say how much each holds of the namespace."""
    counts = {stores.NAME: namespace.accounts.exclude(ciphertext=None).count()}
    for table in stores.tables():
        rows = table.model._default_manager.filter(account__namespace=namespace)
        counts[table.name] = (rows.exclude(**table.rule.values) if isinstance(table.rule, Blank) else rows).count()
    return counts | {name_of(model): own_rows(namespace, model).count() for model in own_tables()}


def count_keys(namespace: Namespace) -> int:
    """In the vault. For every other account, its own erasure has just asked, or did so when it was sealed."""
    owners = unerased(namespace).values_list("id", "generation")
    return sum(for_each(lambda owner: len(stores.keys_held(*owner)), owners))
