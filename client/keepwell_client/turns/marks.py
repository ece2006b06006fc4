"""A mark says which revisions a message depends on. It is plain JSON inside the host's history, and so outlives it."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

from keepwell_client.calls import given, plain
from keepwell_client.results import Json, Part

MARK = "keepwell"
TOOLS = SEARCH, COMMIT, FORGET = "search_memory", "commit_memory", "forget_about"
# Anthropic's memory tool.
FILES = "memory"
TRAILER = f"\n#{MARK} "


@dataclass(frozen=True)
class Mark:
    # None where it cannot be known, as for a commit that gave no receipt.
    depends_on: tuple[Part, ...] | None
    run: str | None = None
    # Of a search or a plan, for its dispatch.
    context: str | None = None
    # Of a reply: names for the person's earlier messages that were withheld from its model. It saw all the others.
    without: tuple[str, ...] | None = None

    def holds(self, current: Collection[Part]) -> bool:
        return self.depends_on is not None and all(part in current for part in self.depends_on)

    def as_json(self) -> Json:
        fields: Json = plain(given(**vars(self)))
        return fields

    def on(self, message: Json) -> Json:
        return message | {MARK: self.as_json()}

    def after(self, text: str) -> str:
        """For a framework that keeps nothing of a tool's result but its text."""
        return text + TRAILER + json.dumps(self.as_json())

    @classmethod
    def of(cls, fields: Any) -> "Mark | None":
        """A damaged mark vouches for nothing."""
        if fields is None:
            return None
        try:
            parts = fields.get("depends_on")
            return cls(
                None if parts is None else tuple(_part(part["memory"], part["revision"]) for part in parts),
                fields.get("run"),
                fields.get("context"),
                tuple(map(str, fields["without"])) if "without" in fields else None,
            )
        except (AttributeError, KeyError, TypeError, ValueError):
            return cls(None)

    @classmethod
    def off(cls, message: Json) -> "Mark | None":
        """Take it off a copy, since providers refuse fields that they do not know."""
        return cls.of(message.pop(MARK, None))

    @classmethod
    def split(cls, text: str) -> "tuple[str, Mark | None]":
        """Undo `after`."""
        content, found, trailer = text.rpartition(TRAILER)
        if not found:
            return text, None
        try:
            return content, cls.of(json.loads(trailer))
        except (ValueError, RecursionError):
            return content, cls(None)


# Each reply of a long conversation names much the same revisions.
@lru_cache(maxsize=4096)
def _part(memory: str, revision: int) -> Part:
    if not 0 < int(revision) < 2**31:
        raise ValueError
    return Part(memory=str(UUID(memory)), revision=int(revision))
