"""Taking a source in."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import Field, model_validator
from pydantic_core import to_json

from memory.access import accounts
from memory.access.locking import LockedAccount, lock_for_writing
from memory.access.policy import Policy, policy_of
from memory.base import sql
from memory.base.values import AccountName, Labels, LocalInstant, Metadata, Name, Shape
from memory.commits.actors import Actor
from memory.commits.citing import by_sentence
from memory.commits.commands import Write
from memory.commits.digests import forgotten_forms
from memory.commits.receipts import BY_HASH, Once
from memory.commits.screening import Screen
from memory.commits.sentences import Sentences
from memory.job_kinds import LEARN
from memory.jobs.kinds import Queue
from memory.jobs.queueing import enqueue
from memory.language.secrets import find_secret
from memory.language.transcripts import Messages, Quotable, own_words
from memory.learning import repeats, withholding
from memory.learning.episodes import is_kept
from memory.learning.muted import MUTED, leave_out_muted
from memory.learning.proposals import HOST, WITHHELD, Proposal
from memory.learning.replies import Reply, replies_in
from memory.learning.sayings import Saying, place_in_run, sayings_in
from memory.learning.sources import cache, is_switched_off, why_not_learning
from memory.models import Account, Receipt, Role, Run, Source, SourceMessage, SourceReply, SourceStatus, Tombstone
from memory.vault.keys import get_vault

METADATA_COPIES_BYTES = 5 * 2**20
NAME_CHARACTERS = 100
ADD_SOURCE = "add_source"
FORGOTTEN, SECRET = "forgotten", "secret"


class Material(Shape):
    messages: Messages
    observed_at: LocalInstant | None = None
    """When it was said, against which "next Friday" is read. By default, now. A message may have its own."""
    thread: Name | None = None
    labels: Labels | None = None
    """Put on all that is learned from it."""
    metadata: Metadata | None = None
    """Likewise. It is kept with each message, so that it goes when the message does."""

    @model_validator(mode="after")
    def _copies_fit(self) -> Self:
        if self.metadata and len(to_json(self.metadata)) * len(self.messages) > METADATA_COPIES_BYTES:
            raise ValueError("metadata is kept with each message, and its copies may come to 5 MB in all")
        return self


class NewSource(Write, Material):
    account: AccountName


class HostProposals(NewSource):
    proposals: Annotated[list[Proposal], Field(max_length=100)]
    proposer: Annotated[str, Field(strict=True, pattern=r"^[A-Za-z0-9][A-Za-z0-9._/-]{0,63}$")] | None = None
    """The version of your model and prompt, by which their work can be counted and withdrawn."""


def add_source(actor: Actor, key: str, request: NewSource, *, in_bulk: bool = False) -> Source:
    """Durable when this returns. The same key again gives the same source. `in_bulk` is as in `take_in`."""
    proposed = request if isinstance(request, HostProposals) else None
    with lock_for_writing(actor.address, actor.generation or accounts.generation_of(actor.address.ref)) as account:
        once = Once(account, "propose" if proposed else ADD_SOURCE, key, request)
        if once.earlier:
            id = UUID(once.earlier["id"])
            return account.rows(Source).filter(id=id).first() or _stand_in(account, id)
        policy = policy_of(actor.address.namespace)
        source = take_in(account, policy, request, request.issued_at, proposed=proposed, in_bulk=in_bulk)
        once.record(id=str(source.id))
        account.pending.audit(actor.name, ADD_SOURCE, source.status, source.id)
        return source


def receipt_of(account: Account, key: str) -> Receipt | None:
    """That of `add_source` under this key, read without the lock."""
    rows = sql.query(BY_HASH, [account.id, get_vault().hash_key(account.id, ADD_SOURCE, key)])
    return sql.instances(rows[0], Receipt)[0] if rows else None


def _stand_in(account: LockedAccount, id: UUID) -> Source:
    """The answer to a redelivery, since a receipt outlasts its source's row. It is not stored."""
    times = {"observed_at": account.now, "created_at": account.now}
    source = account.build(Source, id=id, status=SourceStatus.SKIPPED, reason="already_handled", **times)
    source.content = {"thread": None, "labels": []}
    return source


def take_in(
    account: LockedAccount,
    policy: Policy,
    material: Material,
    issued_at: datetime | None,
    *,
    proposed: HostProposals | None = None,
    run: Run | None = None,
    opened_with: bytes | None = None,
    in_bulk: bool = False,
) -> Source:
    """`opened_with` is the digest of the run's own message. Sources that come `in_bulk` hold up no live one."""
    observed_at = material.observed_at or min(account.now, issued_at or account.now).astimezone(UTC)
    times = {"observed_at": observed_at.astimezone(UTC), "created_at": account.now}
    source = account.pending.add(Source, run_id=run and run.id, **times)
    source.content = {"thread": None, "labels": []}
    sayings = sayings_in(account, material.messages, observed_at)
    # The request to forget something most likely repeats it.
    if reason := why_not_learning(account.row, policy) or ("run_forgot" if run and run.forgot else ""):
        if reason == "run_forgot" or is_switched_off(account.row, policy):
            withholding.withhold(account, sayings)
        source.status, source.reason = SourceStatus.SKIPPED, reason
        return source
    if run:
        place_in_run(sayings, material.messages, opened_with)
    with_replies = policy.keep_replies and not proposed and by_sentence()
    _sort_out(account, sayings, material, is_read=proposed is None, with_replies=with_replies)
    screen = Screen.of(account.row)
    leave_out_muted(account, screen, sayings)
    replies = (
        replies_in(account, material.messages, sayings, material.labels or [], observed_at) if with_replies else []
    )
    replies = [reply for reply in replies if not screen.matching(reply.text)]
    kept = [saying for saying in sayings if not saying.left_out]
    source.messages, source.repeated = len(kept), sum(saying.left_out not in ("", SECRET, MUTED) for saying in sayings)
    if not (kept or proposed or (replies and is_kept(Role.ASSISTANT, policy))):
        source.status, source.reason = SourceStatus.SKIPPED, _why_empty(sayings)
        return source
    source.content = {"thread": material.thread, "labels": material.labels or []}
    source.expires_at = account.now + timedelta(days=policy.source_days)
    for number, saying in enumerate(kept):
        _keep(account, source, number, saying, material)
    _keep_replies(account, source, replies, kept, material)
    if proposed:
        source.proposer = f"{HOST}:{proposed.proposer}" if proposed.proposer else HOST
        digests = [digest for saying in kept for digest in (saying.digest, *saying.sentences)]
        cache(account, source, b"", _keepable(account, screen, proposed.proposals, sayings), digests)
    # The request that brings a host's proposals runs their job itself.
    queue = Queue.BULK if in_bulk else None
    source.job_id = enqueue(LEARN, account.row, waking=proposed is None, queue=queue, source=source.id)
    account.row.pending_sources += 1
    return source


def _sort_out(
    account: LockedAccount, sayings: list[Saying], material: Material, is_read: bool, with_replies: bool
) -> None:
    """Messages that only come with a host's proposals are not read, and so may come any number of times."""
    withholding.leave_out_withheld(account, sayings)
    if is_read:
        repeats.leave_out_repeats(account, sayings, material.labels or [], material.thread)
    else:
        repeats.note_first_sight(account, [saying for saying in sayings if not saying.left_out])
    withholding.leave_out_unknown_history(account, sayings)
    # A reply may repeat what was forgotten of a message that is not taken again itself.
    looked_at = ("", repeats.REPEATED) if with_replies and account.row.forgot_at else ("",)
    _leave_out_forgotten(account, [saying for saying in sayings if saying.left_out in looked_at])
    for saying in sayings:
        # A credential is not kept, and so never goes to a model's provider.
        if not saying.left_out and saying.has_secret:
            saying.left_out = SECRET


def _leave_out_forgotten(account: LockedAccount, sayings: list[Saying]) -> None:
    each = [(saying, Sentences(account.row.key, saying.text)) for saying in sayings]
    digests = {digest for saying, sentences in each for digest in (saying.digest, *sentences.digests)}
    blocked = set(map(bytes, account.rows(Tombstone).filter(digest__in=list(digests)).values_list("digest", flat=True)))
    for saying, sentences in each:
        rest = "" if saying.digest in blocked else sentences.without(blocked)
        saying.sentences = [digest for digest in sentences.distinct if digest not in blocked]
        if rest:
            saying.text, saying.lost = rest, sentences.among(blocked)
        else:
            saying.left_out = FORGOTTEN


def _why_empty(sayings: list[Saying]) -> str:
    reasons = {saying.left_out for saying in sayings}
    telling = (SECRET, MUTED, withholding.BEFORE_ERASURE, withholding.WHILE_OFF)
    return next((reason for reason in telling if reason in reasons), repeats.REPEATED)


def _keep(account: LockedAccount, source: Source, number: int, saying: Saying, material: Material) -> None:
    message = account.pending.add(
        SourceMessage,
        source_id=source.id,
        number=number,
        message_digest=saying.digest,
        observed_at=saying.at,
        seen_at=saying.seen_at,
        marks=saying.marks,
        sentences=saying.sentences,
    )
    message.content = {"text": saying.text, "metadata": material.metadata, **_speaker(saying.message.name)}
    if saying.offset is not None:
        message.content |= {"utc_offset": int(saying.offset.total_seconds())}


def _speaker(name: str | None) -> dict[str, str]:
    return {"name": name[:NAME_CHARACTERS]} if name and not find_secret(name) else {}


def _keep_replies(
    account: LockedAccount, source: Source, replies: list[Reply], kept: list[Saying], material: Material
) -> None:
    numbers = {id(saying): number for number, saying in enumerate(kept)}
    for number, reply in enumerate(replies):
        row = account.pending.add(
            SourceReply,
            source_id=source.id,
            number=number,
            answered_by=numbers.get(id(reply.answered_by)),
            is_new=reply.is_new,
            observed_at=reply.at,
            seen_at=min(reply.seen_at, account.now),
            echoes=sorted(reply.echoes),
            mark=reply.mark,
        )
        row.content = {"text": reply.text, "metadata": material.metadata, **_speaker(reply.name)}


def _keepable(
    account: LockedAccount, screen: Screen, proposals: list[Proposal], sayings: list[Saying]
) -> list[dict[str, Any]]:
    kept = Quotable((True, saying.text) for saying in sayings if not saying.left_out)
    barred = Quotable(
        (saying.left_out or FORGOTTEN, own_words(saying.message.content))
        for saying in sayings
        if saying.left_out or saying.lost
    )

    def why_not(proposal: Proposal) -> str | None:
        if find_secret(f"{proposal.text}\n{proposal.quote}"):
            return SECRET
        if account.rows(Tombstone).filter(digest__in=forgotten_forms(account, proposal.text)).exists():
            return FORGOTTEN
        if screen.matching(proposal.text) or screen.matching(proposal.quote):
            return MUTED
        reason = barred.find(proposal.quote)
        return reason if reason and not kept.find(proposal.quote) else None

    return [{WITHHELD: why} if (why := why_not(each)) else each.model_dump(mode="json") for each in proposals]


def turn_away(actor: Actor, messages: Messages) -> None:
    """For a door that refuses a request, and so makes no source, because the person has switched off."""
    with lock_for_writing(actor.address, accounts.generation_of(actor.address.ref)) as account:
        withholding.withhold(account, sayings_in(account, messages, account.now))
