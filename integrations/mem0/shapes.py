"""The requests that mem0's client sends."""

import re
from datetime import UTC, date, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, TypeAdapter, create_model, model_validator

from memory.base.errors import Invalid
from memory.base.values import (
    PAGE,
    TIME,
    WITHOUT_SOURCE,
    EndInstant,
    Flag,
    LocalInstant,
    Metadata,
    Name,
    Shape,
    Text,
    validated,
)
from memory.language.transcripts import Messages
from memory.recall.eligibility import Status

BATCH = 1000
# They steer mem0's model, which an add without inference never asks.
FOR_INFERENCE = ("custom_instructions", "agent_custom_instructions", "includes", "excludes")


def _from_unix(value: Any) -> Any:
    # The command line passes on what was typed.
    if isinstance(value, str) and re.fullmatch("[0-9]{9,11}", value):
        value = int(value)
    if type(value) not in (int, float):
        return value
    try:
        return datetime.fromtimestamp(value, UTC)
    except (OverflowError, OSError, ValueError):
        raise ValueError("is not a Unix time in seconds") from None


def _day_or_time(value: Any) -> date:
    instant, written = _TIMESTAMP.validate_python(value), TIME.fullmatch(str(value))
    return instant.date() if written and not written["time"] else instant


def _as_messages(given: Any) -> Any:
    """Only the Python client makes a list of one message. An image or a file is a content of one part, in no list."""
    given = (
        [{"role": "user", "content": given}]
        if isinstance(given, str)
        else [given]
        if isinstance(given, dict)
        else given
    )
    return [_with_parts(message) for message in given] if isinstance(given, list) else given


def _with_parts(message: Any) -> Any:
    content = message.get("content") if isinstance(message, dict) else None
    return message | {"content": [content]} if isinstance(content, dict) and "type" in content else message


def _not_a_wildcard(id: str) -> str:
    if id == "*":
        raise ValueError("must be one id, not the wildcard")
    return id


# The importer reads a number as its digits too.
EntityId = Annotated[
    Name, BeforeValidator(lambda id: str(id) if type(id) is int else id), AfterValidator(_not_a_wildcard)
]
Timestamp = Annotated[LocalInstant, BeforeValidator(_from_unix)]
_TIMESTAMP: TypeAdapter[datetime] = TypeAdapter(Timestamp)
_IDS = {
    field: create_model(field, __base__=Shape, __config__=WITHOUT_SOURCE, **{field: (EntityId, ...)})  # type: ignore[call-overload]
    for field in ("user_id", "agent_id", "app_id", "run_id", "filters")
}


def entity_id(field: str, value: Any) -> str:
    return str(getattr(validated(_IDS[field].model_validate, {field: value}), field))


class Request(Shape):
    # The program that calls, for mem0's statistics.
    source: Any = Field(None, exclude=True)


class Options(Request):
    # Older clients send these, and they change only the form of an answer.
    version: Any = None
    output_format: Any = None
    async_mode: Any = None

    @model_validator(mode="before")
    @classmethod
    def _all_supported(cls, given: Any) -> Any:
        unknown = [name for name in given if name not in cls.model_fields and cls._asks_for_something(name, given)]
        if unknown:
            names = ", ".join(name[:60] for name in unknown[:5]).encode(errors="replace").decode()
            raise Invalid(f"{names}: Keepwell does not support this option in this call, and did nothing.")
        return {name: value for name, value in given.items() if name in cls.model_fields and value is not None}

    @staticmethod
    def _asks_for_something(name: str, given: dict[str, Any]) -> bool:
        is_off = given[name] is False or given[name] in (None, "", [], {})
        return not (is_off or (name in FOR_INFERENCE and given.get("infer") is False))


class Scoped(Options):
    filters: dict[str, Any] | None = None
    user_id: EntityId | None = None
    agent_id: EntityId | None = None
    app_id: EntityId | None = None
    run_id: EntityId | None = None

    @property
    def entities(self) -> dict[str, Any]:
        return self.model_dump(include={"user_id", "agent_id", "app_id", "run_id"})


class Add(Scoped):
    messages: Annotated[Messages, Field(min_length=1), BeforeValidator(_as_messages)]
    infer: Flag = True
    # The facts that a plugin's own model found in the messages.
    deduced_memories: list[Text] | None = None
    metadata: Metadata | None = None
    timestamp: Timestamp | None = None
    expiration_date: EndInstant | None = None


class Reading(Scoped):
    fields: Annotated[list[str], Field(max_length=100)] | None = None
    categories: list[str] | None = None
    # Only current revisions are ever returned.
    latest_only: Flag = True
    show_expired: Flag = False

    @property
    def statuses(self) -> list[Status]:
        return [Status.ACTIVE, Status.EXPIRED] if self.show_expired else [Status.ACTIVE]


class GetAll(Reading):
    start_date: str | None = None
    end_date: str | None = None


class Search(Reading):
    query: Text
    reference_date: Annotated[date, PlainValidator(_day_or_time)] | None = None
    metadata: dict[str, Any] | None = None
    top_k: Annotated[int, Field(strict=True, ge=1, le=PAGE)] = 10
    threshold: Annotated[float, Field(ge=0, le=1)] = 0
    # Every search weighs words and meaning together.
    keyword_search: Flag = True
    rerank: Flag = False


class Page(Request):
    page: Annotated[int, Field(ge=1, le=10**6)] = 1
    page_size: Annotated[int, Field(ge=1, le=BATCH)] = 100


class Update(Request):
    text: Text | None = None
    metadata: Metadata | None = None
    timestamp: Timestamp | None = None
    expiration_date: EndInstant | None = None


class Target(Shape):
    memory_id: Name


class TargetedUpdate(Target, Update):
    pass


class BatchUpdate(Request):
    memories: Annotated[list[TargetedUpdate], Field(max_length=BATCH)]


class BatchDelete(Request):
    memories: Annotated[list[Target], Field(max_length=BATCH)]


class Deletion(Request):
    """In the query string, where an object arrives as Python prints it."""

    filters: str | None = None
    metadata: str | None = None
    user_id: EntityId | None = None
    agent_id: EntityId | None = None
    app_id: EntityId | None = None
    run_id: EntityId | None = None


class Linked(Request):
    # Earlier revisions always go with a memory.
    delete_linked: bool = False
