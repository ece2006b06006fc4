"""What a format declares, and what its reader gives."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, TextIO

from integrations.imports.dates import Dates
from integrations.imports.json_records import Record, outline
from integrations.imports.report import Result, Verdict
from memory.base.errors import Invalid

JSON_START = re.compile(r'\s*(?:\[\s*(?:\{|\]\s*$|$)|\{\s*["}])')
ROLES = {"user": "user", "human": "user", "assistant": "assistant"} | dict.fromkeys(["system", "developer", "tool"])


class UnknownFormat(Invalid):
    """A reader found that the file is not of its format after all."""


@dataclass(frozen=True)
class Head:
    """The start of a file, by which its format is recognised."""

    suffix: str
    text: str

    @property
    def is_json(self) -> bool:
        return bool(JSON_START.match(self.text))

    @cached_property
    def paths(self) -> set[str]:
        return outline(self.text)

    def has(self, *paths: str) -> bool:
        return not self.paths.isdisjoint(paths)


class Raw(NamedTuple):
    """A memory, as cells under the names that `rows.FIELDS` knows."""

    place: str
    cells: list[tuple[str, Any]]
    # The source's own id for the person, in a file that may hold several.
    owner: str | None = None
    # The pieces from which its text was put together, its own words last. Forgetting any of them keeps it out.
    pieces: Sequence[str] = ()
    # Whether a later file may well have those words after other pieces, as when a heading is renamed.
    may_move: bool = False
    # Labels that only one of a product's files gives, and that so do not make it another version of its row.
    extra_labels: Sequence[str] = ()
    # Whether its source has closed its window.
    has_ended: bool = False


class Said(NamedTuple):
    id: str | None
    role: str
    text: str
    at: datetime | None


class Conversation(NamedTuple):
    place: str
    id: str | None
    started_at: datetime | None
    messages: list[Said]
    owner: str | None = None


class LeftOut(NamedTuple):
    place: str
    verdict: Verdict
    owner: str | None = None


Entry = Raw | Conversation | LeftOut


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Head], bool]
    read: Callable[[TextIO, Dates], Iterator[Entry]]
    # How its product names the file. In a .zip that has such a file, the others are attachments and the like.
    file_names: Sequence[str] = ()
    names_accounts: bool = False
    is_conversations: bool = False
    is_notes: bool = False


def skipped(place: str, cause: str, owner: str | None = None) -> LeftOut:
    return LeftOut(place, Verdict(Result.SKIPPED, cause), owner)


def each_read(records: Iterator[Record], read: Callable[[Record], Iterator[Entry]]) -> Iterator[Entry]:
    """A fault of one record rejects that one alone."""
    for record in records:
        try:
            if record.fault:
                raise Invalid(record.fault)
            yield from list(read(record))
        except Invalid as fault:
            yield LeftOut(record.place, Verdict.of(fault))


def text_in(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str | None) and type(value) is not int:
        raise Invalid(f"{name}: must be text.")
    return "" if value is None else str(value)


def object_in(fields: Mapping[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(value := fields.get(name) or {}, dict):
        raise Invalid(f"{name}: must be a JSON object.")
    return value


def list_in(fields: Mapping[str, Any], name: str, of: type = dict) -> list[Any]:
    if not isinstance(value := fields.get(name) or [], list) or not all(isinstance(each, of) for each in value):
        raise Invalid(
            f"{name}: must be a list{' of JSON objects' if of is dict else ' of texts' if of is str else ''}."
        )
    return value


def role_in(fields: Mapping[str, Any], name: str) -> str | None:
    """None for a speaker who is neither the person nor the assistant."""
    if (role := text_in(fields, name).strip().lower()) not in ROLES:
        raise Invalid(f"{name}: must be one of {', '.join(ROLES)}.")
    return ROLES[role]


def branch_to(leaf: str, parents: Mapping[str, str]) -> list[str]:
    """The messages from a conversation's start to this one. Those on other branches were edited or regenerated away."""
    branch: dict[str, None] = {}
    while leaf in parents:
        if leaf in branch:
            raise Invalid("its messages follow each other in a circle.")
        branch[leaf], leaf = None, parents[leaf]
    return list(reversed(branch))
