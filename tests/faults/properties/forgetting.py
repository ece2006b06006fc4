"""What was forgotten, muted, erased or deleted for its age stays so."""

from math import inf

from tests.faults.history import FORGETS, GROWTHS, LEARNINGS
from tests.faults.timeline import grouped, named


def returned(line):
    forgets, texts = line.forgets, line.forgotten_texts
    said = {text: op for op in reversed(line.done(*FORGETS)) for _, text in named(op, "message")}
    grown = {op.text: forgets[op.memory] for op in line.all(*GROWTHS) if op.memory in forgets}
    seen = [(read, id, text, texts) for read in line.reads for id, _, text in read.found]
    for plan in line.all("plan"):
        seen += [(plan, id.partition(":")[0], text, texts) for id, text in named(plan, "memory", "revision")]
        seen += [(plan, id, text, said) for id, text in named(plan, "message")]
    for read, id, text, by_text in seen:
        forget = forgets.get(id) or grown.get((text or "").rpartition(" #")[0])
        forget = forget or (None if line.may_be_said_anew(text) else by_text.get(text))
        if forget and forget.end < read.start and not line.is_spared(id, text, forget):
            yield f"{text!r} was read after its forget", forget, read


def muted(line):
    stored = {}
    for (_, _, text), witnesses in line.witnesses.items():
        stored.setdefault(text, witnesses[0])
    for mute, *_ in grouped((op for op in line.done("forget_about") if op.mutes), lambda op: op.key).values():
        until = _stands_until(line, mute)
        for text, writes in line.writes.items():
            is_inferred = all((op.automatic or op.action in LEARNINGS) and op.start > mute.end for op in writes)
            if is_inferred and mute.about in text.split() and text in stored and stored[text].end < until:
                yield f"{text!r} was stored while its subject was muted", mute, stored[text]
        for read in line.done("mutes"):
            if mute.end < read.start and read.end < until and mute.mutes[0] not in read.mutes:
                yield "a mute is missing", mute, read


def _stands_until(line, mute):
    """The same words again are the same mute, so even a lifting that was sent before may land after."""
    liftings = (op.start for op in line.all("unmute") if op.mutes == mute.mutes)
    return min([inf, *liftings, *(each.began for each in line.erasures if each.acknowledged > mute.start)])


def lifted(line):
    liftings = {op.mutes[0]: op for op in reversed(line.done("unmute"))}
    for read in line.all("mutes"):
        for lifting in filter(None, map(liftings.get, read.mutes)):
            if lifting.end < read.start:
                yield "a mute was listed after its lifting", lifting, read


def unerased(line):
    opened = {op.run: op for op in line.done("open", "turn")}
    for erasure in line.erasures:
        gone = {
            text
            for text, writes in line.writes.items()
            if all(_precedes(line, each, erasure, opened) for each in grouped(writes, lambda op: op.key).values())
        }
        for read in (each for each in line.reads if each.start > erasure.acknowledged):
            for text in gone.intersection(text for _, _, text in read.found):
                yield f"{text!r} was read after its erasure", erasure.first, read


def _precedes(line, deliveries, erasure, opened):
    first = deliveries[0]
    issued = opened[first.run].end if first.run in opened else first.issued
    if issued is not None and issued < erasure.began:
        return True
    # With no time of issue and its receipt lost in a restore, nothing tells a redelivery from a new request.
    return any(op.ok and op.end < erasure.began and not line.may_be_undone(op, erasure.verified) for op in deliveries)


def sealed(line):
    since = min((each.acknowledged for each in line.erasures if each.first.sealed), default=inf)
    for op in line.ops:
        is_of_the_account = op.action != "erase" and (op.found or not op.search)
        if op.start > since and is_of_the_account and (op.ok or op.receipt):
            yield f"a {op.action} was served after the seal", op


def aged(line):
    """Nothing acknowledges a deletion by age, so a read that lacks the memory stands for that."""
    for id in line.old:
        witnesses = sorted((op for held, ops in line.witnesses.items() if held[0] == id for op in ops), key=_end)
        reads = [op for op in line.reads if (op.action == "list" and op.ok and not op.partial) or op.memory == id]
        for read in (op for op in reads if op.status in (200, 404) and all(each[0] != id for each in op.found)):
            if any(line.binds(each, read) for each in witnesses):
                if again := next((op for op in witnesses if op.start > read.end and op.found), None):
                    yield f"{id} was read after it had been deleted", read, again
                break


def _end(op):
    return op.end


def certified(line):
    for op in line.all("certificate"):
        acknowledged = [each for each in line.done(*FORGETS) if each.key == op.forget]
        if op.status == 404 and (forget := next((each for each in acknowledged if line.binds(each, op)), None)):
            yield "a forget has no certificate", forget, op
        if op.code != "verified":
            continue
        # A restore may have taken copied rows out of the database before the forget could know of them.
        if op.opens and not line.restored_between(op.copied, min(each.end for each in (op, *acknowledged))):
            yield f"{op.opens} rows that were copied before the forget still open", op
        if op.memory and op.memory not in op.certified:
            yield "a certificate does not name its memory", op
        gone = set(op.certified)
        for read in (each for each in line.reads if each.start > op.end):
            if any(id in gone for id, _, _ in read.found):
                yield "a memory was read after its certificate", op, read
