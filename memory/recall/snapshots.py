"""An index as it is stored for an idle account: see models/snapshots.py."""

import hashlib
from functools import cache

from safetensors import numpy as safetensors

from memory.access.releases import THIS_RELEASE
from memory.base import sql
from memory.language import classifiers
from memory.language.embedding import model_tag
from memory.language.terms import analyser
from memory.models import Account
from memory.models.snapshots import SMALLEST, snapshot_place
from memory.recall.arrays import Arrays

# Raise it when a change within a release alters what an index holds.
VERSION = 1
READ = "SELECT ciphertext FROM memory_indexsnapshot WHERE account_id = %s AND generation = %s AND recipe = %s"


def recipe() -> str:
    """Names all that decides what an index makes of a memory. A snapshot of another recipe is not read."""
    fitted = classifiers.current()
    return _digest(VERSION, THIS_RELEASE, analyser(), model_tag(), fitted.recipe, fitted.dimension)


@cache
def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def written(arrays: Arrays) -> bytes:
    data: bytes = safetensors.save(dict(arrays))
    return data


def read(account: Account) -> Arrays | None:
    """None if it has none, or if a forget has shredded it."""
    if account.size < SMALLEST or not (rows := sql.query_large(READ, [account.id, account.generation, recipe()])):
        return None
    data = account.key.open_joint(rows.pop()[0], snapshot_place(recipe()))
    return None if data is None else safetensors.load(data)
