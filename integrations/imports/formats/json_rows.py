"""Rows in JSON or JSON Lines: what mem0's get_all answers, or several such pages, one after another."""

from collections.abc import Iterator
from typing import TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, LeftOut, Raw, UnknownFormat
from integrations.imports.json_records import CHUNK, ITEMS, outline, records
from integrations.imports.report import Result, Verdict
from integrations.imports.rows import field_named

LISTS = ("results", "memories")


def recognises(head: Head) -> bool:
    within = (path.partition("[].") for path in head.paths)
    names = (name if list_name in LISTS else list_name + mark + name for list_name, mark, name in within)
    return head.suffix not in (".csv", ".tsv") and any(field_named(name) == "text" for name in names)


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    has_a_list = not outline(file.read(CHUNK)).isdisjoint([ITEMS, *(f"{name}[]" for name in LISTS)])
    file.seek(0)
    has_rows, has_text, first_fault = False, False, "."
    for record in records(file, *LISTS):
        if record.fault and not has_rows:
            first_fault = f"; at {record.place}, {record.fault}"
        has_rows, has_text = True, has_text or "text" in map(field_named, record.fields)
        if record.fault:
            yield LeftOut(record.place, Verdict(Result.REJECTED, record.fault))
        else:
            yield Raw(record.place, list(record.fields.items()))
    if has_rows and not has_text:
        raise UnknownFormat(f"None of its rows is a JSON object with a field `memory` or `text`{first_fault}")
    if not (has_rows or has_a_list):
        raise UnknownFormat("The JSON holds no list of memories: it must be one, or have one under `results`.")


FORMAT = Format(recognises, read, names_accounts=True)
