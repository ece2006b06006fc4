"""Memories in mem0's form: as filters see them, and as answers show them."""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from governance.pages.forms import last_day
from integrations.foreign_ids import Origin, as_uuid, origins
from integrations.imports.rows import LABELLED
from integrations.mem0.filters import SPEAKER, Record
from memory.commits.twins import MEM0
from memory.models import Account, Trust
from memory.recall.eligibility import Held


def public_id(memory: UUID, origin: Origin | None) -> str:
    """The id from mem0, if it had one. An id such as a row's number may be another user's too."""
    return origin.id if origin and as_uuid(origin.id) else str(memory)


def records(account: Account, found: Sequence[Held]) -> list[Record]:
    imported = origins(account, [held.memory.id for held in found]) if found else {}
    user_id = account.content.get("name")
    return [_record(held, imported.get(held.memory.id)) | {"user_id": user_id} for held in found]


def _record(held: Held, origin: Origin | None) -> Record:
    memory, revision, content = held.memory, held.revision, held.revision.content
    created_at = (origin and origin.created_at) or revision.observed_at or memory.created_at
    first, imported = revision.number == 1, origin.fields if origin else {}
    is_the_persons = memory.origin == MEM0 and revision.trust == Trust.EXPLICIT
    known = {
        "role": revision.role or imported.get("role") or (is_the_persons and "user"),
        "actor_id": imported.get("actor_id"),
    }
    return {
        "id": public_id(memory.id, origin),
        "memory_ids": [str(memory.id), *([origin.id] if origin else [])],
        "memory": content.text,
        **{name: _labelled(content.labels, name) for name in LABELLED},
        **{name: next(iter(_labelled(content.labels, name)), known[name] or None) for name in SPEAKER},
        "metadata": content.metadata,
        "categories": imported.get("categories") or [],
        "created_at": created_at,
        "updated_at": ((origin and origin.updated_at) or created_at) if first else revision.created_at,
        "expiration_date": last_day(revision.valid_until),
    }


def _labelled(labels: list[str], name: str) -> list[str]:
    return [label.partition(":")[2] for label in labels if label.startswith(f"{name}:")]


def shown(record: Record, fields: Collection[str] | None = None) -> dict[str, Any]:
    whole = record | {name: next(iter(record[name]), None) for name in LABELLED}
    del whole["memory_ids"]
    return {name: value for name, value in whole.items() if not fields or name in fields or name == "id"}
