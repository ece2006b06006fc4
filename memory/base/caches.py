"""A bounded cache for keys and plaintext, which a process should not hold for longer than it uses them."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar
from uuid import UUID
from weakref import WeakSet

from cachetools import TTLCache
from django.conf import settings

T = TypeVar("T")
_caches: WeakSet["IdleCache[Any]"] = WeakSet()


class IdleCache(Generic[T]):
    """Holds one value for each account. The least recently used go first, and none outlasts the idle time."""

    def __init__(self, capacity: int, size: Callable[[T], int] | None = None) -> None:
        self.capacity = capacity
        self._values: TTLCache[UUID, T] = TTLCache(capacity, settings.IDLE_SECONDS, getsizeof=size)
        self._lock = threading.Lock()
        self._sweeper: threading.Thread | None = None
        _caches.add(self)

    def get(self, account: UUID) -> T | None:
        with self._lock:
            return self._values.get(account)

    def keep(self, account: UUID, value: T) -> None:
        """Store the value and restart its idle time. One that is larger than the whole cache is not kept."""
        with self._lock:
            self._values.pop(account, None)
            with suppress(ValueError):
                self._values[account] = value
            if self._sweeper is None or not self._sweeper.is_alive():
                self._sweeper = threading.Thread(target=self._sweep, name="idle-cache", daemon=True)
                self._sweeper.start()

    def drop(self, account: UUID) -> None:
        with self._lock:
            self._values.pop(account, None)

    def clear(self) -> None:
        with self._lock:
            self._values.clear()

    def _sweep(self) -> None:
        # TTLCache only expires on access, and an idle process makes none.
        while True:
            time.sleep(self._values.ttl / 4)
            with self._lock:
                self._values.expire()


def put_away(account: UUID) -> None:
    """Drop what this process holds of an account: its key and its index."""
    # Twice, since a request may rebuild the index from a key that has not gone yet.
    for cache in [*_caches] * 2:
        cache.drop(account)
