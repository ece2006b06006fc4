"""The memory blocks of Letta's agent file, in its present form or its first, or as its API lists them."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, each_read, skipped, text_in
from integrations.imports.formats.markdown import notes_in
from integrations.imports.json_records import ITEMS, RECORD_CHARACTERS, Record, records_at
from memory.base.errors import Invalid

BLOCKS = ("blocks[]", "core_memory[]", "memory_blocks[]", "memory.blocks[]", "agents[].memory_blocks[]")
OF_THE_AGENT = re.compile(r"(?<![a-z])(?:persona|soul)(?![a-z])")
# A template's line that was never filled in, such as "Age: ?".
UNFILLED = re.compile(r"^.*:[ \t]*\?[ \t]*$", re.MULTILINE)


def recognises(head: Head) -> bool:
    of_an_agent = ("agents[].agent_type", "agents[].block_ids", "agent_type", *(f"{at}.label" for at in BLOCKS))
    return head.suffix == ".af" or head.has(*of_an_agent) or {ITEMS, "label", "value", "limit"} <= head.paths


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    return each_read(records_at(_unquoted(file), ITEMS, *BLOCKS), partial(_read, dates))


def _unquoted(file: TextIO) -> TextIO:
    """A program that saves the SDK's answer with json.dump writes the document as one JSON string."""
    is_quoted = file.read(1) == '"'
    file.seek(0)
    try:
        return io.StringIO(json.loads(file.read(RECORD_CHARACTERS))) if is_quoted else file
    except json.JSONDecodeError:
        raise Invalid("The JSON is not valid, or is cut short.") from None


def _read(dates: Dates, record: Record) -> Iterator[Entry]:
    label = text_in(record.fields, "label").strip().removeprefix("system/")
    if record.fields.get("is_deleted"):
        yield skipped(record.place, "it is deleted at its source.")
    elif OF_THE_AGENT.search(label.lower()):
        yield skipped(record.place, "this block describes the agent, and not the person.")
    else:
        title = "" if label.lower() == "human" else label.replace("_", " ")
        times = {name: dates.stamp(name, record.fields.get(name)) for name in ("created_at", "updated_at")}
        yield from notes_in(UNFILLED.sub("", text_in(record.fields, "value")), f"{record.place}, its ", title, times)


FORMAT = Format(recognises, read)
