"""The text of an item's memory: what is searched, shown to the person, and compared with forgets and mutes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from langgraph.store.base.embed import get_text_at_path

from keepwell_client.results import Json

# These names say nothing of what they hold. Without them, a text is the one that any other door would save.
WRAPPERS = ("content", "text", "memory", "data")


def is_langmems(value: Json) -> bool:
    """Whether it has the shape that langmem's tool writes, or its manager."""
    return set(value) == {"content"} or (set(value) == {"kind", "content"} and isinstance(value["kind"], str))


def corrected(value: Json, text: str) -> Json:
    """The value of an item whose text was changed through another door. langmem's manager reads no other shape."""
    if not is_langmems(value):
        return {"text": text}
    return {"kind": "Memory", "content": {"content": text}} if "kind" in value else {"content": text}


def text_at(value: Json, paths: Sequence[str]) -> str:
    found = (part for path in paths for part in ([value] if path in ("", "$") else get_text_at_path(value, path)))
    return "\n".join(filter(None, map(readable, found)))


def readable(value: Any) -> str:
    """As "Cooks daily; home city: Oslo; pets: Rex; Mia".

    It is one line because a forget blocks each of a text's lines, and many items share a field such as a category.
    """
    if isinstance(value, dict) and is_langmems(value) and isinstance(value["content"], dict):
        # The `kind` beside it is the name of a class.
        value = value["content"]
    parts, previous = [], ""
    for name, words in sorted(_leaves(value, ""), key=lambda leaf: bool(leaf[0])):
        parts.append(words if name == previous else f"{name}: {words}")
        previous = name
    return "; ".join(parts)


def _leaves(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        # LangGraph gives what a path leads to as JSON, and models write it into strings.
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, name if key in WRAPPERS else f"{name} {key}".strip())
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each, name)
    elif value is not None and (words := value.strip() if isinstance(value, str) else json.dumps(value)):
        yield name, words
