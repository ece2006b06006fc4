"""Forget: decide what goes, and carry that decision out, now or on a restored database."""

from collections.abc import Collection
from typing import Literal
from uuid import UUID

from memory.commits import dependencies
from memory.commits.actors import Actor
from memory.commits.commands import Forget
from memory.commits.locking import LockedAccount
from memory.commits.outcomes import Outcome, Outdated
from memory.commits.withdrawals import ReceiptCopy, Record, Withdrawal
from memory.models import Memory, Receipt, Revision, Tombstone
from memory.models.handling import Blank, Delete, declared


class Forgotten(Record):
    id: UUID
    revision: int
    digests: list[bytes]


class Forgetting(Withdrawal):
    kind: Literal["forget"] = "forget"
    memories: list[Forgotten]

    def apply(self, account: LockedAccount) -> None:
        # A restored database may lack these memories, or hold revisions and dependents that the entry never saw.
        doomed = [*self.memories, *_describe(account, reach(account.row.id, [each.id for each in self.memories]))]
        memories = account.rows(Memory).in_bulk({each.id for each in doomed})
        for each in dependencies.flushing(account, doomed):
            if each.id not in memories:
                memories[each.id] = account.add_memory(id=each.id)
            memory = memories[each.id]
            memory.revision = max(memory.revision, each.revision)
            if not memory.is_forgotten:
                memory.state_since = memory.updated_at = self.at
            account.touch(memory)
        account.row.forgot_at = max(self.at, account.row.forgot_at or self.at)
        account.flush()
        tombstones = [
            account.build(Tombstone, memory_id=each.id, digest=digest, created_at=self.at)
            for each in doomed
            for digest in each.digests
        ]
        Tombstone.objects.bulk_create(tombstones, ignore_conflicts=True, batch_size=1000)
        _blank(account, list(memories))


def forget(account: LockedAccount, command: Forget, actor: Actor) -> Outcome:
    memory = account.memory(command.memory)
    if memory.is_forgotten:
        return Outcome("forgotten", memory, {"also_forgotten": []})
    if command.revision not in (None, memory.revision):
        raise Outdated(memory)
    ids = reach(account.row.id, [memory.id])
    decision = Forgetting.of(
        account,
        actor.address,
        actor.name,
        memories=_describe(account, ids),
        receipts=[ReceiptCopy.model_validate(row) for row in account.rows(Receipt).filter(memory_id__in=ids)],
    )
    return Outcome("forgotten", memory, {"also_forgotten": [str(id) for id in ids if id != memory.id]}, decision)


def reach(account: UUID, memories: Collection[UUID]) -> list[UUID]:
    """These memories and all that would be forgotten with them."""
    return [*memories, *dependencies.dependents(account, memories, ever=True)]


def remaining(account: LockedAccount, ids: list[UUID]) -> list[str]:
    """Those that are still held: they were chosen before the lock, and before a batch's earlier forgets."""
    held = set(account.rows(Revision).filter(memory_id__in=ids).values_list("memory_id", flat=True))
    return [str(id) for id in ids if id in held]


def _describe(account: LockedAccount, ids: Collection[UUID]) -> list[Forgotten]:
    families: dict[UUID, dict[int, bytes]] = {}
    revisions = account.rows(Revision).filter(memory_id__in=ids)
    for id, number, digest in revisions.values_list("memory_id", "number", "value_digest"):
        families.setdefault(id, {})[number] = bytes(digest)
    return [Forgotten(id=id, revision=max(each), digests=sorted({*each.values()})) for id, each in families.items()]


def _blank(account: LockedAccount, ids: list[UUID]) -> None:
    for model, handling in declared():
        rule = handling.forget
        if isinstance(rule, Delete | Blank):
            rows = model._default_manager.filter(account_id=account.row.id, **{f"{rule.by}__in": ids})
            if isinstance(rule, Delete):
                rows.delete()
            else:
                rows.update(**rule.values)
