"""Dispatch, the moment at which memories reach a model, and projection, which keeps outdated ones from reaching it."""

from typing import Annotated, Any
from uuid import UUID

from django.db.models import F
from pydantic import Field

from memory.access.locking import LockedAccount
from memory.base.errors import ContextStale, NotFound
from memory.base.values import IdempotencyKey, Shape
from memory.commits.commands import Part, Parts, Write
from memory.commits.receipts import Once
from memory.language.transcripts import MESSAGE_CHARACTERS
from memory.models import Memory, SharedUse, Use
from memory.runs.earlier_messages import with_forgotten_words
from memory.runs.turns import Turn

ContextId = Annotated[str, Field(strict=True, max_length=32_000)]


class Dispatch(Write):
    context: ContextId | Annotated[list[ContextId], Field(max_length=200)]
    """The id of a context or of a search, or a list of them."""

    @property
    def ids(self) -> list[str]:
        return [self.context] if isinstance(self.context, str) else self.context


class ProjectedItem(Shape):
    id: IdempotencyKey
    """The host's own name for a message or a part of one."""
    depends_on: Parts
    said: Annotated[str, Field(strict=True, max_length=MESSAGE_CHARACTERS)] | None = None
    """The text of an earlier message of the person's. It is dropped if a forget took one of its sentences."""


class Projection(Shape):
    items: Annotated[list[ProjectedItem], Field(max_length=10_000)]


def dispatch(turn: Turn, key: str, request: Dispatch) -> dict[str, Any]:
    """Under the account's lock, so that a forget is either seen here or comes after the dispatch."""
    with turn.locked() as (account, turn):
        once = Once(account, "dispatch", f"{turn.run.id}:{key}", request)
        if once.earlier:
            return once.earlier | {"replayed": True}
        turn.check_open()
        parts = _parts(turn, request.ids)
        owners = turn.owners(parts)
        if stale := [part for part in parts if part not in owners]:
            raise ContextStale(
                "context: a memory in it was corrected, forgotten or ended since. Get the context again.",
                stale=[part.model_dump(mode="json") for part in stale],
            )
        shared = {part: owners[part] for part in parts if owners[part] != account.row.id}
        counted = _count(account, turn.run.id, [part for part in parts if part not in shared])
        counted += _count_shared(account, turn.run.id, shared) if shared else 0
        once.record(counted=counted)
        return {"counted": counted, "replayed": False}


def _count(account: LockedAccount, run: UUID, parts: list[Part]) -> int:
    used = set(account.rows(Use).filter(run_id=run).values_list("memory_id", "revision"))
    new = [part for part in parts if (part.memory, part.revision) not in used]
    for part in new:
        account.pending.add(Use, memory_id=part.memory, revision=part.revision, run_id=run, at=account.now)
    memories = account.rows(Memory).filter(id__in=[part.memory for part in new])
    memories.update(uses=F("uses") + 1, last_used_at=account.now)
    return len(new)


def _count_shared(account: LockedAccount, run: UUID, owners: dict[Part, UUID]) -> int:
    """In the person's account alone."""
    used = set(account.rows(SharedUse).filter(run_id=run).values_list("shared_memory", "revision"))
    new = [part for part in owners if (part.memory, part.revision) not in used]
    for part in new:
        ids = {"shared_ref": owners[part], "shared_memory": part.memory}
        account.pending.add(SharedUse, **ids, revision=part.revision, run_id=run, at=account.now)
    return len(new)


def _parts(turn: Turn, ids: list[str]) -> list[Part]:
    parts: dict[Part, None] = {}
    for id in dict.fromkeys(ids):
        named = turn.handles.read_context(id)
        if named is None:
            raise NotFound("context: this is not the id of a context or a search of this run.")
        parts |= dict.fromkeys(named)
    return list(parts)


def project(turn: Turn, request: Projection) -> dict[str, list[str]]:
    good = turn.owners({part for item in request.items for part in item.depends_on})
    dropped = {item.id for item in request.items if any(part not in good for part in item.depends_on)}
    forgotten = with_forgotten_words(turn.account, {item.said for item in request.items if item.said})
    dropped |= {item.id for item in request.items if item.said in forgotten}
    ids = list(dict.fromkeys(item.id for item in request.items))
    return {"keep": [id for id in ids if id not in dropped], "drop": [id for id in ids if id in dropped]}
