"""What a home holds, in a form that can be stored beside it and compared in a later release."""

import json

from django.apps import apps
from pydantic_core import to_jsonable_python

from config.cli import OWN_PACKAGES
from memory.vault.keys import get_vault


def own_models():
    return [model for model in apps.get_models() if model._meta.app_label in OWN_PACKAGES]


def row_counts():
    return {model._meta.label: model.objects.count() for model in own_models()}


def opened_ciphertexts():
    return {
        model._meta.label: {
            str(row.pk): to_jsonable_python(row.content)
            for row in model.objects.all()
            if getattr(row, "ciphertext", True)
        }
        for model in own_models()
        if hasattr(model, "content")
    }


def ledger_kinds():
    store = get_vault().store
    return {json.loads(store.get(name).data)["kind"] for name in store.list("ledger/")}


def as_far_as(now, then):
    """What is there now, without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_far_as(now[name], value) for name, value in then.items() if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_far_as(*pair) for pair in zip(now, then, strict=True)]
    return now
