"""The memories of Claude's data export, which are Markdown: one summary, one for each project, and memory files."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, each_read, list_in, object_in, text_in
from integrations.imports.formats.markdown import notes_in
from integrations.imports.json_records import ITEMS, WHOLE, Record, records_at


def recognises(head: Head) -> bool:
    return head.has("conversations_memory", "project_memories", "memory_files")


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    return each_read(records_at(file, ITEMS, WHOLE), partial(_read, dates))


def _read(dates: Dates, record: Record) -> Iterator[Entry]:
    fields, place = record.fields, record.place
    notes = [*notes_in(text_in(fields, "conversations_memory"), f"{place}, its summary's ")]
    projects = object_in(fields, "project_memories")
    for number, id in enumerate(projects, 1):
        notes += notes_in(text_in(projects, id), f"{place}, project {number}, ", cells={"labels": [f"project:{id}"]})
    for number, each in enumerate(list_in(fields, "memory_files"), 1):
        title = PurePosixPath(text_in(each, "path")).stem
        cells = {"updated_at": dates.stamp("updated_at", each.get("updated_at"))}
        notes += notes_in(text_in(each, "content"), f"{place}, memory file {number}, ", title, cells)
    owner = text_in(fields, "account_uuid") or None
    return (note._replace(owner=owner) for note in notes)


FORMAT = Format(recognises, read, file_names=["memories.json", "memories/*.json"])
