"""Logging that cannot repeat what a caller sent."""

import logging
import traceback
from typing import Any


class ContentFreeFormatter(logging.Formatter):
    """Gives an exception's type and stack but not its message, which may quote a memory."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatException(self, ei: Any) -> str:
        lines: list[str] = []
        error = ei[1]
        while error is not None:
            lines = [*traceback.format_tb(error.__traceback__), f"{type(error).__qualname__}\n", *lines]
            error = error.__cause__
        return "".join(lines).rstrip()
