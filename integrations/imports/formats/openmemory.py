"""OpenMemory's memories.json. Its memories.jsonl.gz has the same memories without their user, as plain rows."""

from collections.abc import Iterator
from typing import TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import Entry, Format, Head, Raw, each_read, list_in, text_in
from integrations.imports.json_records import Record, records_at

AS_THEY_ARE = ("id", "content", "metadata", "state", "archived_at", "deleted_at")


def recognises(head: Head) -> bool:
    return head.has("export_meta", "memories[].category_ids") or {"user.user_id", "user.id", "memories[]"} <= head.paths


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    # A memory's own `user_id` is the key of a row in OpenMemory's database, and not what its clients call the person.
    user, categories = None, {}
    for record in records_at(file, "user", "categories[]"):
        if record.path == "user":
            user = text_in(record.fields, "user_id") or None
        else:
            categories[text_in(record.fields, "id")] = text_in(record.fields, "name")

    def read_memory(record: Record) -> Iterator[Entry]:
        fields = record.fields
        cells = [(name, fields.get(name)) for name in AS_THEY_ARE]
        cells += [(name, dates.stamp(name, fields.get(name))) for name in ("created_at", "updated_at")]
        names = [categories[id] for id in list_in(fields, "category_ids", str) if id in categories]
        apps = [f"app_id:{app}"] if (app := text_in(fields, "app_id")) else []
        yield Raw(record.place, [*cells, ("account", user), ("categories", names)], user, extra_labels=apps)

    file.seek(0)
    yield from each_read(records_at(file, "memories[]"), read_memory)


FORMAT = Format(recognises, read, file_names=["memories.json"], names_accounts=True)
