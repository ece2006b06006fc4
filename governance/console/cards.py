"""What a reviewer is shown of a candidate."""

import re
from dataclasses import dataclass
from uuid import UUID

from memory.learning.rendering import render_candidate
from memory.models import Account, Candidate, Revision, SourceMessage
from memory.recall.eligibility import Held, Status, current_revisions

AROUND = 240
REASONS = {
    "correction": "It would replace a memory.",
    "shadow": "Learning is in shadow mode.",
    "proposer": "Its proposer only makes candidates.",
    "deferred": "Its proposer was not sure.",
    "topic": "It touches a topic that needs review.",
    "before_a_forget": "It was said before something was forgotten, and may be that in other words.",
    "said_before": "A memory said this before, and was corrected or has ended.",
    "looks_alike": "A memory says nearly the same.",
    "similar": "Two memories say nearly the same. Check that they mean the same too.",
}


@dataclass(frozen=True)
class Card:
    candidate: Candidate
    account: Account
    text: str
    labels: list[str]
    # The message before the quote, the quote, and the message after it.
    context: tuple[str, str, str] | None
    replaces: Revision | None
    # In a proposal to merge, the memory that would stand for the one replaced.
    survivor: Revision | None
    outdated: bool
    look_alikes: list[Revision]
    reason: str


def cards_of(candidates: list[Candidate]) -> list[Card]:
    """In two queries, however many accounts they belong to."""
    contents = {candidate.id: candidate.content for candidate in candidates}
    alike = {id: [UUID(each) for each in content["look_alikes"]] for id, content in contents.items()}
    named = {id for ids in alike.values() for id in ids}
    named |= {id for each in candidates for id in (each.replaces_id, each.survivor_id) if id}
    revisions = current_revisions(memory_id__in=named).select_related("memory")
    current = {row.memory_id: row for row in revisions}
    held = {id: Held(row.memory, row, Status(row.memory.state)) for id, row in current.items()}
    kept = SourceMessage.objects.filter(
        source_id__in=[each.source_id for each in candidates if each.source_id],
        message_digest__in=[each.message_digest for each in candidates if each.message_digest],
    )
    messages = {row.message_digest: row for row in kept}
    cards = []
    for candidate in candidates:
        content, message = contents[candidate.id], messages.get(candidate.message_digest or b"")
        replaces = current.get(candidate.replaces_id) if candidate.replaces_id else None
        survivor = current.get(candidate.survivor_id) if candidate.survivor_id else None
        cards.append(
            Card(
                candidate,
                candidate.account,
                content["text"],
                content["labels"],
                _in_context(content["quote"], message.content["text"] if message else ""),
                replaces,
                survivor,
                outdated=render_candidate(candidate, held)["outdated"],
                look_alikes=[current[id] for id in alike[candidate.id] if id in current],
                reason=REASONS.get(candidate.reason, ""),
            )
        )
    return cards


def _in_context(quote: str | None, message: str) -> tuple[str, str, str] | None:
    if not quote:
        return None
    found = re.search(r"\s+".join(map(re.escape, quote.rstrip(".!? ").split())), message, re.IGNORECASE)
    if found is None:
        return "", quote, ""
    before, after = message[: found.start()], message[found.end() :]
    return (
        "…" * (len(before) > AROUND) + before[-AROUND:],
        found[0],
        after[:AROUND] + "…" * (len(after) > AROUND),
    )
