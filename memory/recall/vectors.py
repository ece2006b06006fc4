"""Reads one account's vectors, or searches them exactly where they are stored."""

from collections.abc import Callable, Collection, Iterable
from itertools import accumulate, chain
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, Func
from numpy.typing import NDArray

from memory.base import sql
from memory.models import Account, EarlierVector
from memory.models.accounts import VectorForm
from memory.models.vectors import unpack, vector_place

Scores = NDArray[np.float32]
Place = tuple[UUID, int]

# Exact and within the account: a shared approximate index, filtered afterwards, silently loses results.
# The scores come back as two byte strings, which NumPy reads without a loop.
SIMILARITIES = """
    SELECT string_agg(int4send(position), ''), string_agg(float8send(vector <#> (SELECT %s::vector)), '')
    FROM memory_vector WHERE account_id = %s AND generation = %s AND space = %s AND vector IS NOT NULL"""
# The range lets a kept plan use the index, however large the account.
STORED = """
    SELECT position, ciphertext, vector_send(vector) FROM memory_vector
    WHERE account_id = %s AND generation = %s AND space = %s
        AND position BETWEEN (SELECT %s::int) AND (SELECT %s::int) AND position = ANY((SELECT %s::int[])::int[])
    ORDER BY id"""
COMPARED_AT_ONCE = 2000


def stored(account: Account, space: str, positions: Collection[int]) -> dict[int, NDArray[np.float32]]:
    """The vectors of those of the memories that have any in this space, with a row for each chunk."""
    if not positions:
        return {}
    which = [min(positions), max(positions), sql.array(map(str, positions))]
    return _opened(account, space, sql.query(STORED, [account.id, account.generation, space, *which]))


def stored_earlier(account: Account, space: str, revisions: Collection[Place]) -> dict[Place, NDArray[np.float32]]:
    """The same for earlier revisions, each named by its memory and number."""
    if not revisions:
        return {}
    rows = account.rows(EarlierVector).filter(
        space=space, memory_id__in={id for id, _ in revisions}, number__in={number for _, number in revisions}
    )
    masked = Func("vector", function="vector_send", output_field=BinaryField())
    packed = rows.order_by("id").values_list("memory_id", "number", "ciphertext", masked)
    return _opened(account, space, (((id, number), *forms) for id, number, *forms in packed))


def _opened(account: Account, space: str, rows: Iterable[tuple[Any, ...]]) -> dict[Any, NDArray[np.float32]]:
    """One that a forget has shredded since it was read is left out."""
    key, place = account.key, vector_place(space)
    opened: dict[Any, list[bytes]] = {}
    masked: dict[Any, list[bytes]] = {}
    for name, ciphertext, packed in rows:
        if ciphertext is None:
            # pgvector's binary form is four bytes of header, and then the numbers.
            masked.setdefault(name, []).append(packed[4:])
        elif (data := key.open_if_held(ciphertext, place)) is not None:
            opened.setdefault(name, []).append(data)
    found = _by_name(opened, unpack)
    return found | _by_name(masked, lambda each: key.mask.remove(_floats(each)))


def _floats(chunks: list[bytes]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(chunks), ">f4").reshape(len(chunks), -1)


def _by_name(chunks: dict[Any, list[bytes]], read: Callable[[list[bytes]], NDArray[np.float32]]) -> dict[Any, Any]:
    """Reading them all at once is several times as fast."""
    if not chunks:
        return {}
    rows, ends = read(list(chain.from_iterable(chunks.values()))), accumulate(map(len, chunks.values()))
    return {name: rows[end - len(each) : end] for (name, each), end in zip(chunks.items(), ends, strict=True)}


def literal(vector: NDArray[np.float32]) -> str:
    return "[" + ",".join(map("{:.9g}".format, vector.tolist())) + "]"


def similarities(account: Account, vector: NDArray[np.float32], space: str, size: int) -> Scores:
    """The cosine of each position's nearest chunk to a vector, or NaN where there is none. Prefer the index's."""
    scores = np.full(size, np.nan, np.float32)
    if account.vectors != VectorForm.MASKED or not size:
        for start in range(0, size, COMPARED_AT_ONCE):
            if some := stored(account, space, range(start, min(start + COMPARED_AT_ONCE, size))):
                owners = np.repeat(list(some), list(map(len, some.values())))
                np.fmax.at(scores, owners, np.vecdot(np.concatenate(list(some.values())), vector))
        return scores
    masked = literal(account.key.mask.apply(vector))
    ((packed_positions, distances),) = sql.query(SIMILARITIES, [masked, account.id, account.generation, space])
    if packed_positions:
        positions = np.frombuffer(packed_positions, ">i4")
        # A memory saved since the index was read has no place in the scores.
        known = positions < size
        np.fmax.at(scores, positions[known], -np.frombuffer(distances, ">f8")[known].astype(np.float32))
    return scores
