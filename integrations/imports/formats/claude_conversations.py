"""The conversations of Claude's data export."""

from collections.abc import Iterator
from functools import partial
from typing import Any, TextIO

from integrations.imports.dates import Dates
from integrations.imports.entries import (
    Conversation,
    Entry,
    Format,
    Head,
    Said,
    branch_to,
    each_read,
    list_in,
    object_in,
    role_in,
    skipped,
    text_in,
)
from integrations.imports.json_records import ITEMS, WHOLE, Record, records_at
from integrations.imports.states import withdrawn_as
from memory.base.errors import Invalid

# The parent of a first message.
ROOT = "00000000-0000-4000-8000-000000000000"


def recognises(head: Head) -> bool:
    return head.has("chat_messages")


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    return each_read(records_at(file, ITEMS, WHOLE), partial(_read, dates))


def _read(dates: Dates, record: Record) -> Iterator[Entry]:
    fields = record.fields
    if "chat_messages" not in fields:
        raise Invalid("chat_messages: this field is required.")
    owner = text_in(object_in(fields, "account"), "uuid") or None
    if state := withdrawn_as(fields.items(), dates):
        yield skipped(record.place, f"it is {state} at its source.", owner)
        return
    said = [
        Said(text_in(each, "uuid") or None, role, _text(each), dates.stamp("created_at", each.get("created_at")))
        for each in _last_branch(list_in(fields, "chat_messages"), text_in(fields, "current_leaf_message_uuid"))
        if (role := role_in(each, "sender"))
    ]
    started_at = dates.stamp("created_at", fields.get("created_at"))
    yield Conversation(record.place, text_in(fields, "uuid") or None, started_at, said, owner)


def _last_branch(messages: list[dict[str, Any]], leaf: str) -> list[dict[str, Any]]:
    """They are listed as they were written. Older exports name no parents, and so show no branches."""
    by_id = {text_in(each, "uuid"): each for each in messages}
    parents = {id: text_in(each, "parent_message_uuid") for id, each in by_id.items()}
    if len(by_id) < len(messages) or "" in by_id or by_id.keys().isdisjoint(parents.values()):
        return messages
    for before, id in zip([ROOT, *by_id], by_id, strict=False):
        if parents[id] != ROOT and parents[id] not in by_id:
            parents[id] = before
    return [by_id[id] for id in branch_to(leaf if leaf in by_id else next(reversed(by_id)), parents)]


def _text(message: dict[str, Any]) -> str:
    """`text` also holds the model's thinking, and notices in place of its tool calls. Attachments are not read."""
    if isinstance(message.get("content"), str):
        return text_in(message, "content")
    if blocks := list_in(message, "content"):
        return "\n".join(text_in(block, "text") for block in blocks if block.get("type") in ("text", "voice_note"))
    return text_in(message, "text")


FORMAT = Format(recognises, read, file_names=["conversations*.json"], is_conversations=True)
