"""Lists page by a number that only grows, so writes between two pages neither skip nor repeat a row."""

import base64
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, WithJsonSchema

from memory.values import PAGE, Shape

T = TypeVar("T")


def _place(cursor: str) -> int:
    try:
        match = re.fullmatch(rb"1:([0-9]{1,18})", base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        match = None
    if match is None:
        raise ValueError("is not the `next` of an earlier page")
    return int(match[1])


class Paged(Shape):
    limit: Annotated[int, Field(ge=1, le=PAGE)] = 100
    cursor: Annotated[int, BeforeValidator(_place), WithJsonSchema({"type": "string"})] | None = None
    """The `next` of the page before."""

    def page(self, rows: Sequence[T], place: Callable[[T], int], render: Callable[[T], Any]) -> dict[str, Any]:
        """`rows` are up to `limit` + 1 of those past the cursor."""
        shown = rows[: self.limit]
        cursor = base64.urlsafe_b64encode(b"1:%d" % place(shown[-1])) if len(rows) > self.limit else None
        return {"results": [render(row) for row in shown], "next": cursor and cursor.decode().rstrip("=")}
