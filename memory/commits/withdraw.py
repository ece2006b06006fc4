"""Withdraw: Keepwell takes a memory away, and since the person did not ask for that, it blocks no value."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import Q

from memory.access.locking import LockedAccount
from memory.base import sql
from memory.commits import dependencies
from memory.commits.actors import Actor
from memory.commits.commands import Withdraw, WithdrawOld
from memory.commits.extent import describe, forms_in
from memory.commits.forget import RemovalEntry, leaves_of, receipts_of, remove, summarised
from memory.commits.outcomes import Outcome, Outdated
from memory.commits.revisions import seen_revision
from memory.commits.undo import ended_by, reopen
from memory.models import Dependency, Kind, Memory, Receipt, State, Trace, Trust
from memory.recall.eligibility import current_revisions, lapsed


class WithdrawEntry(RemovalEntry):
    kind: Literal["withdraw"] = "withdraw"
    # What was derived from a memory that has merely lapsed is no less true, and lapses in its own time.
    lapsed: bool

    def is_void(self, account: LockedAccount) -> bool:
        """Nobody was told of a withdrawal whose transaction failed, so any change to its memories since outranks it."""
        held = account.rows(Memory).filter(id__in=[each.id for each in self.memories]).exclude(state=State.FORGOTTEN)
        ids = list(held.values_list("id", flat=True))
        commits = account.rows(Receipt).filter(memory_id__in=ids, committed_at__gt=self.at)
        # The times are needed too: a supersede's receipt names the new memory, and a merge's the survivor.
        changed = held.filter(updated_at__gt=self.at)
        return super().is_void(account) or commits.exclude(outcome="conflict").exists() or changed.exists()

    def apply(self, account: LockedAccount) -> None:
        ids = _taken(account, [each.id for each in self.memories], self.lapsed)
        if self.lapsed:
            dependencies.bridge(account, ids)
        doomed = [*self.memories, *describe(account.row, ids)]
        remove(account, self.at, doomed, digests=[])
        digests: dict[UUID, set[bytes]] = {}
        for each in doomed:
            digests.setdefault(each.id, set()).update(each.digests)
        # An imported note has one from the start.
        earlier = account.rows(Trace).filter(memory_id__in=list(digests))
        for trace in earlier:
            digests[trace.memory_id].update(map(bytes, trace.digests))
        earlier.delete()
        sql.insert_missing(account.build(Trace, memory_id=id, digests=sorted(found)) for id, found in digests.items())


def withdraw(account: LockedAccount, command: Withdraw | WithdrawOld, actor: Actor) -> Outcome:
    if isinstance(command, WithdrawOld):
        return _decide(account, actor, _old_together(account, command), has_lapsed=True)
    memory = account.memory(command.memory)
    current = seen_revision(account, memory, command.revision)
    before = command.lapsed_before
    due = lapsed(before) if before else Q(trust=Trust.AUTOMATIC)
    if not current_revisions(id=current.id).filter(due).exists():
        raise Outdated(memory)
    if not before:
        reopen(account, ended_by(account.row, current))
    return _decide(account, actor, [memory], has_lapsed=bool(before))


def older(kind: Kind, before: datetime) -> Q:
    """A condition on current revisions. No correction, use, pin or change of state makes a memory younger."""
    return Q(kind=kind) & (Q(memory__created_at__lte=before) | Q(observed_at__lte=before))


def _old_together(account: LockedAccount, command: WithdrawOld) -> list[Memory]:
    """A derived memory goes alone: what rests on the others would otherwise take over its parts."""
    named = current_revisions(account=account.row, memory_id__in=command.memories)
    due = [each.memory for each in named.filter(older(command.kind, command.before)).select_related("memory")]
    if not due:
        raise Outdated(account.memory(command.memories[0]))
    edges = account.rows(Dependency).filter(memory__in=_taken(account, command.memories, has_lapsed=True))
    derived = {id for pair in edges.values_list("memory_id", "memory__merged_into") for id in pair}
    return [memory for memory in due if memory.id not in derived] or due[:1]


def _decide(account: LockedAccount, actor: Actor, chosen: list[Memory], has_lapsed: bool) -> Outcome:
    ids = _taken(account, [memory.id for memory in chosen], has_lapsed)
    doomed = {each.id: each for each in describe(account.row, ids)}
    for memory in chosen:
        doomed[memory.id].digests.extend([*summarised(account, memory), *forms_in(account.row, [memory.id])])
    taken = {"memories": [*doomed.values()], "leaves": leaves_of(account, ids), "receipts": receipts_of(account, ids)}
    decision = WithdrawEntry.of(account, actor.address, actor.name, lapsed=has_lapsed, **taken)
    others = [str(id) for id in doomed if id != chosen[0].id]
    return Outcome("forgotten", chosen[0], {"also_forgotten": others}, decision)


def _taken(account: LockedAccount, ids: Collection[UUID], has_lapsed: bool) -> list[UUID]:
    if has_lapsed:
        return [*ids, *account.rows(Memory).filter(merged_into__in=ids).values_list("id", flat=True)]
    return [*ids, *dependencies.dependents(account.row.id, ids, ever=True)]
