"""Judges a history. It reports only what no order of the concurrent and unanswered requests could explain."""

from collections import defaultdict
from math import inf
from typing import NamedTuple

from tests.faults.history import FORGETS, GROWTHS, READS, WRITES, Ending, Fault, Keys, Op

PROPERTIES = {
    "lost": "No acknowledged commit is lost",
    "twice": "No commit is applied twice",
    "overwritten": "No correction replaces a revision that it did not name",
    "returned": "No forgotten text returns",
    "muted": "A mute stands until it is lifted, and nothing on its subject is inferred meanwhile",
    "lifted": "No lifted mute returns",
    "unerased": "No erased text returns",
    "sealed": "A sealed account takes and serves nothing",
    "crossed": "Nothing crosses accounts",
    "unopened": "No live memory ever fails to open",
    "unshredded": "The vault holds no key of a row that was forgotten",
    "unsettled": "Every job, source, erasure and ledger entry is settled",
    "internal": "No request is answered with 500",
}


class Violation(NamedTuple):
    property: str
    what: str
    evidence: tuple = ()


class Erasure(NamedTuple):
    began: float
    acknowledged: float
    verified: float
    first: Op


def check(events):
    restores = [each for each in events if isinstance(each, Fault) and each.backup is not None]
    ops = sorted((each for each in events if isinstance(each, Op)), key=lambda op: op.end)
    found = []
    for own in grouped(ops, lambda op: op.account).values():
        account = Account(own, restores)
        for name in PROPERTIES.keys() - {"unsettled", "unopened", "unshredded"}:
            found.extend(Violation(name, what, evidence) for what, *evidence in getattr(account, name)())
    endings = [each for each in events if isinstance(each, Ending)]
    if not endings:
        found.append(Violation("unsettled", "the run did not reach its end"))
    found.extend(Violation("unsettled", f"{what}: {n}") for each in endings for what, n in each.unsettled.items() if n)
    for keys in (each for each in events if isinstance(each, Keys)):
        if keys.unopened or keys.dropped:
            found.append(Violation("unopened", "rows have lost their keys", (keys,)))
        if keys.unshredded:
            found.append(Violation("unshredded", "retired leaves are still in the vault", (keys,)))
    return sorted(found, key=lambda violation: violation.property)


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


class Account:
    """One account's operations, in the order of their ends. Each property is a method that yields its violations."""

    def __init__(self, ops, restores):
        self.ops, self.restores = ops, restores
        self.reads = [op for op in ops if op.action in READS]
        self.requests = list(grouped((op for op in ops if op.key), lambda op: op.key).values())
        self.writes = grouped((op for op in ops if op.action in WRITES), lambda op: op.text)
        self.corrections = grouped((op for op in ops if op.action == "replace"), lambda op: op.memory)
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
        # Whatever showed that a revision was stored: its receipt, or a read.
        self.witnesses = defaultdict(list)
        for op in ops:
            if op.ok and op.action in WRITES:
                self.witnesses[op.receipt[1], op.receipt[2], None if op.action == "learn" else op.text].append(op)
            for held in op.found:
                self.witnesses[tuple(held)].append(op)

    def may_be_undone(self, op, before=inf):
        """Whether a restore that began before that time may have had a backup without what `op` saw."""
        return any(each.backup < op.end and op.start < each.end and each.start < before for each in self.restores)

    def share_a_database(self, one, other):
        return not (self.may_be_undone(one, other.end) or self.may_be_undone(other, one.end))

    def lost(self):
        forgettable, earlier = self._forgettable()
        for read in self.reads:
            if read.action == "recall" or read.status not in (200, 404, 410):
                continue
            shown = {id: revision for id, revision, _ in read.found}
            for (id, revision, text), witnesses in self.witnesses.items():
                if witnesses[0].end > read.start or not self._must_show(read, id, revision, text):
                    continue
                if [id, revision, text] in read.found or (read.action != "history" and shown.get(id, 0) > revision):
                    continue
                if forgettable.get(id, inf) < read.end:
                    continue
                gone = [number for number, since in earlier[id].items() if since < read.end]
                if (read.action == "history" and revision in gone) or self._may_be_current(id, gone, read):
                    continue
                if witness := next((each for each in witnesses if self._binds(each, read)), None):
                    yield f"revision {revision} of {id} is missing", witness, read

    def _forgettable(self):
        """From when each memory, and each earlier revision, may be gone. A forget refused for good has no effect."""
        since, earlier = {}, defaultdict(dict)
        for deliveries in (each for each in self.requests if each[0].action in FORGETS):
            refused = any(op.code == "conflict" and not self.may_be_undone(op) for op in deliveries)
            if not refused or any(op.ok for op in deliveries):
                start = min(op.start for op in deliveries)
                for id in memories_named(deliveries[0]):
                    since[id] = min(since.get(id, inf), start)
                for id, number in (item.split(":") for item, _ in named(deliveries[0], "revision")):
                    earlier[id][int(number)] = min(earlier[id].get(int(number), inf), start)
        return since, earlier

    def _may_be_current(self, id, numbers, read):
        """Whether a backup may have had one of these revisions and not its correction. The memory then goes whole."""
        if not numbers or not any(each.start < read.end for each in self.restores):
            return False
        later = (op for (of, n, _), ops in self.witnesses.items() if of == id and n > max(numbers) for op in ops)
        return all(self.may_be_undone(op, read.end) for op in later)

    def _must_show(self, read, id, revision, text):
        if read.action == "list":
            return text is not None
        if read.action == "search":
            corrections = self.corrections.get(id, ())
            return text == read.text and not any(op.revision >= revision and op.start < read.end for op in corrections)
        return id == read.memory

    def _binds(self, witness, read):
        erasable = any(each.began < read.end and each.acknowledged > witness.start for each in self.erasures)
        return witness.end < read.start and not erasable and not self.may_be_undone(witness, read.end)

    def twice(self):
        for deliveries in self.requests:
            receipts = [op for op in deliveries if op.receipt]
            for n, later in enumerate(receipts):
                for earlier in receipts[:n]:
                    differ = (earlier.receipt, earlier.mutes) != (later.receipt, later.mutes)
                    differ = differ or earlier.replayed is later.replayed is False
                    if differ and self.share_a_database(earlier, later):
                        yield "one key had two effects", earlier, later
                        break
        for read in self.reads:
            if len({text for _, _, text in read.found}) < len(read.found):
                yield "one write made two memories", read

    def overwritten(self):
        made = [op for op in self.ops if op.action == "replace" and op.ok]
        for op in made:
            if op.receipt[2] != op.revision + 1:
                yield f"a correction of revision {op.revision} made revision {op.receipt[2]}", op
        for first, *rivals in grouped(made, lambda op: (op.memory, op.revision)).values():
            for rival in rivals:
                if rival.key != first.key and self.share_a_database(first, rival):
                    yield "two corrections of one revision both succeeded", first, rival

    def returned(self):
        made = [op for op in reversed(self.ops) if op.action in FORGETS and op.ok]
        forgets = {id: op for op in made for id in memories_named(op)}
        texts = {text: forgets[id] for id, _, text in self.witnesses if id in forgets}
        texts |= {text: op for op in made for _, text in named(op, "memory", "revision")}
        said = {text: op for op in made for _, text in named(op, "message")}
        grown = {op.text: forgets[op.memory] for op in self.ops if op.action in GROWTHS and op.memory in forgets}
        seen = [(read, id, text, texts) for read in self.reads for id, _, text in read.found]
        for plan in (op for op in self.ops if op.action == "plan"):
            seen += [(plan, id.partition(":")[0], text, texts) for id, text in named(plan, "memory", "revision")]
            seen += [(plan, id, text, said) for id, text in named(plan, "message")]
        for read, id, text, by_text in seen:
            forget = forgets.get(id) or grown.get((text or "").rpartition(" #")[0])
            forget = forget or (None if self._may_be_said_anew(text) else by_text.get(text))
            if forget and forget.end < read.start:
                yield f"{text!r} was read after its forget", forget, read

    def _may_be_said_anew(self, text):
        """An erasure takes the tombstones with it, and bars only what was issued before it or has left a key."""
        return any(
            each.began < op.issued < each.acknowledged if op.issued is not None else self.may_be_undone(op)
            for each in self.erasures
            for op in self.writes.get(text, ())
        )

    def muted(self):
        stored = {}
        for (_, _, text), witnesses in self.witnesses.items():
            stored.setdefault(text, witnesses[0])
        mutings = grouped(
            (op for op in self.ops if op.action == "forget_about" and op.ok and op.mutes), lambda op: op.key
        )
        for mute, *_ in mutings.values():
            until = self._stands_until(mute)
            for text, writes in self.writes.items():
                is_inferred = all((op.automatic or op.action == "learn") and op.start > mute.end for op in writes)
                if is_inferred and mute.about in text.split() and text in stored and stored[text].end < until:
                    yield f"{text!r} was stored while its subject was muted", mute, stored[text]
            for read in (op for op in self.ops if op.action == "mutes" and op.ok):
                if mute.end < read.start and read.end < until and mute.mutes[0] not in read.mutes:
                    yield "a mute is missing", mute, read

    def _stands_until(self, mute):
        """The same words again are the same mute, so even a lifting that was sent before may land after."""
        liftings = (op.start for op in self.ops if op.action == "unmute" and op.mutes == mute.mutes)
        return min([inf, *liftings, *(each.began for each in self.erasures if each.acknowledged > mute.start)])

    def lifted(self):
        liftings = {op.mutes[0]: op for op in reversed(self.ops) if op.action == "unmute" and op.ok}
        for read in (op for op in self.ops if op.action == "mutes"):
            for lifting in filter(None, map(liftings.get, read.mutes)):
                if lifting.end < read.start:
                    yield "a mute was listed after its lifting", lifting, read

    def unerased(self):
        for erasure in self.erasures:
            gone = {
                text
                for text, writes in self.writes.items()
                if all(self._precedes(each, erasure) for each in grouped(writes, lambda op: op.key).values())
            }
            for read in (each for each in self.reads if each.start > erasure.acknowledged):
                for text in gone.intersection(text for _, _, text in read.found):
                    yield f"{text!r} was read after its erasure", erasure.first, read

    def _precedes(self, deliveries, erasure):
        if deliveries[0].issued is not None and deliveries[0].issued < erasure.began:
            return True
        # With no time of issue and its receipt lost in a restore, nothing tells a redelivery from a new request.
        return any(
            op.ok and op.end < erasure.began and not self.may_be_undone(op, erasure.verified) for op in deliveries
        )

    def sealed(self):
        since = min((each.acknowledged for each in self.erasures if each.first.sealed), default=inf)
        for op in self.ops:
            if op.start > since and op.action != "erase" and (op.ok or op.receipt):
                yield f"a {op.action} was served after the seal", op

    def crossed(self):
        """No two accounts are ever sent the same text."""
        for read in self.reads:
            for _, _, text in read.found:
                if text is not None and not any(op.start < read.end for op in self.writes.get(text, ())):
                    yield f"{text!r} had not been sent to this account", read
        for op in self.ops:
            if op.code == "idempotency_key_reused":
                yield "a key was taken, though this account had used it for nothing else", op

    def internal(self):
        return (("a request failed inside the service", op) for op in self.ops if op.status == 500)
