"""Forget: decide what goes, and carry that decision out, now or on a restored database."""

from abc import ABC
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Q

from memory.access.locking import LockedAccount
from memory.base import sql
from memory.base.idle_transactions import keeping_alive
from memory.commits.actors import Actor
from memory.commits.commands import Forget
from memory.commits.extent import Extent, Forgotten, digests_of, messages_quoted
from memory.commits.outcomes import Outcome, Outdated
from memory.commits.reached_rows import affected_messages, affected_rows, tables_in_use
from memory.commits.shortening import last_to_say, pass_numbers, shorten
from memory.commits.snapshots import ask_for_snapshot
from memory.commits.states import add_memory, touch
from memory.commits.takings import Shown
from memory.ledger.entries import AccountEntry, ReceiptCopy, Record
from memory.models import (
    Account,
    Dependency,
    Evidence,
    Kind,
    Memory,
    Receipt,
    RetiredLeaf,
    Revision,
    Tombstone,
)
from memory.models.handling import Delete
from memory.models.memories import SUMMARISER

FORGETS = ("forget", "forget_about")
LEAVES = """
    SELECT 'memory_revision', memory_leaf(ciphertext) FROM memory_revision
    WHERE memory_id = ANY(%(ids)s::uuid[]) OR id = ANY(%(more)s::bigint[])
    UNION ALL SELECT 'memory_evidence', memory_leaf(ciphertext) FROM memory_evidence
    WHERE memory_id = ANY(%(ids)s::uuid[])"""


class RemovalEntry(AccountEntry, ABC):
    memories: list[Forgotten]
    # Of their revisions and quotes. A restored database may lack these rows, and a later backup hold them.
    leaves: dict[str, list[int]] = {}

    def retire_leaves(self, account: LockedAccount) -> None:
        decision = self.receipts[-1].key_hash
        each = ((table, leaf) for table, leaves in self.leaves.items() for leaf in leaves)
        common = {"account_id": self.account, "generation": self.generation, "decision": decision}
        sql.insert_missing(RetiredLeaf(**common, table=table, leaf=leaf, retired_at=self.at) for table, leaf in each)


def leaves_of(account: LockedAccount, memories: Collection[UUID], revisions: Collection[int] = ()) -> dict[str, Any]:
    """But for those that this transaction gave out: if it fails, other rows get them."""
    found: dict[str, list[int]] = defaultdict(list)
    which = {"ids": sql.array(id.hex for id in memories), "more": sql.array(map(str, revisions))}
    for table, leaf in sql.query(LEAVES, which) if account.row.has_keyring else ():
        if leaf and leaf not in account.leaves.given:
            found[table].append(leaf)
    return found


def remove(
    account: LockedAccount,
    at: datetime,
    doomed: list[Forgotten],
    digests: list[bytes],
    messages: Collection[bytes] = (),
) -> None:
    memories = account.rows(Memory).in_bulk({each.id for each in doomed})
    for each in keeping_alive(doomed):
        if each.id not in memories:
            memories[each.id] = add_memory(account, id=each.id)
        memory = memories[each.id]
        memory.revision = max(memory.revision, each.revision)
        if not memory.is_forgotten:
            memory.state_since = memory.updated_at = at
        touch(account, memory)
    account.pending.flush()
    # Asked anew, since the flush may have written a table's first rows.
    in_use = tables_in_use(account.row)
    for rows, rule in affected_rows(account.row, list(memories), digests, messages, only=in_use):
        if isinstance(rule, Delete):
            rows.delete()
        else:
            rows.update(**rule.values)
    gone = set(digests)
    for cut in affected_messages(account.row, digests, only=in_use):
        cut.make(account, gone)
    ask_for_snapshot(account.row)


class Spared(Record):
    """The other memories that had a forgotten text, or quoted one of its messages, and that the forget left alone."""

    ids: list[UUID]
    # Of those that quoted.
    values: list[bytes]


class ForgetEntry(RemovalEntry):
    kind: Literal["forget"] = "forget"
    # The texts' digests with and without a full stop. Catch-up cannot work them out: the key may be destroyed by then.
    forms: list[bytes] = []
    # The messages that they quoted. A row of the first release knows no sentences, and goes with any of its message's.
    messages: list[bytes] = []
    # For each kept episode that it shortened, the last revision that had a forgotten sentence.
    spent_numbers: dict[UUID, int] = {}
    # None in an entry that only completes another.
    spared: Spared | None = None

    def apply(self, account: LockedAccount) -> None:
        # A restored database may lack these memories, or hold revisions and dependents that the entry never saw.
        extent, known = Extent(account.row, is_deciding=False), digests_of(self.memories, self.forms)
        extent.take([each.id for each in self.memories], known)
        doomed = [*self.memories, *extent.held]
        account.row.forgot_at = max(self.at, account.row.forgot_at or self.at)
        remove(account, self.at, doomed, list(extent.digests), self.messages)
        for id in extent.shortened:
            shorten(account, id, extent.digests)
        pass_numbers(account, self.spent_numbers)
        blocked = {(each.id, digest) for each in doomed for digest in each.digests}
        blocked |= {(each.id, digest) for each in doomed[:1] for digest in extent.said}
        tombstones = (account.build(Tombstone, memory_id=id, digest=d, created_at=self.at) for id, d in blocked)
        sql.insert_missing(tombstones)

    def copies(self, account: LockedAccount) -> set[UUID]:
        """The same things under other ids, in a backup of a history that an earlier restore abandoned."""
        if self.spared is None:
            return set()
        saying, quoting = _bearers(account, digests_of(self.memories, self.forms), until=self.at)
        something_else = account.rows(Revision).filter(value_digest__in=self.spared.values)
        quoting -= set(something_else.values_list("memory_id", flat=True))
        return (saying | quoting) - {*self.spared.ids, *(each.id for each in self.memories)}


def forget(account: LockedAccount, command: Forget, actor: Actor) -> Outcome:
    memory = account.memory(command.memory)
    if not memory.is_forgotten and command.revision not in (None, memory.revision):
        raise Outdated(memory)
    # Even of a memory that is gone: retention leaves standing what was derived from it.
    extent = Extent.of(account.row, [memory.id])
    if command.preview and not Shown.named(command.preview).covers(extent):
        raise Outdated(memory, "preview")
    doomed = {each.id: each for each in extent.held}
    details = {"also_forgotten": [str(id) for id in extent.ids if id != memory.id and id in doomed]}
    details |= shortened_by(extent)
    if not doomed and _is_in_the_ledger(account, memory):
        # The forget that took it may have died before it shredded.
        account.will_shred = True
        return Outcome("forgotten", memory, details)
    doomed = {each.id: each for each in extent.traces} | doomed
    named = doomed.setdefault(memory.id, Forgotten(id=memory.id, revision=memory.revision, digests=[]))
    named.digests.extend([*summarised(account, memory), *sorted(extent.said)])
    return Outcome("forgotten", memory, details, decide(ForgetEntry, account, actor, extent, list(doomed.values())))


def _is_in_the_ledger(account: LockedAccount, memory: Memory) -> bool:
    """Its tombstones do not tell: catch-up leaves some of a memory that it drops, and that later backups still hold."""
    forgets = account.rows(Receipt).filter(action__in=FORGETS, outcome="forgotten")
    if forgets.filter(memory_id=memory.id).exists():
        return True
    return forgets.filter(committed_at=memory.state_since, details__also_forgotten__contains=str(memory.id)).exists()


def shortened_by(extent: Extent) -> dict[str, list[str]]:
    """For its receipt, so that a host can renew its copies of them."""
    return {"shortened": list(map(str, extent.shortened))} if extent.shortened else {}


def decide(
    kind: type[ForgetEntry],
    account: LockedAccount,
    actor: Actor,
    extent: Extent,
    memories: list[Forgotten],
    forms: Collection[bytes] = (),
    receipts: Collection[ReceiptCopy] = (),
    revisions: Collection[int] = (),
    **more: Any,
) -> ForgetEntry:
    ids, forms = list(extent.ids), sorted({*extent.forms, *forms})
    return kind.of(
        account,
        actor.address,
        actor.name,
        memories=memories,
        leaves=leaves_of(account, ids, revisions),
        receipts=[*receipts_of(account, ids), *receipts],
        forms=forms,
        messages=messages_quoted(account.row, ids),
        spent_numbers=last_to_say(account.row, extent.shortened, extent.digests),
        spared=_spared(account, digests_of(memories, forms), ids),
        **more,
    )


def summarised(account: LockedAccount, memory: Memory) -> list[bytes]:
    """Whoever wrote a summary, upkeep would write it again in other words."""
    if memory.origin != SUMMARISER and not account.rows(Revision).filter(memory=memory, kind=Kind.SUMMARY).exists():
        return []
    parts = account.rows(Dependency).filter(memory=memory).values_list("part_id", flat=True).distinct()
    return [summarised_digest(account.row, part) for part in parts]


def _bearers(
    account: LockedAccount, digests: list[bytes], until: datetime | None = None
) -> tuple[set[UUID], set[UUID]]:
    """The memories that have had one of these values, and those that quote one of these messages or sentences."""
    in_time = Q(created_at__lte=until) if until else Q()
    saying = account.rows(Revision).filter(in_time, value_digest__in=digests)
    quoting = account.rows(Evidence).filter(in_time, Q(message_digest__in=digests) | Q(sentences__holds_any=digests))
    return set(saying.values_list("memory_id", flat=True)), set(quoting.values_list("memory_id", flat=True))


def _spared(account: LockedAccount, digests: list[bytes], doomed: Collection[UUID]) -> Spared:
    saying, quoting = (ids.difference(doomed) for ids in _bearers(account, digests))
    values = account.rows(Revision).filter(memory_id__in=quoting).values_list("value_digest", flat=True)
    return Spared(ids=sorted(saying | quoting), values=sorted({*map(bytes, values)}))


def summarised_digest(account: Account, episode: UUID) -> bytes:
    """With a tombstone, it keeps the episode out of every later summary."""
    return account.key.digest("summarised", str(episode))


def receipts_of(account: LockedAccount, ids: Collection[UUID]) -> list[ReceiptCopy]:
    rows = account.rows(Receipt).filter(memory_id__in=ids).values(*ReceiptCopy.model_fields)
    return [ReceiptCopy.model_validate(row) for row in keeping_alive(rows)]


def remaining(account: LockedAccount, ids: list[UUID]) -> list[str]:
    """Those that are still held: they were chosen before the lock, and before a batch's earlier forgets."""
    held = set(account.rows(Revision).filter(memory_id__in=ids).values_list("memory_id", flat=True))
    return [str(id) for id in ids if id in held]
