"""What a run did, and what the checker found."""

from collections import Counter

from tests.faults.checker import PROPERTIES
from tests.faults.history import CONTEXTS, Fault, Op
from tests.faults.texts import keeps_conversations

SHOWN = 3


def tally(names):
    return ", ".join(f"{name} {number:,}" for name, number in Counter(names).most_common()) or "none"


def kind_of(op):
    """Such as "person", for north/person-3."""
    return op.account.partition("/")[2].partition("-")[0]


def occasions(ops):
    """How often the rarer things came about. A property holds for nothing if its occasion never came."""
    done = [op for op in ops if op.ok]
    dropped = [op.offered[n] for op in done for n in op.dropped]
    return {
        "dispatches refused as stale": sum(op.code == "context_stale" for op in ops),
        "revisions dropped from histories": sum(bool(each[1]) for each in dropped),
        "messages dropped from histories": sum(not each[1] for each in dropped),
        "items passed to the model": sum(len(op.passed) for op in done),
        "contexts with shared memories": sum(bool(op.foreign) for op in done if op.action in CONTEXTS),
        "recalls with shared memories": sum(bool(op.foreign) for op in done if op.action == "recall"),
        "learned changes undone": len({op.memory for op in done if op.action == "retract" and op.about}),
        "forgets in kept conversations": len(
            {(op.account, op.key) for op in done if op.action.startswith("forget") and keeps_conversations(op.account)}
        ),
        "certificates tried on copied rows": sum(op.opens is not None for op in done),
        "searches of a namespace that found": len({op.search for op in done if op.search and op.found}),
        "saves past their age": len({op.text for op in done if op.old}),
    }


def largest(ops):
    done = [op for op in ops if op.ok]
    sizes = {
        "characters of a memory": (len(op.text) for op in done if op.action in ("save", "replace")),
        "characters of a message": (len(text) for op in done for _, _, text in op.messages),
        "messages of a transcript": (len(op.messages) for op in done),
        "items of a history": (len(op.offered) for op in done),
        "words of a query": (op.size or 0 for op in done if op.action in ("recall", *CONTEXTS)),
        "items of a batch or an import": Counter((op.account, op.start) for op in done if op.inside).values(),
        "revisions or dependents": (op.revision + op.size - 1 for op in done if op.action in ("revise", "derive")),
    }
    return {name: max(each, default=0) for name, each in sizes.items()}


def report(events, violations):
    every = [each for each in events if isinstance(each, Op)]
    ops = [op for op in every if not op.inside]
    faults = [each.name for each in events if isinstance(each, Fault)]
    answered = [op for op in ops if op.answered]
    seconds = max((op.end for op in ops), default=0)
    print(f"{len(answered):,} operations answered, {len(ops) - len(answered):,} of unknown outcome, in {seconds:.0f} s")
    print(f"  by action: {tally(op.action for op in answered)}")
    print(f"  of those, with success: {tally(op.action for op in answered if op.ok)}")
    print(f"  inside batches and imports, and not counted: {tally(op.action for op in every if op.inside and op.ok)}")
    print(f"  by kind of account: {tally(map(kind_of, answered))}")
    print(f"  by door: {tally(op.via for op in answered)}")
    print(f"  by status: {tally(op.status or 'no answer' for op in ops)}")
    acknowledged = {(op.account, op.key): op.action for op in every if op.key and op.ok}
    print(f"  distinct requests acknowledged: {tally(acknowledged.values())}")
    for title, counts in (("occasions", occasions(every)), ("largest", largest(every))):
        print(f"  {title}: {', '.join(f'{name} {number:,}' for name, number in counts.items())}")
    print(f"{len(faults)} faults: {tally(faults)}")
    for name, sentence in PROPERTIES.items():
        broken = [each for each in violations if each.property == name]
        print(f"{f'BROKEN {len(broken)} times' if broken else 'held'}: {sentence}")
        for violation in broken[:SHOWN]:
            print(f"    {violation.what[:300]}", *(f"      {_brief(each)}" for each in violation.evidence), sep="\n")


def _brief(event):
    return ", ".join(f"{name}={str(value)[:300]}" for name, value in vars(event).items() if value)
