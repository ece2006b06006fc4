"""Targets and context ids: names for revisions that hold in one scope, such as a run, and cannot be invented.

A handle lists positions and revisions under a signature, so that a read stores nothing, and a target is short
enough for a model to copy. A memory of a shared account is listed by its id, and is never a target.
"""

import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from memory.base import sql
from memory.commits.commands import Part
from memory.models import Account, Memory
from memory.recall.eligibility import Held

PLACE = r"(?:[0-9]{1,9}|[0-9a-f]{32})\.[0-9]{1,9}"
ID_LENGTH = 32
HANDLE = re.compile(rf"([tc])((?:{PLACE}-)*)([0-9a-f]{{12}})")
# One at a time, since a kept plan for `ANY` would read all of a large account where most are small.
AT_POSITIONS = """
    SELECT wanted::text, (SELECT id FROM memory_memory WHERE account_id = %s AND position = wanted)
    FROM unnest(%s::int[]) wanted"""


@dataclass(frozen=True)
class Handles:
    account: Account
    scope: UUID

    def target(self, held: Held) -> str:
        return self._issue("t", [held])

    def context(self, items: Sequence[Held]) -> str:
        return self._issue("c", items)

    def read_target(self, handle: str) -> Part | None:
        parts = self._read("t", handle)
        return parts[0] if parts else None

    def read_context(self, handle: str) -> list[Part] | None:
        return self._read("c", handle)

    def _issue(self, kind: str, items: Sequence[Held]) -> str:
        places = "".join(f"{self._place(held.memory)}.{held.revision.number}-" for held in items)
        return kind + places + self._signature(kind, [(held.memory.id, held.revision.number) for held in items])

    def _place(self, memory: Memory) -> str:
        return str(memory.position) if memory.account_id == self.account.id else memory.id.hex

    def _read(self, kind: str, handle: str) -> list[Part] | None:
        match = HANDLE.fullmatch(handle.strip())
        if match is None or match[1] != kind:
            return None
        places = [place.split(".") for place in match[2].split("-")[:-1]]
        ids = {place: UUID(place) for place, _ in places if len(place) == ID_LENGTH}
        positions = sql.array({place for place, _ in places if place not in ids})
        ids |= {position: id for position, id in sql.query(AT_POSITIONS, [self.account.id, positions]) if id}
        named = [(ids[place], int(revision)) for place, revision in places if place in ids]
        if len(named) < len(places) or not hmac.compare_digest(match[3], self._signature(kind, named)):
            return None
        return [Part(memory=id, revision=revision) for id, revision in named]

    def _signature(self, kind: str, named: list[tuple[UUID, int]]) -> str:
        listed = ",".join(f"{id.hex}.{revision}" for id, revision in named)
        return self.account.key.digest("handle", f"{kind}:{self.scope.hex}:{listed}")[-6:].hex()
