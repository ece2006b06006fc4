"""Kept conversations, which are judged sentence by sentence: a forget shortens a message, and leaves the rest."""

from math import inf

from tests.faults.history import FORGETS, LEARNINGS
from tests.faults.properties.boundaries import strayed
from tests.faults.texts import CHANGED, LEARNED, REPLY, alias, marks
from tests.faults.timeline import named


def _is_a_message(text):
    return not text.startswith((LEARNED, REPLY))


def _texts_taken(op):
    """Of the person's. Forgetting a reply takes nothing of what it repeats."""
    texts = [op.text] if op.action == "forget" else [text for _, text in named(op, "memory", "message")]
    return [text for text in texts if not text.startswith(REPLY)]


def _forgotten(line):
    """By each sentence's mark: the first forget that took it."""
    return {mark: op for op in reversed(line.done(*FORGETS)) for text in _texts_taken(op) for mark in marks(text)}


def _left_standing(line):
    """A sentence may state more than the subject, so a plan only offers what was learned from it. By plan and id."""
    left = set()
    for op in line.done("forget_about"):
        with_a_memory = {mark for _, text in named(op, "memory") if not text.startswith(REPLY) for mark in marks(text)}
        facts = (each for each in line.offered(op, "memory") if each[1].startswith(LEARNED))
        left |= {(op.plan, id) for id, text in facts if with_a_memory.isdisjoint(marks(text))}
    return left


def _held_forgotten(line, shown):
    """Each of `shown` is an operation, an id if it has one, and a text."""
    forgotten, left = _forgotten(line), _left_standing(line)
    for op, id, text in shown:
        memory = id and id.partition(":")[0]
        by_sentence = (each for each in map(forgotten.get, marks(text)) if each and (each.plan, memory) not in left)
        for forget in (line.forgets.get(id), *by_sentence):
            if forget and forget.end < op.start:
                yield text[:200], forget, op
                break


def returned(line):
    shown = [(read, id, text) for read in line.reads for id, _, text in read.found]
    shown += [(plan, id, text) for plan in line.all("plan") for _, id, text, _ in plan.items]
    for text, *proof in _held_forgotten(line, shown):
        yield f"{text!r} was read after its forget, or that of one of its sentences", *proof


def stale(line):
    sent = _sent(line)
    replaced = {text.split()[2] for text in sent if text.startswith(CHANGED)}
    # The sentences of the messages that a change of mind, or its undoing, may have revised.
    revisable = {
        mark for text in sent if text.startswith(CHANGED) or alias(marks(text)[0]) in replaced for mark in marks(text)
    }
    shown = [
        (op, id, text)
        for op in line.ops
        for _, id, revision, text in set(map(tuple, op.passed))
        if revisable.isdisjoint(marks(text)) or not _may_have_lost_its_number(line, (id, revision, text), op)
    ]
    for text, forget, op in _held_forgotten(line, shown):
        yield f"a {op.action} passed {text!r} after its forget, or that of one of its sentences", forget, op


def _may_have_lost_its_number(line, held, op):
    """A restore that loses a revision frees its number for another text."""
    id, revision, _ = held
    is_later = id and revision > 1 and id not in line.forgets
    return is_later and all(line.may_be_undone(each, op.end) for each in line.witnesses.get(held, ()))


def _sent(line):
    return {text for op in line.all(*LEARNINGS) for role, _, text in op.messages if role == "user"}


def lost(line):
    """A sentence stays in its message, unless it is forgotten or the fact that it states has been ended."""
    witnesses = {}
    for (_, _, text), ops in line.witnesses.items():
        for mark in marks(text) if text and _is_a_message(text) else ():
            witnesses.setdefault(mark, []).extend(ops)
    forgettable = _forgettable(line)
    for read in (each for each in line.done("list") if not each.partial):
        accounted = (text for _, revision, text in read.found if _is_a_message(text) or _was_ended(revision, text))
        for mark in witnesses.keys() - {mark for text in accounted for mark in marks(text)}:
            witness = next((each for each in witnesses[mark] if line.binds(each, read)), None)
            if witness and forgettable.get(mark, inf) > read.end:
                yield f"the sentence with {mark} is missing from its message", witness, read


def _was_ended(revision, text):
    return text.startswith(LEARNED) and revision > 1


def _forgettable(line):
    """From when each sentence may be gone. A message that is forgotten takes those that it no longer showed, too."""
    whole = {mark: each for each in map(marks, _sent(line)) for mark in each}
    since = {}
    for op in sorted(line.possible_forgets, key=lambda op: -op.start):
        items = [("memory", op.text)] if op.action == "forget" else [(each[0], each[2]) for each in op.items]
        for kind, text in (each for each in items if not each[1].startswith(REPLY)):
            own = marks(text)
            is_whole = kind == "memory" and own and _is_a_message(text)
            since |= dict.fromkeys(whole.get(own[0], own) if is_whole else own, op.start)
    return since


def crossed(line):
    sent = {}
    for op in sorted(line.all(*LEARNINGS), key=lambda op: -op.start):
        sent |= {mark: op.start for _, _, text in op.messages for mark in marks(text)}
    for read in line.reads:
        for mark in {mark for _, _, text in read.found for mark in marks(text)}:
            if sent.get(mark, read.end) >= read.end:
                yield f"the sentence with {mark} had not been sent to this account", read
    yield from strayed(line)


def undone(line):
    """A retract of a learned change ends the new fact, and the one that it replaced holds again."""
    for retract in line.done("retract"):
        for read in (each for each in line.done("list") if line.binds(retract, each)):
            for id, _, text in read.found:
                if id == retract.memory and id not in read.ended:
                    yield "a change stands after it was undone", retract, read
                elif text.startswith(LEARNED) and retract.about in marks(text) and id in read.ended:
                    yield "a fact is still ended after its change was undone", retract, read
