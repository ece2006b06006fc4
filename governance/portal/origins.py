"""Who gave a memory its present wording, when, and from which words of the person's.

Trust cannot tell: a model that quotes the person writes with the same trust as they do. The audit log can.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from governance.portal import sessions
from memory.learning.episodes import KEEPER
from memory.models import Account, AuditEvent, Evidence, Revision

# The actions that can append a revision.
WRITES = ("save", "supersede", "replace", "retract", "confirm", "withdraw", "forget", "forget_about")
# By an actor's whole name, or by its start. Every other actor works for the app.
AUTHORS = {
    sessions.ACTOR: "person",
    "run": "model",
    "mcp": "model",
    f"learning:{KEEPER}": "conversation",
    "learning": "learning",
    "upkeep": "learning",
    "staff": "staff",
    "import": "import",
}


class Write(NamedTuple):
    # A value of AUTHORS or "app". Empty if the log does not tell.
    author: str = ""
    action: str = ""


class Origin(NamedTuple):
    write: Write
    at: datetime
    is_rewording: bool
    quote: str


def writes_at(account: Account, times: Collection[datetime]) -> dict[datetime, Write]:
    """A commit's revisions carry the time of its audit event, which names only one of their memories."""
    events = AuditEvent.objects.filter(
        namespace_id=account.namespace_id, at__in=times, account_ref=account.id, action__in=WRITES
    )
    return {
        at: Write(AUTHORS.get(actor) or AUTHORS.get(actor.partition(":")[0], "app"), action)
        for at, actor, action in events.values_list("at", "actor", "action").distinct()
    }


def origins_of(account: Account, revisions: Sequence[Revision]) -> dict[UUID, Origin]:
    """By memory. A change of dates or labels, or an undo, leaves a wording with whoever wrote it."""
    if not revisions:
        return {}
    steps = _with_the_same_words(account, revisions)
    firsts = {id: _first(each) for id, each in steps.items()}
    writes = writes_at(account, {first.created_at for first in firsts.values()})
    quotes = _quotes(account, {(id, n) for id, each in steps.items() for n in each if n >= firsts[id].number})
    return {
        id: Origin(writes.get(first.created_at, Write()), first.created_at, first.number > 1, quotes.get(id, ""))
        for id, first in firsts.items()
    }


def _with_the_same_words(account: Account, revisions: Sequence[Revision]) -> dict[UUID, dict[int, Revision]]:
    steps: dict[UUID, dict[int, Revision]] = defaultdict(dict)
    for each in revisions:
        steps[each.memory_id][each.number] = each
    digests = {each.memory_id: bytes(each.value_digest) for each in revisions if each.number > 1}
    if not digests:
        return steps
    alike = account.rows(Revision).filter(memory_id__in=digests, value_digest__in=digests.values())
    for row in alike.only("memory_id", "value_digest", "number", "previous", "created_at"):
        if bytes(row.value_digest) == digests[row.memory_id]:
            steps[row.memory_id][row.number] = row
    return steps


def _first(steps: dict[int, Revision]) -> Revision:
    # A retract has the `previous` of the revision that it restores, so the earliest with that one is the original.
    originals = {steps[number].previous: steps[number] for number in sorted(steps, reverse=True)}
    step = originals[steps[max(steps)].previous]
    while step.previous in steps:
        step = originals[steps[step.previous].previous]
    return step


def _quotes(account: Account, wanted: set[tuple[UUID, int]]) -> dict[UUID, str]:
    """The earliest of each memory's, since a later one may only have asked for another end date."""
    rows = account.rows(Evidence).filter(memory_id__in={id for id, _ in wanted})
    earliest: dict[UUID, Evidence] = {}
    for row in rows.order_by("memory_id", "revision", "id").distinct("memory_id", "revision"):
        if (row.memory_id, row.revision) in wanted:
            earliest.setdefault(row.memory_id, row)
    return {id: row.content["quote"] for id, row in earliest.items()}
