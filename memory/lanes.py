"""Keeps one account from holding all of a web process's threads while they wait for its locks."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal
from uuid import UUID

from django.conf import settings
from django.db import connection

from memory.errors import Unavailable

BUSY = "The account is busy with other requests. Send this one again, a write with the same key."
# Most waits are shorter than this, and than standing aside is worth.
IN_PLACE_SECONDS = 0.05


class Line:
    """Lets `width` in at a time, in order. A semaphore would let newcomers pass those who have waited."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.places: list[threading.Lock] = []
        self._lock = threading.Lock()

    def join(self, ahead: bool = False) -> threading.Lock:
        """A place, which can be acquired once it is let in. Let in or not, it must leave."""
        place = threading.Lock()
        with self._lock:
            if len(self.places) >= self.width:
                place.acquire()
            self.places.insert(self.width if ahead else len(self.places), place)
        return place

    def leave(self, place: threading.Lock) -> None:
        with self._lock:
            was_in = self.places.index(place) < self.width
            self.places.remove(place)
            if was_in and len(self.places) >= self.width:
                self.places[self.width - 1].release()


class _Request(threading.local):
    # Set by the web server: a context in which the request counts as waiting, and has no database connection.
    standing_aside: Callable[[], AbstractContextManager[None]] | None = None
    in_a_lane = False


request = _Request()
_lanes: dict[tuple[str, UUID], Line] = {}
_lock = threading.Lock()


@contextmanager
def lane(kind: Literal["write", "index"], account: UUID) -> Iterator[float]:
    """Enter before taking that lock of the account. Yields the seconds that are left to wait for it."""
    patience = settings.LOCK_WAIT_SECONDS
    # Whoever holds a lock or a lane already must not wait behind those who wait for it.
    if request.standing_aside is None or request.in_a_lane or connection.in_atomic_block:
        yield patience
        return
    start = time.monotonic()
    with _lock:
        line = _lanes.get((kind, account)) or _lanes.setdefault((kind, account), Line(settings.ACCOUNT_THREADS))
        if len(line.places) >= line.width + settings.ACCOUNT_WAITING:
            raise Unavailable(BUSY)
        place = line.join()
    request.in_a_lane = True
    try:
        if not place.acquire(timeout=IN_PLACE_SECONDS):
            with request.standing_aside():
                if not place.acquire(timeout=patience):
                    raise Unavailable(BUSY)
        yield max(patience - (time.monotonic() - start), min(patience, IN_PLACE_SECONDS))
    finally:
        request.in_a_lane = False
        with _lock:
            line.leave(place)
            if not line.places:
                del _lanes[kind, account]
