"""A verified export, with an index on disk so that any memory's history can be read in flat memory."""

import sqlite3
from collections.abc import Iterator
from typing import Annotated, Any, BinaryIO, NamedTuple
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from governance.export import document
from integrations.foreign_ids import Origin
from integrations.imports.report import Result, Verdict
from memory.access.sharing import MCP_ACTOR, PERSONAL_ACTIONS
from memory.base.errors import Invalid
from memory.base.values import AccountName, Instant, RevisionNumber, TimeZone, validated
from memory.commits.commands import ImportedMute, Part, Save
from memory.models import State, Trust

# Ids and offsets alone: no content is written to disk.
SCHEMA = """
    CREATE TABLE memory (id PRIMARY KEY, state, result, cause, survivor, outdated, late, marked);
    CREATE TABLE link (offset);
    CREATE TABLE mute (line, offset);
    CREATE TABLE dependency (memory, number, part, PRIMARY KEY (memory, number, part));
    CREATE TABLE foreign_id (memory, offset, PRIMARY KEY (memory, offset));
    CREATE TABLE revision (
        line INTEGER PRIMARY KEY, offset, memory, number, settled, here, revision_here, own, UNIQUE (memory, number))"""

ONLY_THE_LAST_OF_THE_LATE = """
    UPDATE revision SET settled = 1 WHERE memory IN (SELECT id FROM memory WHERE late)
    AND number < (SELECT max(number) FROM revision other WHERE other.memory = revision.memory)"""
PARTS_THEN = """
    SELECT d.part, max(r.number) FROM dependency d JOIN revision r ON r.memory = d.part
    WHERE d.memory = ? AND d.number = ? AND r.line < ? GROUP BY d.part"""


class Fields(BaseModel):
    """Those that an import reads. A record may have others."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class Header(Fields):
    namespace: str
    account: AccountName
    account_ref: UUID
    generation: int


class AccountContent(Fields):
    time_zone: TimeZone | None = None


class AccountRecord(Fields):
    content: AccountContent | None = None
    memory_on: bool | None = None
    learning_on: bool | None = None
    shared: bool = False


class MemoryRecord(Fields):
    id: UUID
    state: State
    merged_into: UUID | None = None
    outdated: bool = False


class RevisionRecord(Fields):
    line: int
    memory_id: UUID
    number: RevisionNumber
    kind: str
    trust: Trust
    pinned: bool = False
    role: str = ""
    valid_from: Instant | None
    valid_until: Instant | None
    supported_until: Instant | None
    observed_at: Instant | None
    created_at: Instant
    content: dict[str, Any]

    def as_save(self) -> Save:
        """A revision is dated when it is committed, so its first date lives on as when it was said."""
        fields = {name: self.content.get(name) for name in ("text", "labels", "metadata", "thread", "depends_on")}
        fields |= self.model_dump(include={"kind", "valid_from", "valid_until"})
        fields |= {"pinned": self.pinned or None, "role": self.role or None}
        dates = {"observed_at": self.observed_at or self.created_at, "issued_at": self.created_at}
        return validated(Save.model_validate, {"action": "save", **fields, **dates})


class ForeignIdRecord(Fields):
    memory_id: UUID
    revision: int
    own: bool
    content: Origin | None


class DependencyRecord(Fields):
    memory_id: UUID
    revision: Annotated[int, Field(ge=0, lt=2**31)]
    part_id: UUID


class LinkRecord(Fields):
    memory_id: UUID
    target_id: UUID


class MuteRecord(Fields):
    line: int
    id: UUID
    created_at: Instant
    content: dict[str, Any]

    def as_command(self) -> ImportedMute:
        fields = {name: self.content.get(name) for name in ("about", "names")}
        return validated(ImportedMute.model_validate, {"action": "mute", "issued_at": self.created_at, **fields})


class Placed(NamedTuple):
    """Where a revision of the export stands in the account."""

    memory: UUID
    revision: int
    # False if it was folded into another memory, which its later revisions must leave alone.
    own: bool


class Archive:
    def __init__(self, file: BinaryIO, index: sqlite3.Connection) -> None:
        self.header = validated(Header.model_validate, document.verify(file))
        self._file, self._index = file, index
        self.account, self.is_a_persons = AccountRecord(), False
        index.executescript(SCHEMA)
        for line, offset, record in document.records(file):
            try:
                self._add(line, offset, record)
            except (Invalid, sqlite3.IntegrityError) as error:
                cause = error.detail if isinstance(error, Invalid) else "it repeats an earlier record."
                raise Invalid(f"line {line}: {cause} Nothing was imported.") from None
        self._find_the_late()
        index.execute(ONLY_THE_LAST_OF_THE_LATE)
        self.size: int = index.execute("SELECT (SELECT count(*) FROM revision) + count(*) FROM mute").fetchone()[0]

    def _add(self, line: int, offset: int, record: document.Json) -> None:
        if record.get("record") == "account":
            self.account = validated(AccountRecord.model_validate, record)
        elif record.get("record") == "audit_event" and not self.account.shared:
            self.is_a_persons |= record.get("action") in PERSONAL_ACTIONS or str(record.get("actor")).startswith(
                MCP_ACTOR
            )
        elif record.get("record") == "memory":
            memory = validated(MemoryRecord.model_validate, record)
            is_outdated = memory.outdated or memory.state == State.STALE
            survivor = memory.merged_into.hex if memory.merged_into and not is_outdated else None
            insert = "INSERT INTO memory (id, state, survivor, outdated) VALUES (?, ?, ?, ?)"
            self._one(insert, memory.id, str(memory.state), survivor, is_outdated)
        elif record.get("record") == "revision":
            revision = validated(RevisionRecord.model_validate, record | {"line": line})
            revision.as_save()
            if self.state(revision.memory_id) is None:
                raise Invalid("memory_id: the export has no such memory.")
            values = [line, offset, revision.memory_id.hex, revision.number]
            self._index.execute("INSERT INTO revision (line, offset, memory, number) VALUES (?, ?, ?, ?)", values)
            if revision.pinned or revision.role:
                self._one("UPDATE memory SET marked = 1 WHERE id = ?", revision.memory_id)
        elif record.get("record") == "dependency":
            edge = validated(DependencyRecord.model_validate, record)
            self._one(
                "INSERT OR IGNORE INTO dependency VALUES (?, ?, ?)", edge.memory_id, edge.revision, edge.part_id.hex
            )
        elif record.get("record") == "link":
            validated(LinkRecord.model_validate, record)
            self._index.execute("INSERT INTO link VALUES (?)", [offset])
        elif record.get("record") == "mute":
            validated(MuteRecord.model_validate, record | {"line": line}).as_command()
            self._index.execute("INSERT INTO mute VALUES (?, ?)", [line, offset])
        elif record.get("record") == "foreign_id":
            link = validated(ForeignIdRecord.model_validate, record)
            self._one("INSERT INTO foreign_id VALUES (?, ?)", link.memory_id, offset)

    def _find_the_late(self) -> None:
        """What rests on a merged memory will rest on its survivor, whose last revision may come later in the file."""
        waits = "SELECT 1 FROM memory WHERE id = ? AND (late OR survivor IS NOT NULL)"
        for line, offset in self._index.execute("SELECT line, offset FROM revision ORDER BY line"):
            revision = RevisionRecord.model_validate(self._read(offset) | {"line": line})
            is_late = any(self._one(waits, part.memory) for part in self._parts(revision))
            self._one("UPDATE memory SET late = ?2 WHERE id = ?1", revision.memory_id, is_late)

    def _parts(self, revision: RevisionRecord) -> list[Part]:
        """Those that it names, and those that it took over when retention deleted one, as they stood at its commit."""
        if not revision.content.get("depends_on"):
            return []
        named = revision.as_save().depends_on or []
        ids = {part.memory.hex for part in named}
        edges = self._index.execute(PARTS_THEN, [revision.memory_id.hex, revision.number, revision.line])
        return [*named, *(Part(memory=id, revision=number) for id, number in edges if id not in ids)]

    def former_parts(self, memory: UUID) -> list[UUID]:
        """Those that it took over from a deleted part's earlier revisions. They count for a forget alone."""
        query = "SELECT part FROM dependency WHERE memory = ? AND number = 0"
        return [UUID(id) for (id,) in self._index.execute(query, [memory.hex])]

    def revisions(self, memory: UUID | None = None) -> Iterator[RevisionRecord]:
        """In the order in which they were committed, except that what rests on a merged memory comes last."""
        where, values = ("WHERE memory = ?", [memory.hex]) if memory else ("", [])
        query = f"SELECT line, offset, outdated FROM revision JOIN memory ON id = memory {where} ORDER BY late, line"
        for line, offset, outdated in self._index.execute(query, values):
            revision = RevisionRecord.model_validate(self._read(offset) | {"line": line})
            if revision.content.get("depends_on") and not outdated:
                parts = dict.fromkeys(filter(None, map(self._standing_for, self._parts(revision))))
                revision.content["depends_on"] = [part.model_dump(mode="json") for part in parts]
            yield revision

    def _standing_for(self, part: Part) -> Part | None:
        """A forget takes dependents with it, so a forgotten part that has one was deleted by retention."""
        if self.state(part.memory) == State.FORGOTTEN:
            return None
        query = "SELECT survivor, max(number) FROM memory JOIN revision ON memory = survivor WHERE id = ?"
        survivor, number = self._one(query, part.memory)
        return Part(memory=survivor, revision=number) if number else part

    def foreign_ids(self, memory: UUID) -> Iterator[ForeignIdRecord]:
        for (offset,) in self._index.execute("SELECT offset FROM foreign_id WHERE memory = ?", [memory.hex]):
            yield ForeignIdRecord.model_validate(self._read(offset))

    def links(self) -> Iterator[LinkRecord]:
        for (offset,) in self._index.execute("SELECT offset FROM link"):
            yield LinkRecord.model_validate(self._read(offset))

    def mutes(self) -> Iterator[MuteRecord]:
        for line, offset in self._index.execute("SELECT line, offset FROM mute"):
            yield MuteRecord.model_validate(self._read(offset) | {"line": line})

    def _read(self, offset: int) -> document.Json:
        self._file.seek(offset)
        return document.parse_record(self._file.readline())

    def is_last(self, revision: RevisionRecord) -> bool:
        return not self._one(
            "SELECT 1 FROM revision WHERE memory = ? AND number > ?", revision.memory_id, revision.number
        )

    def ever_had_pin_or_role(self, memory: UUID) -> bool:
        return bool(self._one("SELECT 1 FROM memory WHERE id = ? AND marked", memory))

    def state(self, memory: UUID) -> State | None:
        row = self._one("SELECT state FROM memory WHERE id = ?", memory)
        return State(row[0]) if row else None

    def verdict(self, memory: UUID) -> Verdict | None:
        row = self._one("SELECT result, cause FROM memory WHERE id = ? AND result IS NOT NULL", memory)
        return Verdict(Result(row[0]), row[1]) if row else None

    def decide(self, memory: UUID, verdict: Verdict) -> None:
        self._one("UPDATE memory SET result = ?2, cause = ?3 WHERE id = ?1", memory, str(verdict.result), verdict.cause)

    def settle(self, memory: UUID, up_to: int) -> None:
        """These revisions are not to be written."""
        self._one("UPDATE revision SET settled = 1 WHERE memory = ? AND number <= ?", memory, up_to)

    def leave_out(self, revision: RevisionRecord) -> None:
        self._one(
            "UPDATE revision SET settled = 1 WHERE memory = ? AND number = ?", revision.memory_id, revision.number
        )

    def is_settled(self, revision: RevisionRecord) -> bool:
        query = "SELECT 1 FROM revision WHERE memory = ? AND number = ? AND settled"
        return bool(self._one(query, revision.memory_id, revision.number))

    def place(self, revision: RevisionRecord, placed: Placed) -> None:
        query = "UPDATE revision SET here = ?3, revision_here = ?4, own = ?5 WHERE memory = ?1 AND number = ?2"
        self._one(query, revision.memory_id, revision.number, placed.memory.hex, placed.revision, placed.own)

    def placed(self, memory: UUID, first: int = 1, last: int = 2**31) -> Placed | None:
        """Of the latest revision in this range that the account has."""
        query = """SELECT here, revision_here, own FROM revision
            WHERE memory = ? AND number BETWEEN ? AND ? AND here IS NOT NULL ORDER BY number DESC"""
        row = self._one(query, memory, first, last)
        return Placed(UUID(row[0]), row[1], bool(row[2])) if row else None

    def _one(self, query: str, memory: UUID, *values: Any) -> Any:
        return self._index.execute(query, [memory.hex, *values]).fetchone()
