"""Dispatch, the moment at which memories reach a model."""

from collections.abc import Mapping
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from memory.access.locking import LockedAccount
from memory.base import sql
from memory.base.errors import ContextStale, NotFound
from memory.commits.commands import Write
from memory.commits.receipts import Once
from memory.models import SharedUse
from memory.runs.revision_ids import RevisionId, memory_in, number_in, revision_id
from memory.runs.turns import Turn

ContextId = Annotated[str, Field(strict=True, max_length=32_000)]
ContextIds = Annotated[list[ContextId], Field(max_length=200)]
COUNT = """
    WITH new AS (
        INSERT INTO memory_use (account_id, generation, memory_id, revision, run_id, at)
        SELECT %(account)s, %(generation)s, memory_id, revision, %(run)s, %(at)s
        FROM unnest(%(memories)s::uuid[], %(revisions)s::int[]) AS used(memory_id, revision)
        ON CONFLICT DO NOTHING RETURNING memory_id),
    counted AS (
        UPDATE memory_memory SET uses = uses + 1, last_used_at = %(at)s
        WHERE id = ANY(ARRAY(SELECT memory_id FROM new)))
    SELECT count(*) FROM new"""


class Dispatch(Write):
    context: ContextId | ContextIds
    """The id of a context or of a search, or a list of them."""

    @property
    def ids(self) -> list[str]:
        return [self.context] if isinstance(self.context, str) else self.context


def dispatch(turn: Turn, key: str, request: Dispatch) -> dict[str, Any]:
    """Under the account's lock, so that a forget is either seen here or comes after the dispatch."""
    with turn.locked() as (account, turn):
        once = Once(account, "dispatch", f"{turn.run.id}:{key}", request)
        if once.earlier:
            return once.earlier | {"replayed": True}
        turn.check_open()
        revisions = dict.fromkeys(each for id in dict.fromkeys(request.ids) for each in revisions_in(turn, id))
        owners = turn.owners(revisions)
        if stale := [each for each in revisions if each not in owners]:
            raise ContextStale(
                "context: a memory in it was corrected, forgotten or ended since. Get the context again.",
                stale=[{"memory": memory_in(each), "revision": number_in(each)} for each in stale],
            )
        counted = count_uses(account, turn.run.id, {each: owners[each] for each in revisions})
        once.record(counted=counted)
        return {"counted": counted, "replayed": False}


def revisions_in(turn: Turn, id: str, field: str = "context") -> list[RevisionId]:
    parts = turn.handles.read_context(id)
    if parts is None:
        raise NotFound(f"{field}: this is not the id of a context or a search of this run.")
    return [revision_id(part.memory, part.revision) for part in parts]


def count_uses(account: LockedAccount, run: UUID, owners: Mapping[RevisionId, UUID]) -> int:
    """Records those of the revisions that have not reached the model in this run before, and says how many."""
    shared = {each: owner for each, owner in owners.items() if owner != account.row.id}
    own = [each for each in owners if each not in shared]
    return (_count_own(account, run, own) if own else 0) + (_count_shared(account, run, shared) if shared else 0)


def _count_own(account: LockedAccount, run: UUID, revisions: list[RevisionId]) -> int:
    used = {
        "memories": sql.array(map(memory_in, revisions)),
        "revisions": sql.array(str(number_in(each)) for each in revisions),
    }
    where = {"account": account.row.id, "generation": account.row.generation, "run": run, "at": account.now}
    return int(sql.query(COUNT, used | where)[0][0])


def _count_shared(account: LockedAccount, run: UUID, owners: Mapping[RevisionId, UUID]) -> int:
    """In the person's account alone."""
    used = {revision_id(use.shared_memory, use.revision) for use in account.rows(SharedUse).filter(run_id=run)}
    new = [each for each in owners if each not in used]
    for each in new:
        ids = {"shared_ref": owners[each], "shared_memory": UUID(memory_in(each))}
        account.pending.add(SharedUse, **ids, revision=number_in(each), run_id=run, at=account.now)
    return len(new)
