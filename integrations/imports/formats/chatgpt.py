"""The conversations of ChatGPT's data export. Each is a tree, of which the person saw one branch."""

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

# Not code for a tool, reasoning, or the person's custom instructions, which come as a message of theirs.
SPOKEN = ("text", "multimodal_text")
HIDDEN = ("is_visually_hidden_from_conversation", "is_user_system_message")


def recognises(head: Head) -> bool:
    nodes = (path for path in head.paths if path.startswith("mapping."))
    return head.has("mapping") and (head.has("current_node") or any(path.endswith(".message") for path in nodes))


def read(file: TextIO, dates: Dates) -> Iterator[Entry]:
    return each_read(records_at(file, ITEMS, WHOLE), partial(_read, dates))


def _read(dates: Dates, record: Record) -> Iterator[Entry]:
    fields = record.fields
    if "mapping" not in fields:
        raise Invalid("mapping: this field is required.")
    if fields.get("is_do_not_remember") or fields.get("is_temporary_chat"):
        yield skipped(record.place, "it was not to be remembered at its source.")
    elif state := withdrawn_as(fields.items(), dates):
        yield skipped(record.place, f"it is {state} at its source.")
    else:
        mapping = object_in(fields, "mapping")
        nodes = {id: object_in({"mapping": node}, "mapping") for id, node in mapping.items()}
        parents = {id: text_in(node, "parent") for id, node in nodes.items()}
        leaf = text_in(fields, "current_node")
        branch = branch_to(leaf if leaf in nodes else _latest_leaf(dates, nodes, parents), parents)
        said = [each for id in branch if (each := _said(dates, id, object_in(nodes[id], "message")))]
        id = text_in(fields, "conversation_id") or text_in(fields, "id") or None
        yield Conversation(record.place, id, dates.stamp("create_time", fields.get("create_time")), said)


def _latest_leaf(dates: Dates, nodes: dict[str, dict[str, Any]], parents: dict[str, str]) -> str:
    def written(id: str) -> float:
        at = dates.stamp("create_time", object_in(nodes[id], "message").get("create_time"))
        return at.timestamp() if at else 0

    answered = set(parents.values())
    return max((id for id in reversed(nodes) if id not in answered), key=written, default="")


def _said(dates: Dates, node: str, message: dict[str, Any]) -> Said | None:
    role = role_in(object_in(message, "author"), "role") if message else None
    if role is None or message.get("recipient") not in ("all", None):
        return None
    content, metadata = object_in(message, "content"), object_in(message, "metadata")
    is_hidden = any(map(metadata.get, HIDDEN)) or message.get("weight") == 0 or message.get("channel") == "analysis"
    if is_hidden or content.get("content_type", "text") not in SPOKEN:
        return None
    text = "\n".join(filter(None, map(_text_of, list_in(content, "parts", object))))
    return Said(text_in(message, "id") or node, role, text, dates.stamp("create_time", message.get("create_time")))


def _text_of(part: Any) -> str:
    """A part is text, what was said aloud, or a pointer to a picture or a sound."""
    if isinstance(part, dict) and part.get("content_type") in ("audio_transcription", "text"):
        return text_in(part, "text")
    return part if isinstance(part, str) else ""


FORMAT = Format(recognises, read, file_names=["conversations*.json"], is_conversations=True)
