"""The one validation that every proposal passes, whoever made it. It discards, holds for review, or lets through."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from pydantic import ValidationError

from memory.access.locking import LockedAccount
from memory.commits.commands import Part
from memory.commits.digests import forgotten_forms, gist_digests
from memory.commits.undo import INSTANT
from memory.language.embedding import embed_texts
from memory.language.normalising import normalise
from memory.language.secrets import find_secret
from memory.language.sentences import bare
from memory.language.topics import touches_a_topic
from memory.language.transcripts import Quotable
from memory.language.wordlists import any_of, pattern
from memory.learning.changes import Change, find_change
from memory.learning.comparing import comparable, like
from memory.learning.corrections import Correction, correction_of
from memory.learning.lessons import Lesson
from memory.learning.proposals import WITHHELD, Proposal
from memory.models import Account, Evidence, Kind, Revision, SeenMessage, SourceMessage, Tombstone
from memory.recall.eligibility import Selection, current_revisions
from memory.recall.similar import near

# From here on a proposal is more likely a rewording or a contradiction of a memory than something new.
HARDLY_DIFFERENT = 0.9
ASSENT = pattern(
    r"(?:"
    + any_of(
        "yes yeah yep yup no nope sure correct right exactly please thanks ok(?:ay)? that's i_(?:am|do|have|don't)"
    )
    + r"\W*){1,4}"
)


class Discard(Exception):
    """Its argument is the reason, as it is counted."""


class Hold(Exception):
    """Its argument is why a person must decide."""


@dataclass(frozen=True)
class Grounded:
    """A proposal that quotes the person, with what was worked out about it before the lock."""

    proposal: Proposal
    message: SourceMessage
    look_alikes: dict[UUID, float]
    sensitive: bool
    # The digests of the sentences that its quote touches.
    sentences: list[bytes]
    change: Change
    # The quote is a bare yes or no, and `sentences` has the digest of it with its question.
    is_an_assent: bool


def ground(lesson: Lesson, account: Account, proposed: Any, messages: Quotable[SourceMessage]) -> Grounded:
    if isinstance(proposed, dict) and WITHHELD in proposed:
        raise Discard(proposed[WITHHELD])
    try:
        proposal = Proposal.model_validate(proposed)
    except ValidationError:
        raise Discard("invalid") from None
    if proposal.decision == "discard":
        raise Discard("by_proposer")
    opens, closes = proposal.valid_from, proposal.valid_until
    if not proposal.text.strip() or (opens and closes and closes <= opens):
        raise Discard("invalid")
    message = messages.find(proposal.quote)
    if message is None:
        raise Discard("not_quoted")
    if find_secret(proposal.text):
        raise Discard("secret")
    embedding = embed_texts([proposal.text]).get(proposal.text)
    alike = near(Selection(account, labels=lesson.labels), embedding) if embedding else {}
    alike = {id: alike[id] for id in comparable(account, proposal, message, list(alike))} if alike else {}
    sensitive = touches_a_topic(lesson.policy.review_topics, f"{proposal.text}\n{proposal.quote}", embedding)
    sentences, change = (
        lesson.sentences_of(message).under(proposal.quote),
        find_change(account, proposal, message, embedding),
    )
    if assent := _assent(lesson, message, sentences):
        return Grounded(proposal, message, alike, sensitive, [assent], change, True)
    return Grounded(proposal, message, alike, sensitive, sentences, change, False)


def _assent(lesson: Lesson, message: SourceMessage, quoted: list[bytes]) -> bytes | None:
    """Forgetting what one "Yes." taught must not block every other, so it goes by its question too."""
    said = [bare(each) for each in lesson.sentences_of(message).among(quoted)]
    reply = lesson.answered(message).first() if said and all(map(ASSENT.fullmatch, said)) else None
    return message.account_key.digest("answer", "\n".join([bare(reply.content["text"]), *said])) if reply else None


def quote_digest(account: LockedAccount, grounded: Grounded) -> bytes:
    if grounded.is_an_assent:
        return grounded.sentences[0]
    return account.row.key.digest("quote", normalise(grounded.proposal.quote).rstrip(".!。 "))


def check_wanted(lesson: Lesson, account: LockedAccount, grounded: Grounded) -> Correction:
    """Under the lock: discard what is forgotten, rejected or known. Returns what it would replace."""
    proposal, cited = grounded.proposal, bytes(grounded.message.message_digest)
    values = forgotten_forms(account, proposal.text)
    said = [cited, *grounded.sentences, quote_digest(account, grounded)]
    said += gist_digests(account, proposal.text, proposal.kind)
    if account.row.held_in(Tombstone, "digest", [*values, *said]):
        raise Discard("forgotten")
    if _is_known(lesson, account, grounded, values) or _was_learned_from(lesson, account, grounded):
        raise Discard("known")
    assert grounded.message.observed_at
    named = _named_target(lesson, account, proposal)
    return correction_of(lesson, account, proposal, grounded.message.observed_at, grounded.change, named)


def _named_target(lesson: Lesson, account: LockedAccount, proposal: Proposal) -> Part | None:
    if proposal.replaces is None:
        return None
    seen = proposal.replaces if isinstance(proposal.replaces, Part) else None
    id = seen.memory if seen else proposal.replaces
    assert isinstance(id, UUID)
    found = Selection(account.row, statuses=(), ids=[id]).read()
    if not found or (seen and seen.revision > found[0].revision.number):
        raise Discard("unknown_target")
    return seen or Part(memory=id, revision=found[0].revision.number)


def check_unattended(lesson: Lesson, account: LockedAccount, grounded: Grounded, correction: Correction) -> None:
    """Under the lock: hold whatever may not become a memory without a person."""
    proposal = grounded.proposal
    ended = {part.memory for part in correction.parts}
    alike = [] if correction.overtaken_at else [near for id, near in grounded.look_alikes.items() if id not in ended]
    reasons = {
        "correction": correction.waits or (correction.replaces and lesson.policy.learning != "automatic"),
        "shadow": lesson.policy.learning != "automatic",
        "proposer": not lesson.may_activate,
        "deferred": proposal.decision == "defer",
        "topic": grounded.sensitive,
        # It could be the forgotten thing in other words.
        "before_a_forget": _first_seen(account, grounded) < (account.row.forgot_at or _first_seen(account, grounded)),
        # It was corrected away, or has ended.
        "said_before": _was_held(lesson, account, grounded, correction),
        "looks_alike": max(alike, default=0) >= HARDLY_DIFFERENT,
    }
    for reason, holds in reasons.items():
        if holds:
            raise Hold(reason)


def _was_held(lesson: Lesson, account: LockedAccount, grounded: Grounded, correction: Correction) -> bool:
    if not (values := account.row.held_in(Revision, "value_digest", forgotten_forms(account, grounded.proposal.text))):
        return False
    held = account.rows(Revision).filter(
        like(account.row, grounded.proposal, grounded.message), value_digest__in=values
    )
    if correction.replaces:
        # Without an id or a time of its own, it may be the old message sent again.
        held = held.exclude(memory_id__in=_outlived(account, grounded, _first_seen(account, grounded)))
    return held.filter(label_digests__contains=_label_digests(lesson, account)).exists()


def _is_known(lesson: Lesson, account: LockedAccount, grounded: Grounded, values: list[bytes]) -> bool:
    if not account.row.held_in(Revision, "value_digest", values):
        return False
    same = current_revisions(account=account.row, value_digest__in=values).values_list("memory_id", flat=True)
    same = same.filter(like(account.row, grounded.proposal, grounded.message))
    return bool(ids := list(same)) and bool(Selection(account.row, labels=lesson.labels, ids=ids).read(1))


def _was_learned_from(lesson: Lesson, account: LockedAccount, grounded: Grounded) -> bool:
    """Whether these words already stand behind a memory, from a tool call or an earlier round, however it is worded."""
    if not account.row.held_in(Evidence, "message_digest", [bytes(grounded.message.message_digest)]):
        return False
    this_round = [outcome["memory"] for outcome in lesson.source.outcomes if "memory" in outcome]
    earlier = account.rows(Evidence).filter(message_digest=grounded.message.message_digest)
    if lesson.answered(grounded.message).exists():
        # The same words, such as "Yes, two.", may have meant something else in another source.
        earlier = earlier.filter(Q(source_id=lesson.source.id) | Q(source_id=None))
    here = current_revisions(account=account.row, label_digests__contains=_label_digests(lesson, account))
    if grounded.proposal.kind == "episode":
        here = here.filter(~Q(kind=Kind.EPISODE) | like(account.row, grounded.proposal, grounded.message))
    if grounded.change.ends or grounded.proposal.replaces:
        here = here.exclude(memory_id__in=_outlived(account, grounded, grounded.message.observed_at))
    earlier = earlier.filter(Exists(here.filter(memory_id=OuterRef("memory_id"))))
    quote = normalise(grounded.proposal.quote)
    quotes = (normalise(row.content["quote"]) for row in earlier.exclude(memory_id__in=this_round))
    return any(quote in other or other in quote for other in quotes)


def _outlived(account: LockedAccount, grounded: Grounded, by: datetime | None) -> QuerySet[Revision, Any]:
    """Memories that say this, held for a time and had ended by then: a person can move back."""
    values = forgotten_forms(account, grounded.proposal.text)
    ended = current_revisions(account=account.row, value_digest__in=values, valid_until__lte=by)
    return ended.filter(Q(valid_from=None) | Q(valid_until__gt=F("valid_from") + INSTANT)).values("memory_id")


def _first_seen(account: LockedAccount, grounded: Grounded) -> datetime:
    message = grounded.message
    return message.seen_at or account.rows(SeenMessage).get(message_digest=message.message_digest).first_seen_at


def _label_digests(lesson: Lesson, account: LockedAccount) -> list[bytes]:
    return [account.row.key.digest("label", label) for label in lesson.labels]
