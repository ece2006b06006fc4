"""The values that callers send, with their limits. Every door validates through these."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    WithJsonSchema,
)

from memory.base.errors import Invalid

TEXT_CHARACTERS = 32_000
METADATA_BYTES = 64 * 1024
METADATA_LEVELS = 20
LABELS = 100
PAGE = 500

END_OF_TIME = datetime.max.replace(tzinfo=UTC)
TIME = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[Tt ]\d\d:\d\d:\d\d(\.\d+)?(?P<offset>[Zz]|[+-]\d\d:\d\d)?)?", re.ASCII)

T = TypeVar("T")


class Shape(BaseModel):
    """A validated request. Its error messages never repeat the input."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, use_attribute_docstrings=True)


# For `create_model`. Or pydantic parses every file on the stack in search of the class, for a second of each start.
WITHOUT_SOURCE = ConfigDict(use_attribute_docstrings=False)


def validated(validate: Callable[[Any], T], data: Any) -> T:
    """Run a pydantic validator, and turn what it finds into one refusal that names each field and cause."""
    try:
        return validate(data)
    except ValidationError as error:
        # pydantic describes all of them or none, and a large body can hold a million.
        if error.error_count() > 10_000:
            raise Invalid(f"request: has {error.error_count():,} fields that are unknown or wrong.") from None
        raise Invalid(" ".join(map(_describe, error.errors(include_input=False, include_url=False)[:5]))) from None


def _describe(error: Any) -> str:
    field = ".".join(str(part)[:60] for part in error["loc"]) or "request"
    cause = {
        "missing": "this field is required",
        "extra_forbidden": "there is no such field",
        "model_type": "must be a JSON object",
        "uuid_parsing": "must be an id as the service gave it, a UUID",
        "uuid_type": "must be an id as the service gave it, a UUID",
        "dict_type": "must be a JSON object",
        "string_unicode": "holds half of a surrogate pair, which is not text",
    }.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"{field}: {cause}."


def _instant(value: Any, bare_date_ends: bool = False) -> datetime:
    written = value.isoformat() if isinstance(value, datetime) else value
    match = TIME.fullmatch(written) if isinstance(written, str) else None
    if match is None:
        raise ValueError(
            "must be a date such as 2026-08-25 or a time such as 2026-08-25T09:30:00Z (in a URL, + is %2B)"
        )
    if match["time"] and not match["offset"]:
        raise ValueError("the time has no offset; add Z for UTC, or one such as +02:00")
    instant = datetime.fromisoformat(written.upper())
    if match["time"]:
        try:
            return instant.astimezone(UTC)
        except OverflowError:
            raise ValueError("the time is outside the years 1 to 9999") from None
    instant = instant.replace(tzinfo=UTC)
    # 9999-12-31 is a common way to write "for ever", and has no next day.
    return instant + min(timedelta(days=1), END_OF_TIME - instant) if bare_date_ends else instant


def _with_its_offset(value: Any) -> datetime:
    """Its zone is `UTC` itself only if it says nothing of the local day, as a time in Z does."""
    instant = _instant(value)
    written = value if isinstance(value, datetime) else datetime.fromisoformat(value.upper())
    if written.tzinfo is None:
        return instant.replace(tzinfo=timezone(timedelta(0), "a bare date"))
    return written if written.utcoffset() else instant


def _not_blank(text: str) -> str:
    if text.isspace():
        raise ValueError("must not be blank")
    return text


@cache
def time_zone_names() -> frozenset[str]:
    """From the tzdata package: the system's list differs between hosts, and has names such as "localtime"."""
    return frozenset(files("tzdata").joinpath("zones").read_text().split()) - {"Factory"}


def _known_time_zone(name: str) -> str:
    if name not in time_zone_names():
        raise ValueError("must be the IANA name of a time zone, such as Europe/Lisbon or UTC")
    return name


def _bounded_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [metadata]
    for _ in range(METADATA_LEVELS):
        if sum(map(len, level)) > METADATA_BYTES:
            raise ValueError(f"is over the limit of {METADATA_BYTES:,} bytes as JSON")
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise ValueError(f"is nested deeper than {METADATA_LEVELS} levels")
    try:
        size = len(json.dumps(metadata, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode())
    except ValueError:
        raise ValueError("holds a number that is too large, or half of a surrogate pair") from None
    if size > METADATA_BYTES:
        raise ValueError(f"is {size:,} bytes as JSON, and the limit is {METADATA_BYTES:,}")
    return metadata


# Generators of clients take an alternative without a type of its own for any value at all.
_TIME_FORMATS = [{"type": "string", "format": "date-time"}, {"type": "string", "format": "date"}]
_TIME_SCHEMA = WithJsonSchema({"type": "string", "anyOf": _TIME_FORMATS})
Instant = Annotated[datetime, BeforeValidator(lambda value: _instant(value)), _TIME_SCHEMA]
# It is dumped in UTC, since a request's digest knows no offsets.
LocalInstant = Annotated[
    datetime,
    BeforeValidator(_with_its_offset),
    PlainSerializer(lambda instant: instant.astimezone(UTC), datetime),
    _TIME_SCHEMA,
]
EndInstant = Annotated[datetime, BeforeValidator(lambda value: _instant(value, bare_date_ends=True)), _TIME_SCHEMA]

Name = Annotated[str, Field(strict=True, min_length=1, max_length=200)]
AccountName = Annotated[Name, Field(description="The account, compared exactly.", examples=["ada"])]
IdempotencyKey = Annotated[str, Field(strict=True, min_length=1, max_length=255)]
Text = Annotated[str, Field(strict=True, min_length=1, max_length=TEXT_CHARACTERS), AfterValidator(_not_blank)]
Label = Annotated[str, Field(strict=True, min_length=1, max_length=500)]
Labels = Annotated[list[Label], Field(max_length=LABELS), AfterValidator(lambda labels: list(dict.fromkeys(labels)))]
Metadata = Annotated[dict[str, Any], AfterValidator(_bounded_metadata)]
RevisionNumber = Annotated[int, Field(strict=True, ge=1, le=2**31 - 1)]
Score = Annotated[float, Field(strict=True, ge=0, le=1)]
Flag = Annotated[bool, Field(strict=True)]
TimeZone = Annotated[str, Field(strict=True, examples=["Europe/Lisbon"]), AfterValidator(_known_time_zone)]
