"""One request, in a form that can be delivered any number of times."""

import json
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from keepwell_client.results import Json, Part

Id = str | uuid.UUID


@dataclass
class Call:
    method: str
    path: str
    body: Json | None = None
    query: Json = field(default_factory=dict)
    writes: bool = False
    key: str | None = None
    batch_keys: Sequence[str] = ()
    # Whether the route takes `issued_at`.
    stamped: bool = False
    token: str | None = None
    renew_token: Callable[[], Awaitable[str]] | None = None
    deadline_ms: int | None = None
    # The answer is wanted byte for byte.
    verbatim: bool = False
    issued: float = field(default_factory=lambda: time.time())
    err_late: bool = False
    # An attempt may have reached the service, and no answer said what became of it.
    in_doubt: bool = False

    def __post_init__(self) -> None:
        if self.key is not None and not (0 < len(self.key) <= 255 and self.key.isascii() and self.key.isprintable()):
            raise ValueError("key: must be 1 to 255 printable ASCII characters.")
        # A copy, so that a caller who changes its values afterwards does not change what a retry sends.
        self.body, self.query = plain(self.body), plain(given(**self.query))

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        if self.key is not None:
            headers["Idempotency-Key"] = json.dumps(self.key)
        if self.deadline_ms is not None:
            headers["Keepwell-Timeout"] = str(self.deadline_ms)
        return headers


def write(path: str, body: Json, key: str | None, *, stamped: bool = True) -> Call:
    return Call("POST", path, body, writes=True, key=new_key() if key is None else key, stamped=stamped)


def new_key() -> str:
    return str(uuid.uuid4())


def given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def segment(id: Id) -> str:
    """Only an id may go into a path: other text could name another route."""
    try:
        return str(uuid.UUID(str(id)))
    except ValueError:
        raise ValueError("id: must be a UUID, as the service gave it.") from None


def plain(value: Any) -> Any:
    return json.loads(json.dumps(value, default=_as_json, allow_nan=False))


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime) and value.utcoffset() is None:
        raise ValueError("A datetime needs a time zone, such as tzinfo=UTC.")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Part):
        return {"memory": value.memory, "revision": value.revision}
    if isinstance(value, uuid.UUID):
        return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
