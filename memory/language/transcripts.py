"""Reading a transcript in OpenAI's or Anthropic's shape. Only what the person wrote can be quoted from it."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from memory.base.values import LocalInstant
from memory.language.quotes import is_quoted
from memory.language.sentences import letters

MESSAGES = 5000
MESSAGE_CHARACTERS = 200_000
# A host may put a run's context into the person's message. Learning it again would copy every memory.
RECALLED = re.compile(r"<memory>.*?(?:</memory>|\Z)", re.DOTALL)

T = TypeVar("T")


def _text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list) or not all(isinstance(part, dict | str) for part in content):
        raise ValueError("must be text, a list of content parts, or null")
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]
    # Tool results travel in Anthropic's user messages, and are not the person's words.
    texts = [part.get("text") for part in parts if part.get("type") in ("text", "input_text")]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("a part of type text must have a string as its text")
    return "\n".join(map(str, texts))


def _loosely(value: Any) -> str | None:
    """Hosts' messages come with ids and names of any shape, which were always allowed."""
    return str(value).encode(errors="replace").decode() or None if type(value) in (str, int) else None


def _if_a_time(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
    """A time in any other form was always allowed too, and cannot be trusted to say when."""
    try:
        return read(value)
    except ValidationError:
        return None


def _always(value: Any) -> bool:
    """For `exclude_if`, since `exclude=True` would also take a field out of the OpenAPI schema."""
    return True


Loose = Annotated[str | None, BeforeValidator(_loosely)]


class Message(BaseModel):
    """Other fields, such as `tool_calls`, are allowed and ignored."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, use_attribute_docstrings=True)

    role: Annotated[str, Field(strict=True, min_length=1, max_length=40)]
    content: Annotated[
        str,
        Field(max_length=MESSAGE_CHARACTERS),
        BeforeValidator(_text_of),
        WithJsonSchema(
            {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "object"}}, {"type": "null"}]}
        ),
    ] = ""
    # The first release ignored these three, so they are no part of a request's digest.
    id: Loose = Field(None, exclude_if=_always)
    """The host's own id, which tells this message from another with the same text in its thread."""
    name: Loose = Field(None, exclude_if=_always)
    """The speaker's name."""
    observed_at: Annotated[LocalInstant | None, WrapValidator(_if_a_time)] = Field(None, exclude_if=_always)
    """When it was said. Without it, a message from before an erasure cannot be told from a new one."""


Messages = Annotated[list[Message], Field(max_length=MESSAGES)]


def own_words(text: str) -> str:
    return RECALLED.sub("", text).strip()


def is_the_persons(message: Message) -> bool:
    return message.role.lower() in ("user", "human")


def is_the_assistants(message: Message) -> bool:
    return message.role.lower() in ("assistant", "ai")


def said_by_the_person(messages: list[Message]) -> list[str]:
    texts = (own_words(message.content) for message in messages if is_the_persons(message))
    return [text for text in texts if text]


class Quotable(Generic[T]):
    """Messages in which many quotes are looked for. Only one that has a quote's letters is split into words."""

    def __init__(self, messages: Iterable[tuple[T, str]]) -> None:
        self._messages = [(message, text, letters(text)) for message, text in messages]

    def find(self, quote: str) -> T | None:
        return next(self.find_all(quote), None)

    def find_all(self, quote: str) -> Iterator[T]:
        wanted = letters(quote)
        likely = ((message, text) for message, text, spelled in self._messages if wanted and wanted in spelled)
        return (message for message, text in likely if is_quoted(quote, text))
