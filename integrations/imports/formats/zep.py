"""The facts of Zep and Graphiti, which are the edges of their graph."""

import re
from collections.abc import Iterator
from functools import partial
from typing import TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, Raw, each_read, text_in
from integrations.imports.json_records import Record, records
from memory.base.errors import Invalid

LISTS = ("edges", "facts", "entity_edges")
TIMES = ("created_at", "valid_at", "invalid_at", "expired_at")
# Megabytes of these may come before the first edge.
BESIDE_THEM = [f"{name}[].{id}" for name in ("episodes", "nodes") for id in ("uuid", "uuid_")]
OF_AN_EDGE = ("uuid", "uuid_", "valid_at", "invalid_at", "expired_at", "validAt", "invalidAt", "expiredAt")


def recognises(head: Head) -> bool:
    is_an_edge = head.has("fact") and head.has(*OF_AN_EDGE) and not head.has("memory", "text")
    is_a_graph = head.has(*(f"{name}[].fact" for name in LISTS), *BESIDE_THEM)
    return is_an_edge or (is_a_graph and not head.has("results[]", "memories[]"))


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    return each_read(records(file, *LISTS), partial(_read, dates))


def _read(dates: Dates, record: Record) -> Iterator[Entry]:
    # The TypeScript SDK writes validAt, and the Python one uuid_.
    fields = {re.sub("(?<=[a-z])([A-Z])", r"_\1", name).lower().rstrip("_"): v for name, v in record.fields.items()}
    if not (fact := text_in(fields, "fact") or text_in(fields, "content")).strip():
        raise Invalid("fact: this field is required.")
    created, start, *ends = (dates.stamp(name, fields.get(name)) for name in TIMES)
    # `invalid_at` is when it stopped being true, and `expired_at` when the graph learned so, or dropped it.
    end = min(filter(None, ends), default=None)
    owner = (text_in(fields, "user_id") or text_in(fields, "group_id")).strip() or None
    cells = [("id", fields.get("uuid")), ("text", fact), ("account", owner), ("created_at", created)]
    cells += [("state", "invalid")] if start and end and end <= start else [("valid_from", start), ("valid_until", end)]
    cells += [(name, fields.get(name)) for name in ("deleted_at", "is_deleted")]
    yield Raw(record.place, cells, owner, has_ended=end is not None)


FORMAT = Format(recognises, read, names_accounts=True)
