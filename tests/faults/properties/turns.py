"""What a dispatch or a projection lets through to the model."""

from math import inf

from tests.faults.history import FORGETS
from tests.faults.timeline import named, numbered


def stale(line):
    earlier = {each: op for op in reversed(line.done("forget_about")) for each in numbered(line.revisions_taken(op))}
    said = line.forgotten_texts | {text: op for op in line.done(*FORGETS) for _, text in named(op, "message")}
    for op in line.ops:
        for id, revision, text in {tuple(each[1:]) for each in op.passed if each[0] == op.account}:
            if id:
                cause = line.forgets.get(id) or _ending(line, op, id, revision, earlier)
            else:
                # An erasure takes the tombstones by which a message is known.
                cause = None if any(each.began < op.end for each in line.erasures) else said.get(text)
            if cause and cause.end < op.start:
                yield f"a {op.action} passed {text!r}, which a {cause.action} had taken", cause, op


def _ending(line, op, id, revision, earlier):
    """What had corrected, forgotten or erased this revision."""
    corrections = line.corrections.get(id, ())
    # After a restore, another correction may have been given the revision's number.
    rivals = {each.key for each in corrections if each.revision == revision - 1 and each.start < op.end}
    if not (len(rivals) > 1 and line.restored_between(-inf, op.end)) and (id, revision) in earlier:
        return earlier[id, revision]
    for each in corrections:
        if each.ok and each.revision >= revision and line.binds(each, op) and not line.may_be_from_the_ledger(each):
            return each
    seen = min((ops[0].end for held, ops in line.witnesses.items() if held[0] == id), default=inf)
    for each in (each for each in line.erasures if seen < each.began and each.acknowledged < op.start):
        return next(done for done in line.done("erase") if done.key == each.first.key)
    return None


def withheld(line):
    """Else a projection that dropped everything would pass."""
    for op in (each for each in line.ops if each.ok and each.dropped and not each.inside):
        for account, id, revision, text in {tuple(op.offered[n]) for n in op.dropped}:
            if account != op.account or not id or line.may_be_gone(id, op) or line.may_be_corrected(id, revision, op):
                continue
            if witness := next((w for w in line.witnesses.get((id, revision, text), ()) if line.binds(w, op)), None):
                yield f"a {op.action} dropped {text!r}, which still held", witness, op
