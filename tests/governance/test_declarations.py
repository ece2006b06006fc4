"""Forget, erasure and export reach a table only through its declaration, so none may lack one."""

from typing import get_args

import pytest
from django.apps import apps
from django.db import models
from django.test.utils import isolate_apps
from django.urls import get_resolver

from governance.recovery.entry_kinds import AnyEntry
from memory.base import sql
from memory.ledger.entries import Entry
from memory.models import Account, EarlierVector, IndexSnapshot, Vector
from memory.models.handling import Blank, Delete, Handling, declared, encrypted
from memory.vault.leaves import Series

OUR_PACKAGES = {"config", "governance", "integrations", "memory", "operations"}
# A model is listed here once someone has made sure that it says nothing about any account.
ACCOUNT_FREE = {
    "governance.Identity",
    "governance.Invitation",
    "governance.Membership",
    # Its words may name a person, and are under a key of their own that lasts a day.
    "governance.Search",
    "governance.NamespaceErasure",
    "governance.Tally",
    "governance.Unannounced",
    "governance.Webhook",
    "memory.AppliedEntry",
    "memory.Deployment",
    "memory.Epoch",
    "memory.ModelCalls",
    "memory.Namespace",
    "memory.Schedule",
    "memory.SpanningKey",
}


def is_undeclared(model):
    if isinstance(getattr(model, "handling", None), Handling):
        return False
    return model._meta.label not in ACCOUNT_FREE or any(
        "account" in field.name or "ciphertext" in field.name or hasattr(field.related_model, "handling")
        for field in model._meta.concrete_fields
    )


def test_every_model_declares_its_handling_or_is_known_to_be_free_of_accounts():
    every = apps.get_models(include_auto_created=True)
    ours = [model for model in every if model._meta.app_config.name.partition(".")[0] in OUR_PACKAGES]

    assert {model._meta.label for model in ours} > ACCOUNT_FREE
    assert [model._meta.label for model in ours if is_undeclared(model)] == []


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("Note", {}),
        ("Schedule", {"ciphertext": models.BinaryField()}),
        ("Schedule", {"account_ref": models.UUIDField()}),
        ("Schedule", {"owner": models.ForeignKey(Account, models.DO_NOTHING, related_name="+")}),
    ],
)
def test_a_model_without_a_declaration_is_caught(name, fields):
    with isolate_apps("memory"):
        assert is_undeclared(type(name, (models.Model,), {"__module__": "memory.models", **fields}))


def test_each_declaration_can_be_carried_out():
    emptied = []
    for model, handling in declared():
        columns = {field.attname for field in model._meta.concrete_fields}
        if isinstance(handling.forget, Delete | Blank):
            named = {*handling.forget.by, *handling.forget.digests}
            assert named or handling.forget.everything, model
            assert named <= columns, model
        if isinstance(handling.erase, Delete | Blank) and model is not Account:
            assert {"account_id", "generation"} <= columns, model
        if "ciphertext" in columns:
            assert isinstance(handling.erase, Delete) or "ciphertext" in handling.erase.values, model
        assert not {field.related_model for field in model._meta.concrete_fields} & set(emptied), model
        if isinstance(handling.erase, Delete):
            emptied.append(model)
    assert emptied


def test_every_table_of_ciphertexts_gives_its_rows_leaves_and_retires_them(database_url):
    with_ciphertexts = {model for model, _ in declared() if any(f.name == "ciphertext" for f in model._meta.fields)}
    # An account's own leaf is never shredded, a vector has its revision's, and a snapshot its memories'.
    assert set(encrypted()) == with_ciphertexts - {Account, Vector, EarlierVector, IndexSnapshot}
    assert all(isinstance(model.series, Series) for model in encrypted())
    triggers = sql.query("SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname = 'retire_leaf'")
    assert {table for (table,) in triggers} == {model._meta.db_table for model in encrypted()}


def test_every_kind_of_ledger_entry_is_listed():
    def kinds(entry):
        own = [] if entry.model_fields["kind"].is_required() else [entry]
        return [*own, *(kind for each in entry.__subclasses__() for kind in kinds(each))]

    get_resolver().check()

    assert set(kinds(Entry)) == set(get_args(AnyEntry))
