"""One account's part of a history, and what may or must have happened to it by a given time."""

from collections import defaultdict
from functools import cached_property
from math import inf
from typing import NamedTuple

from tests.faults.history import CORRECTIONS, FORGETS, READS, WRITES, Op


class Erasure(NamedTuple):
    began: float
    acknowledged: float
    verified: float
    first: Op


def grouped(items, by):
    groups = defaultdict(list)
    for item in items:
        groups[by(item)].append(item)
    return groups


def first_end(ops):
    return min((op.end for op in ops), default=inf)


def named(op, *types):
    """The ids and texts of the items of these types that a plan showed, or that its commit is to take."""
    return [(id, text) for kind, id, text, _ in op.items if kind in types]


def memories_named(op):
    return [op.memory] if op.action == "forget" else [id for id, _ in named(op, "memory")]


def numbered(revisions):
    """The memory and the number of each of a plan's revisions."""
    return [(id, int(number)) for id, number in (item.split(":") for item, _ in revisions)]


class Timeline:
    """Its operations are in the order of their ends."""

    def __init__(self, ops, restores):
        self.ops, self.restores = ops, restores
        self.reads = self.all(*READS)
        self.requests = list(grouped((op for op in ops if op.key), lambda op: op.key).values())
        self.writes = grouped(self.all(*WRITES), lambda op: op.text)
        self.corrections = grouped(self.all(*CORRECTIONS), lambda op: op.memory)
        self.erasures = [
            Erasure(
                min(op.start for op in deliveries),
                first_end(op for op in deliveries if op.ok),
                first_end(op for op in deliveries if op.code == "verified"),
                deliveries[0],
            )
            for deliveries in self.requests
            if deliveries[0].action == "erase"
        ]
        # Whatever showed that a revision was stored: its receipt, or a read. Its text is None if that did not tell.
        self.witnesses = defaultdict(list)
        for op in ops:
            if op.ok and op.receipt and op.action in (*WRITES, *CORRECTIONS):
                self.witnesses[op.receipt[1], op.receipt[2], None if op.action == "learn" else op.text].append(op)
            for held in op.found:
                self.witnesses[tuple(held)].append(op)

    def all(self, *actions):
        return [op for op in self.ops if op.action in actions]

    def done(self, *actions):
        return [op for op in self.all(*actions) if op.ok]

    def may_be_undone(self, op, before=inf):
        """Whether a restore that began before that time may have had a backup without what `op` saw."""
        return any(each.backup < op.end and op.start < each.end and each.start < before for each in self.restores)

    def share_a_database(self, one, other):
        return not (self.may_be_undone(one, other.end) or self.may_be_undone(other, one.end))

    def restored_between(self, start, end):
        return any(each.start < end and start < each.end for each in self.restores)

    def binds(self, witness, read):
        """Whether the read's database had what the witness saw, unless a forget or retention took it."""
        erasable = any(each.began < read.end and each.acknowledged > witness.start for each in self.erasures)
        return witness.end < read.start and not erasable and not self.may_be_undone(witness, read.end)

    @cached_property
    def possible_forgets(self):
        """The first delivery of each. A forget that was refused for good has no effect."""
        return [
            min(deliveries, key=lambda op: op.start)
            for deliveries in self.requests
            if deliveries[0].action in FORGETS
            if any(op.ok for op in deliveries)
            or not any(op.code == "conflict" and not self.may_be_undone(op) for op in deliveries)
        ]

    @cached_property
    def old(self):
        """The memories that were past their age from the start."""
        return {id for id, _, text in self.witnesses if any(op.old for op in self.writes.get(text, ()))}

    @cached_property
    def _forgettable(self):
        """From when each memory, and each earlier revision, may be gone."""
        since, earlier = {}, defaultdict(dict)
        for op in sorted(self.possible_forgets, key=lambda op: -op.start):
            since |= dict.fromkeys(memories_named(op), op.start)
            for id, number in numbered(self.revisions_taken(op)):
                earlier[id][number] = op.start
        return since, earlier

    def revisions_maybe_gone(self, id, read):
        return [number for number, since in self._forgettable[1].get(id, {}).items() if since < read.end]

    def may_be_forgotten(self, id, read):
        """A backup may have had a forgotten revision and not its correction. The memory then goes whole."""
        if self._forgettable[0].get(id, inf) < read.end:
            return True
        numbers = self.revisions_maybe_gone(id, read)
        if not numbers or not self.restored_between(-inf, read.end):
            return False
        later = (op for (of, n, _), ops in self.witnesses.items() if of == id and n > max(numbers) for op in ops)
        return all(self.may_be_undone(op, read.end) for op in later if op.start < read.end)

    def may_be_a_forgotten_copy(self, id, read):
        """A restore lost it, its text was forgotten under another id, and a second restore brought it back."""
        own = {(number, text): ops for (of, number, text), ops in self.witnesses.items() if of == id}
        texts = {text for _, text in own if text}
        others = {of for of, _, text in self.witnesses if text in texts and of != id}
        for forget in (op for op in self.possible_forgets if others.intersection(memories_named(op))):
            before = [op for ops in own.values() for op in ops if op.start < forget.start]
            was_lost = before and all(self.may_be_undone(op, forget.end) for op in before)
            if was_lost and self.restored_between(forget.start, read.end):
                return True
        return False

    def may_be_gone(self, id, read):
        return id in self.old or self.may_be_forgotten(id, read) or self.may_be_a_forgotten_copy(id, read)

    def may_be_from_the_ledger(self, correction):
        """A forget's entry keeps the receipts of what it took, so a database that never had the change replays it."""
        id, made = correction.receipt[1:]
        was_taken = made in self.revisions_maybe_gone(id, correction) or self.may_be_forgotten(id, correction)
        return correction.replayed and was_taken and self.restored_between(-inf, correction.end)

    def may_be_corrected(self, id, revision, read):
        return any(op.revision >= revision and op.start < read.end for op in self.corrections.get(id, ()))

    @cached_property
    def forgets(self):
        """By memory: the first forget that was acknowledged."""
        return {id: op for op in reversed(self.done(*FORGETS)) for id in memories_named(op)}

    @cached_property
    def _plans(self):
        return {op.plan: op for op in self.done("plan")}

    def offered(self, commit, *types):
        """The items of these types that the commit's plan showed, whether or not the commit took them."""
        return named(self._plans[commit.plan], *types) if commit.plan in self._plans else []

    def revisions_taken(self, commit):
        """Those that it names, and those of their memories that have the same text, as after a pin or a retract."""
        own = named(commit, "revision")
        texts = {(id.partition(":")[0], text) for id, text in own}
        shown = self.offered(commit, "revision")
        return {*own, *((id, text) for id, text in shown if (id.partition(":")[0], text) in texts)}

    @cached_property
    def forgotten_texts(self):
        """Likewise by text. It stays if a plan's commit left a memory that has it now, or another that had it."""
        texts = {text: self.forgets[id] for id, _, text in self.witnesses if id in self.forgets and text}
        for op in reversed(self.done("forget_about")):
            taken = [*named(op, "memory"), *self.revisions_taken(op)]
            ids = {id for id, _ in taken}
            shown = self.offered(op, "memory", "revision")
            left = {text for id, text in shown if not {id, id.partition(":")[0]} & ids}
            texts |= {text: op for _, text in taken if text not in left}
        return texts

    @cached_property
    def sent_again(self):
        """The texts that were written under several keys, and how many. No tombstone refuses a text that stands."""
        return {text: keys for text, writes in self.writes.items() if (keys := len({op.key for op in writes})) > 1}

    def is_spared(self, id, text, forget):
        """Another memory that had the same text, and that the forget did not name, stays."""
        is_named = id in memories_named(forget) or any(of == id for of, _ in numbered(named(forget, "revision")))
        if is_named or text not in self.sent_again:
            return False
        return any(
            (of, its) == (id, text) and ops[0].start < forget.end for (of, _, its), ops in self.witnesses.items()
        )

    def may_be_said_anew(self, text):
        """An erasure takes the tombstones with it, and bars only what was issued before it or has left a key."""
        return any(
            each.began < op.issued < each.acknowledged if op.issued is not None else self.may_be_undone(op)
            for each in self.erasures
            for op in self.writes.get(text, ())
        )
