"""Forget: decide what goes, and carry that decision out, now or on a restored database."""

from abc import ABC
from collections.abc import Collection, Iterator
from typing import Any, Literal
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db.models import Q, QuerySet

from memory.commits import dependencies
from memory.commits.actors import Actor
from memory.commits.admission import forgotten_forms
from memory.commits.commands import Forget
from memory.commits.locking import LockedAccount
from memory.commits.outcomes import Outcome, Outdated
from memory.commits.withdrawals import ReceiptCopy, Record, Withdrawal
from memory.models import Account, Candidate, Dependency, Evidence, Kind, Memory, Receipt, Revision, Tombstone
from memory.models.handling import Blank, Delete, declared
from memory.models.memories import SUMMARISER


class Forgotten(Record):
    id: UUID
    revision: int
    digests: list[bytes]


class Removal(Withdrawal, ABC):
    memories: list[Forgotten]

    def remove(self, account: LockedAccount, doomed: list[Forgotten]) -> None:
        memories = account.rows(Memory).in_bulk({each.id for each in doomed})
        for each in doomed:
            if each.id not in memories:
                memories[each.id] = account.add_memory(id=each.id)
            memory = memories[each.id]
            memory.revision = max(memory.revision, each.revision)
            if not memory.is_forgotten:
                memory.state_since = memory.updated_at = self.at
            account.touch(memory)
        account.flush()
        for rows, rule in affected_rows(account.row, doomed):
            if isinstance(rule, Delete):
                rows.delete()
            else:
                rows.update(**rule.values)


class Forgetting(Removal):
    kind: Literal["forget"] = "forget"

    def apply(self, account: LockedAccount) -> None:
        # A restored database may lack these memories, or hold revisions and dependents that the entry never saw.
        doomed = [*self.memories, *describe(account.row, reach(account.row.id, [each.id for each in self.memories]))]
        account.row.forgot_at = max(self.at, account.row.forgot_at or self.at)
        self.remove(account, doomed)
        tombstones = [
            account.build(Tombstone, memory_id=each.id, digest=digest, created_at=self.at)
            for each in doomed
            for digest in each.digests
        ]
        Tombstone.objects.bulk_create(tombstones, ignore_conflicts=True, batch_size=1000)


def forget(account: LockedAccount, command: Forget, actor: Actor) -> Outcome:
    memory = account.memory(command.memory)
    if not memory.is_forgotten and command.revision not in (None, memory.revision):
        raise Outdated(memory)
    # Even of a memory that is gone: retention leaves standing what was derived from it.
    ids = reach(account.row.id, [memory.id])
    doomed = {each.id: each for each in describe(account.row, ids)}
    details = {"also_forgotten": [str(id) for id in ids if id != memory.id and id in doomed]}
    if memory.id not in doomed:
        if not doomed and account.rows(Tombstone).filter(memory_id=memory.id).exists():
            return Outcome("forgotten", memory, details)
        # It was withdrawn, and its text is not known. Learning must still hear that there was a forget.
        stub = account.row.key.digest("memory", str(memory.id))
        doomed[memory.id] = Forgotten(id=memory.id, revision=memory.revision, digests=[stub])
    doomed[memory.id].digests.extend([*_summarised(account, memory), *_proposed(account, ids)])
    decision = Forgetting.of(
        account, actor.address, actor.name, memories=list(doomed.values()), receipts=receipts_of(account, ids)
    )
    return Outcome("forgotten", memory, details, decision)


def _summarised(account: LockedAccount, memory: Memory) -> list[bytes]:
    """Whoever wrote a summary, upkeep would write it again in other words."""
    if memory.origin != SUMMARISER and not account.rows(Revision).filter(memory=memory, kind=Kind.SUMMARY).exists():
        return []
    parts = account.rows(Dependency).filter(memory=memory).values_list("part_id", flat=True).distinct()
    return [summarised_digest(account.row, part) for part in parts]


def _proposed(account: LockedAccount, ids: Collection[UUID]) -> list[bytes]:
    """The values of the candidates that say what one of these said, give or take a full stop."""
    waiting = account.rows(Candidate).filter(waiting=True, survivor_id=None)
    if not waiting.exists():
        return []
    revisions = account.rows(Revision).filter(memory_id__in=ids)
    forms = {digest for revision in revisions for digest in forgotten_forms(account, revision.content.text)}
    return [
        bytes(each) for each in waiting.filter(value_digest__in=forms).values_list("value_digest", flat=True) if each
    ]


def reach(account: UUID, memories: Collection[UUID]) -> list[UUID]:
    """These memories and all that would be forgotten with them: what was derived from any, or merged with any."""
    return [*memories, *dependencies.dependents(account, memories, ever=True, survivors=True)]


def summarised_digest(account: Account, episode: UUID) -> bytes:
    """With a tombstone, it keeps the episode out of every later summary."""
    return account.key.digest("summarised", str(episode))


def receipts_of(account: LockedAccount, ids: Collection[UUID]) -> list[ReceiptCopy]:
    return [ReceiptCopy.model_validate(row) for row in account.rows(Receipt).filter(memory_id__in=ids)]


def remaining(account: LockedAccount, ids: list[UUID]) -> list[str]:
    """Those that are still held: they were chosen before the lock, and before a batch's earlier forgets."""
    held = set(account.rows(Revision).filter(memory_id__in=ids).values_list("memory_id", flat=True))
    return [str(id) for id in ids if id in held]


def describe(account: Account, ids: Collection[UUID], blocking: bool = True) -> list[Forgotten]:
    """Each memory with its tombstones' digests: of every text that it had, and of every message that it cited."""
    own = {"account": account, "generation": account.generation, "memory_id__in": ids}
    revisions: dict[UUID, int] = {}
    digests: dict[UUID, set[bytes]] = {}
    for id, number, digest in Revision.objects.filter(**own).values_list("memory_id", "number", "value_digest"):
        revisions[id] = max(number, revisions.get(id, 0))
        digests.setdefault(id, set()).add(bytes(digest))
    if not blocking:
        return [Forgotten(id=id, revision=revision, digests=[]) for id, revision in revisions.items()]
    for id, digest in Evidence.objects.filter(**own).values_list("memory_id", "message_digest"):
        digests.setdefault(id, set()).add(bytes(digest))
    return [Forgotten(id=id, revision=revision, digests=sorted(digests[id])) for id, revision in revisions.items()]


def affected_rows(account: Account, doomed: list[Forgotten]) -> Iterator[tuple[QuerySet[Any], Delete | Blank]]:
    """The rows of each table that go with these memories, as its model declares."""
    ids = [each.id for each in doomed]
    digests = [digest for each in doomed for digest in each.digests]
    for model, handling in declared():
        rule = handling.forget
        if isinstance(rule, Delete | Blank):
            named = Q(pk__in=[])
            for column in rule.by:
                named |= Q(**{f"{column}__in": ids})
            for column in rule.digests:
                lookup = "overlap" if isinstance(model._meta.get_field(column), ArrayField) else "in"
                named |= Q(**{f"{column}__{lookup}": digests})
            yield model._default_manager.filter(named, account_id=account.id), rule
