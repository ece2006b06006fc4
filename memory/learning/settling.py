"""What becomes of one proposal: a memory, a candidate, or nothing. Each ends in one transaction with its record."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, Q

from memory.access.locking import LockedAccount
from memory.base import tallies
from memory.commits.actors import Actor, Permit
from memory.commits.citing import cite
from memory.commits.commands import Command, LearnedChange, Save
from memory.commits.digests import forgotten_forms, value_digest
from memory.commits.transaction import commit
from memory.language.transcripts import Quotable
from memory.learning.lessons import Lesson
from memory.learning.mentions import drop_late_mention, note_mention
from memory.learning.validation import Discard, Grounded, Hold, check_unattended, check_wanted, ground, quote_digest
from memory.models import Candidate, Receipt, SourceMessage, Trust

# How often a proposal is compared again, if the account changed while it was being compared.
COMPARISONS = 3


class _Overtaken(Exception):
    """Another writer came first, and may have saved what this proposal ends, or what ends it."""


def settle(lesson: Lesson, slot: str, proposed: Any, messages: Quotable[SourceMessage]) -> None:
    grounded = None
    try:
        for left in reversed(range(COMPARISONS)):
            grounded = ground(lesson, lesson.work.account(), proposed, messages)
            note_mention(lesson, grounded)
            try:
                _activate(lesson, slot, grounded, insists=not left)
            except _Overtaken:
                continue
            except Hold as hold:
                _hold(lesson, slot, grounded, str(hold))
            break
    except Discard as discard:
        with lesson.locked() as account:
            lesson.note(account, slot, "discarded", str(discard))
            if grounded and str(discard) == "forgotten":
                drop_late_mention(lesson, account, grounded)
        if str(discard) == "forgotten":
            tallies.count("blocked_resurrections", "learning")


@dataclass(frozen=True)
class _Activation(Permit):
    """The permit under which a proposal becomes a memory."""

    lesson: Lesson
    slot: str
    grounded: Grounded
    insists: bool

    def check(self, account: LockedAccount, command: Command) -> Command:
        self.lesson.check(account)
        if not self.insists and self.grounded.change.as_of not in (None, account.row.changes):
            raise _Overtaken
        correction = check_wanted(self.lesson, account, self.grounded)
        check_unattended(self.lesson, account, self.grounded, correction)
        if twin := _waiting_twin(self.lesson, account, self.grounded):
            # Saying it again does not get round a doubt about what it says.
            if twin.reason not in ("shadow", "proposer") or twin.replaces_id:
                raise Hold(twin.reason)
            account.rows(Candidate).filter(id=twin.id).update(**Candidate.BLANKED)
        if correction.replaces:
            change = {"action": "supersede", "valid_from": correction.starts, "also_ends": correction.also_ends}
            return LearnedChange.model_validate(dict(command) | dict(correction.replaces) | change)
        return (
            command.model_copy(update={"valid_until": correction.overtaken_at}) if correction.overtaken_at else command
        )

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        source = self.lesson.source
        cited = {
            "message_digest": self.grounded.message.message_digest,
            "source_id": source.id,
            "run_id": source.run_id,
        }
        cite(
            account, receipt.memory_id, receipt.revision, self.grounded.proposal.quote, self.grounded.sentences, **cited
        )
        ended = {name: id for name, id in receipt.details.items() if name == "superseded"}
        self.lesson.note(account, self.slot, "activated", memory=receipt.memory_id, **ended)


def _activate(lesson: Lesson, slot: str, grounded: Grounded, *, insists: bool) -> None:
    source = lesson.source
    actor = Actor(
        lesson.work.address,
        lesson.actor,
        Trust.AUTOMATIC,
        source.generation,
        labels=lesson.labels,
        permit=_Activation(lesson, slot, grounded, insists),
        origin=lesson.proposer,
    )
    stated = grounded.proposal.model_dump(include={"text", "kind", "valid_from", "valid_until"})
    stated["metadata"] = grounded.message.content["metadata"]
    command = Save.model_validate({"action": "save", "observed_at": grounded.message.observed_at, **stated})
    commit(actor, f"learning:{source.id}:{source.round}:{slot}", command)


def _hold(lesson: Lesson, slot: str, grounded: Grounded, reason: str) -> None:
    proposal, source = grounded.proposal, lesson.source
    with lesson.locked() as account:
        correction = check_wanted(lesson, account, grounded)
        replaces = correction.replaces
        # With a start, confirming it supersedes. A proposer that names its target may mean that the old text was wrong.
        starts = correction.starts if replaces and not proposal.replaces else proposal.valid_from
        expires_at = account.now + timedelta(days=lesson.policy.candidate_days)
        if twin := _waiting_twin(lesson, account, grounded):
            newer: dict[str, Any] = (
                {"replaces_id": replaces.memory, "replaces_revision": replaces.revision} if replaces else {}
            )
            newer |= {"valid_from": starts} if replaces and starts else {}
            # Only another message is a repeat. The same one, read again, is not.
            repeats = F("repeats") + int(twin.message_digest != grounded.message.message_digest)
            account.rows(Candidate).filter(id=twin.id).update(repeats=repeats, expires_at=expires_at, **newer)
            lesson.note(account, slot, "folded", candidate=twin.id)
            return
        candidate = account.pending.add(
            Candidate,
            kind=proposal.kind,
            valid_from=starts,
            valid_until=correction.overtaken_at or proposal.valid_until,
            observed_at=grounded.message.observed_at,
            replaces_id=replaces and replaces.memory,
            replaces_revision=replaces and replaces.revision,
            source_id=source.id,
            proposer=lesson.proposer,
            reason=reason,
            value_digest=value_digest(account, proposal.text),
            quote_digest=quote_digest(account, grounded),
            message_digest=grounded.message.message_digest,
            sentences=grounded.sentences,
            created_at=account.now,
            expires_at=expires_at,
        )
        alike = [str(id) for id in grounded.look_alikes if id != candidate.replaces_id]
        candidate.content = {
            "text": proposal.text,
            "quote": proposal.quote,
            "labels": lesson.labels,
            "metadata": grounded.message.content["metadata"],
            "look_alikes": alike,
            **(
                {"also_ends": [part.model_dump(mode="json") for part in correction.also_ends]}
                if correction.also_ends
                else {}
            ),
        }
        lesson.note(account, slot, "held", reason, candidate=candidate.id)


def _waiting_twin(lesson: Lesson, account: LockedAccount, grounded: Grounded) -> Candidate | None:
    """One that says the same, or that an earlier round made of the same words."""
    values, quote = forgotten_forms(account, grounded.proposal.text), quote_digest(account, grounded)
    held_in = account.row.held_in
    if not (held_in(Candidate, "value_digest", values) or held_in(Candidate, "quote_digest", [quote])):
        return None
    this_round = [outcome["candidate"] for outcome in lesson.source.outcomes if "candidate" in outcome]
    same_text = Q(value_digest__in=values)
    same_words = Q(quote_digest=quote) & ~Q(id__in=this_round)
    if lesson.answered(grounded.message).exists():
        same_words &= Q(source_id=lesson.source.id)
    waiting = account.rows(Candidate).filter(same_text | same_words, waiting=True, expires_at__gt=account.now)
    return next((each for each in waiting.order_by("id") if set(each.content["labels"]) == set(lesson.labels)), None)
