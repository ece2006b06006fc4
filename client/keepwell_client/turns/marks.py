"""A mark says which revisions a message depends on. It is plain JSON inside the host's history, and so outlives it."""

import json
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import starmap
from operator import itemgetter
from typing import Any
from uuid import UUID

from keepwell_client.calls import given
from keepwell_client.results import Json, Part, Receipt

MARK = "keepwell"
TOOLS = SEARCH, COMMIT, FORGET = "search_memory", "commit_memory", "forget_about"
# Anthropic's memory tool.
FILES = "memory"
TRAILER = f"\n#{MARK} "

# A memory's id, a dot and a revision's number. A long conversation names thousands, and sets of text are cheap.
RevisionId = str


@dataclass(frozen=True)
class Mark:
    # None where it cannot be known, as for a commit that gave no receipt.
    depends_on: frozenset[RevisionId] | None
    run: str | None = None
    # Of a search or a plan, for its dispatch.
    context: str | None = None
    # Of a reply: names for the person's earlier messages that were withheld from its model. It saw all the others.
    without: tuple[str, ...] | None = None

    def holds(self, current: Set[RevisionId]) -> bool:
        return self.depends_on is not None and self.depends_on <= current

    def as_json(self) -> Json:
        named = (each.partition(".") for each in sorted(self.depends_on or ()))
        parts = [{"memory": memory, "revision": int(number)} for memory, _, number in named]
        return given(
            depends_on=None if self.depends_on is None else parts,
            run=self.run,
            context=self.context,
            without=None if self.without is None else list(self.without),
        )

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
                None if parts is None else frozenset(starmap(_checked, map(itemgetter("memory", "revision"), parts))),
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


def revision_id(of: Part | Receipt) -> RevisionId:
    return f"{of.memory}.{of.revision}"


def revision_ids(parts: Iterable[Part | Receipt]) -> frozenset[RevisionId]:
    """A receipt that names no revision is left out."""
    return frozenset(revision_id(part) for part in parts if part.memory and part.revision)


def memory_in(revision: RevisionId) -> str:
    return revision.partition(".")[0]


# Each reply of a long conversation names much the same revisions.
@lru_cache(maxsize=16_384)
def _checked(memory: str, revision: int) -> RevisionId:
    if not 0 < int(revision) < 2**31:
        raise ValueError
    return f"{UUID(memory)}.{int(revision)}"
