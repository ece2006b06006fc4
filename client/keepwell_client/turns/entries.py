"""A history in no provider's shape. A format reads messages into entries, and writes them out once projected."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from keepwell_client.results import Json
from keepwell_client.turns.marks import MARK, Mark

NO_REASONING = "[removed]"
# Gemini wants a signature on each call of the running turn, and documents this one for calls that have none.
NO_SIGNATURE = "skip_thought_signature_validator"


class UnknownHistory(ValueError):
    """The history holds something that cannot be checked for forgotten text, so none of it was sent."""


@dataclass(eq=False)
class ToolCall:
    id: str
    name: str
    arguments: Any
    source: Any = None
    # The provider lets its result come later.
    may_wait: bool = False
    result: "ToolResult | None" = None
    # What the model is given in place of the arguments.
    replacement: Json | None = None

    @property
    def fields(self) -> Json | None:
        return json_object(self.arguments)


@dataclass(eq=False)
class ToolResult:
    id: str
    text: str
    source: Any
    mark: Mark | None = None
    call: ToolCall | None = None
    # What the model is given in place of the content.
    replacement: str | None = None


@dataclass(eq=False)
class Entry:
    """One message, or the items that make one reply."""

    source: Any
    by: Literal["person", "model", "host"]
    mark: Mark | None = None
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    # The provider refuses its reasoning once anything before it has changed.
    is_bound: bool = False
    # What the model is given in place of all but the calls and the results.
    replacement: str | None = None
    keeps_reasoning: bool = True
    # Goes before the person's words.
    briefing: str = ""


class Format(Protocol):
    """It never changes the host's messages."""

    def read(self, messages: Any) -> list[Entry]:
        """Raises UnknownHistory for anything that it does not understand."""

    def write(self, entry: Entry) -> list[Any]: ...

    def result(self, call: ToolCall, content: str, failed: bool) -> Any: ...

    def fingerprint(self, message: Any) -> Any:
        """What the model sees of a message that `write` gave."""
        return message


def json_object(value: Any) -> Json | None:
    """None unless it is a JSON object, or the text of one."""
    try:
        fields = json.loads(value) if isinstance(value, str) else value
        json.dumps(fields, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def copied(value: Any) -> Any:
    """A deep copy of messages, with the SDKs' own objects turned into dictionaries."""
    try:
        return _copied(value)
    except RecursionError:
        raise UnknownHistory("history: it is nested too deeply, or holds itself.") from None


def _copied(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        # The SDKs' helpers add fields, such as parsed arguments, that the providers refuse.
        exclude = getattr(value, "__api_exclude__", None)
        return value.model_dump(mode="json", exclude_none=True, by_alias=True, exclude=exclude)
    if isinstance(value, dict):
        # A mark can be larger than its message, and is only ever read or replaced.
        return {name: item if name == MARK else _copied(item) for name, item in value.items()}
    return [_copied(item) for item in value] if isinstance(value, list | tuple) else value


def objects(value: Any, place: str) -> list[tuple[str, Json]]:
    """The members of a list of objects, each with its place."""
    if not isinstance(value, list):
        raise UnknownHistory(f"{place}: must be a list, not {type(value).__name__}.")
    for number, member in enumerate(value):
        if not isinstance(member, dict):
            raise UnknownHistory(
                f"{place}[{number}]: must be a dictionary or an SDK's message, not {type(member).__name__}."
            )
    return [(f"{place}[{number}]", member) for number, member in enumerate(value)]


def messages_in(history: Any) -> list[tuple[str, Json]]:
    is_many = hasattr(history, "__iter__") and not (
        isinstance(history, str | bytes | dict) or hasattr(history, "model_dump")
    )
    return objects(copied(list(history)) if is_many else history, "history")


def one_of(value: Any, known: Collection[str], place: str, advice: str) -> str:
    if isinstance(value, str) and value in known:
        return value
    # Errors get logged, so anything that might be a person's words stays out.
    is_name = isinstance(value, str) and re.fullmatch(r"[\w-]{1,40}", value, re.ASCII)
    what = "it is missing" if value is None else f"{repr(value) if is_name else 'this'} is not understood"
    raise UnknownHistory(f"{place}: {what}. {advice}")


def string(fields: Json, name: str, place: str) -> str:
    if not isinstance(value := fields.get(name), str):
        raise UnknownHistory(f"{place}.{name}: must be a string.")
    return value


def text_of(content: Any, kinds: Collection[str], place: str, advice: str) -> str:
    """The text in a string, or in a list of parts of these kinds."""
    if isinstance(content, str):
        return content
    texts = []
    for at, part in objects(content, place):
        if one_of(part.get("type"), kinds, f"{at}.type", advice) in ("text", "input_text", "output_text"):
            texts.append(string(part, "text", at))
    return "\n".join(texts)


def unmarked_summary(place: str) -> UnknownHistory:
    return UnknownHistory(
        f"{place}: nothing says which memories this summary of earlier messages drew on, so a forget could not "
        "reach it. Shorten the history by dropping whole turns instead."
    )


def joined(first: str | Sequence[Any], second: str | Sequence[Any], kind: str = "text") -> str | list[Any]:
    """Two contents, each a string or a list of parts."""
    if isinstance(first, str) and isinstance(second, str):
        return "\n\n".join(filter(None, [first, second]))
    return [*parts(first, kind), *parts(second, kind)]


def parts(content: str | Sequence[Any], kind: str = "text") -> list[Any]:
    if isinstance(content, str):
        return [{"type": kind, "text": content}] if content else []
    return list(content)
