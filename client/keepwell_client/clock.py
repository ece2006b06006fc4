"""The service's time, as far as its answers reveal it.

`issued_at` is compared with the times of forgets and erasures. From a slow clock it would get a new save refused, and
from a fast one it would let a late delivery undo a forget.
"""

import math
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any


class ServiceClock:
    def __init__(self) -> None:
        # The least and the most by which the service can be ahead, in seconds. One tuple, since threads share it.
        self._bounds = (-math.inf, math.inf)
        self.consulted = False

    @property
    def doubt(self) -> float:
        return self._bounds[1] - self._bounds[0]

    def at(self, moment: float, err_late: bool = False) -> datetime:
        """A clock that no answer contradicts is believed. Otherwise it errs early, where a forget still wins."""
        least, most = self._bounds
        offset = 0 if least <= 0 <= most else most if err_late and most < math.inf else least
        return datetime.fromtimestamp(moment + offset, UTC)

    def observe(self, date: str | None, body: Any, sent: float, received: float) -> None:
        self.consulted = True
        with suppress(TypeError, ValueError):
            second = parsedate_to_datetime(date or "").timestamp()
            self._narrow(second - received, second + 1 - sent)
        if not isinstance(body, dict):
            return
        # These are exact, so what follows this client's own forget or erasure is never stamped before it.
        batch = body.get("results")
        for answer in batch if isinstance(batch, list) else [body]:
            with suppress(AttributeError, TypeError, ValueError):
                if written := answer.get("committed_at") or answer.get("requested_at"):
                    exact = datetime.fromisoformat(written).timestamp()
                    self._narrow(exact - received, exact - sent if answer.get("replayed") is False else math.inf)

    def _narrow(self, least: float, most: float) -> None:
        both = max(least, self._bounds[0]), min(most, self._bounds[1])
        # Bounds that exclude each other mean that one of the clocks was set or has drifted.
        self._bounds = both if both[0] <= both[1] else (least, most)
