"""Turning a row of another system into a save."""

import ast
import hashlib
import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from integrations.foreign_ids import Origin
from integrations.imports.dates import Dates
from integrations.imports.entries import Raw
from integrations.imports.json_records import NOT_A_NUMBER
from integrations.imports.names import NOTHING, plain_name, trimmed
from integrations.imports.states import is_a_mark, withdrawn_as
from memory.base.errors import Invalid
from memory.base.values import AccountName, Metadata, Name, Shape, validated
from memory.commits.commands import Save
from memory.models import Kind, Role

LABELLED = ("agent_id", "app_id", "run_id")
KEPT_WITH_THE_ID = ("actor_id", "role", "attributed_to", "categories")
TIMES = ("created_at", "updated_at", "observed_at", "valid_from", "valid_until")
# mem0 works these out again, and an import never vouches for a row.
NOT_NEEDED = ("hash", "score", "structured_attributes", "trust")
PLAIN = ("text", "account", "id", "kind", "labels", "metadata", "thread")
FIELDS = {name.replace("_", ""): name for name in (*PLAIN, *LABELLED, *KEPT_WITH_THE_ID, *TIMES, *NOT_NEEDED)} | {
    "memory": "text",
    "content": "text",
    "userid": "account",
    "user": "account",
    "memoryid": "id",
    "tags": "labels",
    "created": "created_at",
    "updated": "updated_at",
    "expirationdate": "valid_until",
}
ROLES = {"user": Role.USER, "human": Role.USER, "assistant": Role.ASSISTANT, "ai": Role.ASSISTANT}
METADATA_COLUMN = re.compile(r"\s*metadata\.(.+?)\s*", re.I | re.S)


def field_named(name: str) -> str | None:
    return FIELDS.get(plain_name(name))


def is_read(name: str) -> bool:
    return bool(field_named(name) or is_a_mark(name) or METADATA_COLUMN.fullmatch(name))


class Names(Shape):
    account: AccountName
    id: Name | None
    agent_id: Name | None
    app_id: Name | None
    run_id: Name | None
    other_fields: Metadata


@dataclass(frozen=True)
class Row:
    account: str
    save: Save
    digest: str
    origin: Origin | None
    # The name as the row has it, with any spaces around it.
    account_as_written: str
    # The state in which it no longer counts at its source, if it is in one.
    withdrawn: str
    pieces: Sequence[str]
    may_move: bool


class NoAccount(Invalid):
    pass


def parse_row(raw: Raw, account: str | None, dates: Dates) -> Row:
    given, columns = _by_field(raw.cells)
    if raw.owner and account:
        # The source's name for the person gives way to the operator's.
        given.pop("account", None)
    if "text" not in given:
        raise Invalid("text: the row has none, under `memory` or `text`.")
    if account is None and "account" not in given:
        raise NoAccount("account: the row has no `user_id` or `account`. Pass --account for such rows.")
    names = {"id": _as_text(given.get("id"))} | {name: _as_name(given.get(name)) for name in LABELLED}
    names["account"] = _as_name(given["account"]) if "account" in given else account
    names["other_fields"] = {name: given[name] for name in KEPT_WITH_THE_ID if name in given}
    for name, value in names["other_fields"].items():
        _check_numbers(name, value)
    named = validated(Names.model_validate, names)
    times = {name: dates.read(name, given[name], ends=name == "valid_until") for name in TIMES if name in given}
    created_at, updated_at = times.pop("created_at", None), times.pop("updated_at", None)
    metadata = _nested("metadata", given.get("metadata", {}))
    _check_numbers("metadata", [metadata, columns])
    fields = {
        "action": "save",
        "text": _as_text(given["text"]),
        "kind": re.sub(r"[ -]", "_", str(given.get("kind", "fact")).strip().lower()),
        "labels": [*_labels(given.get("labels", [])), *(f"{name}:{names[name]}" for name in LABELLED if names[name])],
        "metadata": metadata | columns if isinstance(metadata, dict) else metadata,
        "thread": _as_name(given.get("thread")),
        "observed_at": created_at or updated_at,
        "issued_at": updated_at or created_at or times.get("observed_at"),
    }
    save = validated(Save.model_validate, fields | times)
    digest = _digest(save, created_at, updated_at, named.other_fields)
    # Only now, so that a row which was imported without its role still has the digest that it had then.
    if save.kind == Kind.EPISODE:
        speakers = (ROLES.get(str(given.get(name)).strip().lower()) for name in ("role", "attributed_to"))
        save = save.model_copy(update={"role": next(filter(None, speakers), None)})
    if raw.extra_labels:
        save = validated(Save.model_validate, dict(save) | {"labels": [*(save.labels or ()), *raw.extra_labels]})
    withdrawn = withdrawn_as(raw.cells, dates)
    known = {"created_at": created_at, "updated_at": updated_at, "fields": named.other_fields, "digest": digest}
    origin = Origin(id=named.id, has_ended=raw.has_ended or bool(withdrawn), **known) if named.id else None
    as_written = str(given.get("account", account))
    return Row(named.account, save, digest, origin, as_written, withdrawn, raw.pieces, raw.may_move)


def _by_field(cells: Iterable[tuple[str, Any]]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values that are given: by field, and those of `metadata.NAME` columns."""
    given: dict[str, Any] = {}
    columns = {}
    for name, value in cells:
        word = value.strip().lower() if isinstance(value, str) else None
        if value is None or word == "":
            continue
        if isinstance(value, float) and not math.isfinite(value) and field_named(name) in ("text", "account"):
            raise Invalid(f"{field_named(name)}: {NOT_A_NUMBER}")
        # It is how pandas writes an empty cell.
        if isinstance(value, float) and math.isnan(value):
            continue
        if column := METADATA_COLUMN.fullmatch(name):
            columns[column[1]] = value
        elif field := field_named(name):
            # Somebody may be called Nan, and may have said "None".
            if word in NOTHING and field not in ("text", "account"):
                continue
            if given.setdefault(field, value) != value:
                raise Invalid(f"{field}: the row gives it twice, with different values.")
    return given, columns


def _as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _as_name(value: Any) -> Any:
    """Names are compared exactly, so a stray space would make another."""
    return trimmed(value) if isinstance(value, str) else _as_text(value)


def _check_numbers(field: str, value: Any) -> None:
    level = [value]
    while level:
        if any(isinstance(each, float) and not math.isfinite(each) for each in level):
            raise Invalid(f"{field}: {NOT_A_NUMBER}")
        level = [
            child
            for each in level
            for child in (each.values() if isinstance(each, dict) else each if isinstance(each, list) else ())
        ]


def _nested(field: str, value: Any) -> Any:
    """A cell holds JSON or, if Python wrote it, a literal."""
    if not isinstance(value, str):
        return value
    for parse in (json.loads, ast.literal_eval):
        try:
            return json.loads(json.dumps(parse(value.strip())))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise Invalid(f"{field}: is not valid JSON.")


def _labels(value: Any) -> list[Any]:
    if isinstance(value, str) and not value.lstrip().startswith("["):
        return [label.strip() for label in re.split("[,;]", value) if label.strip()]
    labels = _nested("labels", value)
    if not isinstance(labels, list):
        raise Invalid("labels: must be a list.")
    _check_numbers("labels", labels)
    return [trimmed(label) or label if isinstance(label, str) else label for label in labels]


def _digest(save: Save, created_at: datetime | None, updated_at: datetime | None, fields: dict[str, Any]) -> str:
    plain = json.loads(to_json([save.identity(), created_at, updated_at, fields]))
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
