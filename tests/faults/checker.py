"""Judges a history. It reports only what no order of the concurrent and unanswered requests could explain."""

from dataclasses import replace
from typing import NamedTuple

from tests.faults.history import Ending, Fault, Keys, Op
from tests.faults.properties import boundaries, conversations, forgetting, turns, writes
from tests.faults.texts import keeps_conversations
from tests.faults.timeline import Timeline, grouped

PROPERTIES = {
    "lost": "No acknowledged commit, imported row or kept sentence is lost",
    "twice": "No commit is applied twice",
    "overwritten": "No correction replaces a revision that it did not name",
    "misfound": "No memory is found by a word that it does not have",
    "unpinned": "A pinned memory is in every context that has room",
    "undone": "A retract brings back what held before",
    "returned": "No forgotten text returns",
    "stale": "No dispatch or projection passes what was forgotten, erased or corrected",
    "withheld": "No projection drops what still holds",
    "muted": "A mute stands until it is lifted, and nothing on its subject is inferred meanwhile",
    "lifted": "No lifted mute returns",
    "aged": "Nothing that was deleted for its age returns",
    "unerased": "No erased text returns",
    "sealed": "A sealed account takes and serves nothing",
    "unclosed": "An erased tenant takes and serves nothing",
    "crossed": "Nothing crosses accounts, but from a shared one that was named",
    "unshared": "Only an account that is shared is read beside another",
    "certified": "Every forget has a certificate, and what that says is true",
    "unopened": "No live memory ever fails to open",
    "unshredded": "The vault holds no key of a row that was forgotten",
    "unsettled": "Every job, source, erasure, age limit and ledger entry is settled",
    "internal": "No request is answered with 500",
}
OF_ANY_ACCOUNT = (writes.twice, writes.overwritten, forgetting.certified)
BY_TEXT = (
    *(writes.lost, writes.misfound, writes.unpinned, writes.undone, turns.stale, turns.withheld),
    *(forgetting.returned, forgetting.muted, forgetting.lifted, forgetting.aged, forgetting.unerased),
    *(forgetting.sealed, boundaries.crossed, boundaries.unshared),
)
BY_SENTENCE = (
    *(conversations.lost, conversations.returned, conversations.stale),
    *(conversations.crossed, conversations.undone),
)


class Violation(NamedTuple):
    property: str
    what: str
    evidence: tuple = ()


def check(events):
    restores = [each for each in events if isinstance(each, Fault) and each.backup is not None]
    ops = sorted((each for each in events if isinstance(each, Op)), key=lambda op: op.end)
    found = [Violation("internal", "a request failed inside the service", (op,)) for op in ops if op.status == 500]
    for account, own in grouped((view for op in ops for view in _views(op)), lambda op: op.account).items():
        line = Timeline(own, restores)
        for rule in (*OF_ANY_ACCOUNT, *(BY_SENTENCE if keeps_conversations(account) else BY_TEXT)):
            found += _violations(rule, line)
    for own in grouped(ops, lambda op: op.namespace).values():
        found += _violations(boundaries.unclosed, own)
    return sorted([*found, *_at_the_end(events)], key=lambda violation: violation.property)


def _violations(rule, subject):
    return [Violation(rule.__name__, what, evidence) for what, *evidence in rule(subject)]


def _views(op):
    """The operation, and what it read or passed of each shared account, which is judged by that account's history."""
    yield op
    # These are refused if they name an account that is not shared, whatever they would find in it.
    named = op.shared if op.ok and op.action in ("recall", "open", "turn") else ()
    for account in {*named, *(each[0] for each in (*op.foreign, *op.passed))} - {op.account}:
        found = [each[1:] for each in op.foreign if each[0] == account]
        yield replace(op, account=account, found=found, foreign=[], via="beside", inside=True, partial=True)


def _at_the_end(events):
    endings = [each for each in events if isinstance(each, Ending)]
    if not endings:
        yield Violation("unsettled", "the run did not reach its end")
    yield from (Violation("unsettled", f"{what}: {n}") for each in endings for what, n in each.unsettled.items() if n)
    for keys in (each for each in events if isinstance(each, Keys)):
        if keys.unopened or keys.dropped:
            yield Violation("unopened", "rows have lost their keys", (keys,))
        if keys.unshredded:
            yield Violation("unshredded", "retired leaves are still in the vault", (keys,))
