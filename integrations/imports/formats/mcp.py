"""The knowledge graph of the MCP memory server: its own file, or what its tool read_graph answers."""

from collections.abc import Iterator
from typing import TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, Raw, each_read, list_in, text_in
from integrations.imports.json_records import Record, records
from memory.base.errors import Invalid


def recognises(head: Head) -> bool:
    in_an_answer = ("entities[].entityType", "entities[].observations", "relations[].relationType")
    return head.has("entityType", "relationType", *in_an_answer) or {"name", "observations[]"} <= head.paths


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    return each_read(records(file, "entities", "relations"), _read)


def _read(record: Record) -> Iterator[Entry]:
    fields = record.fields
    if fields.get("type") == "relation" or "relationType" in fields:
        start, relation, end = (_required(record, name) for name in ("from", "relationType", "to"))
        yield Raw(record.place, [("text", f"{start} {relation.replace('_', ' ')} {end}")])
    elif fields.get("type") == "entity" or "name" in fields:
        name, kind = _required(record, "name"), text_in(fields, "entityType").strip()
        metadata = ("metadata", {"entity": name, "entity_type": kind})
        observations = [each.strip() for each in list_in(fields, "observations", str) if each.strip()]
        for number, said in enumerate(observations, 1):
            yield Raw(f"{record.place}, observation {number}", [("text", f"{name}: {said}"), metadata], pieces=[said])
        if not observations:
            yield Raw(record.place, [("text", f"{name} ({kind})" if kind else name), metadata])
    else:
        raise Invalid("type: must be `entity` or `relation`.")


def _required(record: Record, name: str) -> str:
    if not (text := text_in(record.fields, name).strip()):
        raise Invalid(f"{name}: this field is required.")
    return text


FORMAT = Format(recognises, read)
