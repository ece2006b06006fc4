"""Work on every key of a vault. A bucket is slow to answer one request, and takes many at once."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
THREADS = 8
BATCH = 1000


def for_each(work: Callable[[str], T], names: Iterable[str]) -> list[T]:
    results: list[T] = []
    remaining = iter(names)
    with ThreadPoolExecutor(THREADS) as pool:
        while batch := list(islice(remaining, BATCH)):
            results.extend(pool.map(work, batch))
    return results
