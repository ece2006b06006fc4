"""What was written stays, once, as it was written."""

from collections import Counter

from tests.faults.history import CONTEXTS, CORRECTIONS
from tests.faults.timeline import grouped

# The reads that must show every memory that they are about.
COMPLETE = ("list", "get", "source", "history", "search", "nearest", "search_results")
# The text of a kept message that has lost all of its sentences.
NOTHING_LEFT = "\N{HORIZONTAL ELLIPSIS}"


def lost(line):
    searches = {op.search: op for op in line.done("start_search")}
    for read in line.all(*COMPLETE):
        if read.partial or not (read.ok or (read.status in (404, 410) and not read.search)):
            continue
        shown = grouped(read.found, lambda each: each[0])
        # A search of a namespace may have read the account at any time since it began.
        began = searches.get(read.search, read).start
        for (id, revision, text), witnesses in line.witnesses.items():
            if witnesses[0].end > began or not _must_show(line, read, id, revision, text):
                continue
            if any(_stands_for(each, revision, text, read) for each in shown.get(id, ())):
                continue
            is_of_the_past = read.action in ("history", "search_results")
            if line.may_be_gone(id, read) or (is_of_the_past and revision in line.revisions_maybe_gone(id, read)):
                continue
            if witness := next((each for each in witnesses if each.end < began and line.binds(each, read)), None):
                yield f"revision {revision} of {id} is missing", witness, read
    yield from _lost_rows(line)


def _must_show(line, read, id, revision, text):
    if read.action == "list":
        # A source has revision 0.
        return revision > 0
    if read.action in ("search", "nearest"):
        return text == read.text and not line.may_be_corrected(id, revision, read)
    return text == read.text if read.action == "search_results" else id == read.memory


def _stands_for(found, revision, text, read):
    _, number, shown = found
    return text in (None, shown) if number == revision else number > revision and read.action != "history"


def _lost_rows(line):
    """An import has no receipts, so its rows are looked for by their texts."""
    ids = grouped(line.witnesses, lambda each: each[2])
    for read in (each for each in line.done("list") if not each.partial):
        shown = {text for _, _, text in read.found}
        for row in (op for op in line.done("import_row") if op.text not in shown and line.binds(op, read)):
            held = ids.get(row.text, ())
            if not any(line.may_be_gone(id, read) or line.may_be_corrected(id, n, read) for id, n, _ in held):
                yield f"the imported {row.text!r} is missing", row, read


def twice(line):
    for deliveries in line.requests:
        receipts = [op for op in deliveries if op.receipt]
        for n, later in enumerate(receipts):
            for earlier in receipts[:n]:
                differ = (earlier.receipt, earlier.mutes) != (later.receipt, later.mutes)
                differ = differ or earlier.replayed is later.replayed is False
                if differ and line.share_a_database(earlier, later):
                    yield "one key had two effects", earlier, later
                    break
    for read in line.reads:
        held = {(id, text) for id, _, text in read.found if text not in (None, NOTHING_LEFT)}
        if any(count > line.sent_again.get(text, 1) for text, count in Counter(text for _, text in held).items()):
            yield "one write made two memories", read


def overwritten(line):
    made = line.done(*CORRECTIONS)
    for op in made:
        if op.receipt[2] != op.revision + 1:
            yield f"a correction of revision {op.revision} made revision {op.receipt[2]}", op
    applied = (op for op in made if not line.may_be_from_the_ledger(op))
    for first, *rivals in grouped(applied, lambda op: (op.memory, op.revision)).values():
        for rival in rivals:
            if rival.key != first.key and line.share_a_database(first, rival):
                yield "two corrections of one revision both succeeded", first, rival


def misfound(line):
    """An index that is out of date, or another history's, finds a memory by a word that it no longer has."""
    for read in line.done("search"):
        for id, revision, text in read.found:
            making = [op for op in line.corrections.get(id, ()) if op.revision == revision - 1]
            is_settled = revision == 1 or any(op.ok and line.binds(op, read) for op in making)
            if text != read.text and is_settled and not line.restored_between(read.start, read.end):
                yield f"{text!r} was found by a word of another text", read


def unpinned(line):
    for pin in (op for op in line.done("pin") if op.on):
        liftings = [op for op in line.corrections[pin.memory] if op.action == "retract" or op.on is False]
        for read in line.done(*CONTEXTS):
            if read.partial or any(id == pin.memory for id, _, _ in read.found):
                continue
            may_be_lifted = any(op.revision > pin.revision and op.start < read.end for op in liftings)
            if line.binds(pin, read) and not may_be_lifted and not line.may_be_gone(pin.memory, read):
                yield "a context that left nothing out lacks a pinned memory", pin, read


def undone(line):
    """A retract of a replace brings back the text from before it, unless that revision may have been forgotten."""
    texts = grouped((each for each in line.witnesses if each[2]), lambda each: each[:2])
    for retract in line.done("retract"):
        id, number = retract.memory, retract.revision
        replaces = [op for op in line.corrections[id] if op.ok and op.action == "replace" and op.revision == number - 1]
        if not replaces or line.revisions_maybe_gone(id, retract):
            continue
        for before in texts.get((id, number - 1), ()):
            for after in (each for each in texts.get((id, number + 1), ()) if each[2] != before[2]):
                proof = line.witnesses[before][0], replaces[0], retract, line.witnesses[after][0]
                if not line.restored_between(min(op.start for op in proof), max(op.end for op in proof)):
                    yield f"a retract brought back {after[2]!r}", *proof
