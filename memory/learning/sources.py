"""A source after it has come in: what it caches, how it ends, and letting go of it."""

from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet

from memory.access import accounts
from memory.access.locking import LockedAccount, lock_for_writing
from memory.access.policy import Policy, switches_of
from memory.base.errors import NotFound
from memory.commits.actors import Actor
from memory.commits.digests import forgotten_forms
from memory.jobs.queueing import finish
from memory.learning.proposals import texts_of
from memory.ledger.entries import AccountEntry, ReceiptCopy
from memory.models import (
    Account,
    CachedChunk,
    Candidate,
    Evidence,
    Job,
    JobState,
    Receipt,
    SeenMessage,
    Source,
    SourceMessage,
    SourceReply,
    SourceStatus,
)


def is_switched_off(account: Account, policy: Policy) -> bool:
    return not (policy.memory and all(switches_of(account, policy)))


def why_not_learning(account: Account, policy: Policy) -> str:
    if policy.learning == "disabled":
        return "learning_disabled"
    return "switched_off" if is_switched_off(account, policy) else ""


def was_left_unread(source: Source) -> bool:
    """By nobody's wish, so that its messages are worth sending again."""
    return source.reason in ("lost", "too_many_proposals", "learning_disabled")


def find_source(account: Account | None, id: UUID | str) -> Source:
    source = account and account.rows(Source).filter(id=id).first()
    if not source:
        raise NotFound(f"id: this account has no source {id}.")
    return source


def cache(account: LockedAccount, source: Source, chunk: bytes, proposals: list[Any], digests: list[bytes]) -> None:
    digests = [*digests, *proposed_digests(account, proposals)]
    cached = account.pending.add(CachedChunk, source_id=source.id, chunk_digest=chunk, digests=digests)
    cached.content = {"proposals": proposals}


def proposed_digests(account: LockedAccount, proposals: list[Any]) -> list[bytes]:
    return [digest for text in texts_of(proposals) for digest in forgotten_forms(account, text)]


def conclude(account: LockedAccount, sources: QuerySet[Source], status: SourceStatus, reason: str = "") -> None:
    """Give those that are pending their last status."""
    pending = sources.filter(status=SourceStatus.PENDING)
    if status != SourceStatus.DONE:
        leave_unread(account, account.rows(SourceMessage).filter(source__in=pending))
        marks = account.rows(SourceReply).filter(source__in=pending).values("mark")
        account.rows(SeenMessage).filter(message_digest__in=marks).delete()
        jobs = Job.objects.filter(id__in=pending.values("job_id")).exclude(state=JobState.DONE)
        finish(jobs, JobState.CANCELLED, f"Its source is {status}: {reason}.")
    account.row.pending_sources = max(account.row.pending_sources - pending.update(status=status, reason=reason), 0)


def leave_unread(account: LockedAccount, messages: QuerySet[SourceMessage]) -> None:
    """Nothing was learned from these messages, so a transcript that brings them again may be."""
    account.rows(SeenMessage).filter(message_digest__in=messages.values("message_digest")).update(taken=False)
    marks = [bytes(mark) for marks in messages.values_list("marks", flat=True) for mark in marks]
    account.rows(SeenMessage).filter(message_digest__in=marks).delete()


def let_go(account: LockedAccount, sources: QuerySet[Source], status: SourceStatus, reason: str) -> None:
    """Delete what these sources kept."""
    conclude(account, sources, status, reason)
    account.rows(SourceMessage).filter(source__in=sources).delete()
    account.rows(SourceReply).filter(source__in=sources).delete()
    account.rows(CachedChunk).filter(source__in=sources).delete()
    sources.update(expires_at=None)


def stop_learning(account: LockedAccount) -> None:
    let_go(account, account.rows(Source).exclude(expires_at=None), SourceStatus.CANCELLED, "switched_off")
    account.rows(Candidate).filter(waiting=True).update(**Candidate.BLANKED)


class SourceDeletion(AccountEntry):
    kind: Literal["delete_source"] = "delete_source"
    source: UUID

    def apply(self, account: LockedAccount) -> None:
        """Memories that were learned from it stay, without their quotes."""
        # In a history that a restore abandoned, the same request made a source of another id.
        requests = account.rows(Receipt).filter(key_hash__in=[receipt.key_hash for receipt in self.receipts])
        ids = [self.source, *(receipt.details["id"] for receipt in requests if receipt.details)]
        sources = account.rows(Source).filter(id__in=ids)
        let_go(account, sources, SourceStatus.CANCELLED, "deleted")
        sources.update(status=SourceStatus.CANCELLED, reason="deleted")
        account.rows(Candidate).filter(source_id__in=ids, waiting=True).update(**Candidate.BLANKED)
        account.rows(Evidence).filter(source_id__in=ids).delete()


def delete_source(actor: Actor, id: UUID) -> Source:
    generation = find_source(accounts.readable(actor.address.ref), id).generation
    with lock_for_writing(actor.address, generation) as account:
        if find_source(account.row, id).reason != "deleted":
            receipts = [ReceiptCopy.model_validate(row) for row in account.rows(Receipt).filter(details__id=str(id))]
            decision = SourceDeletion.of(account, actor.address, actor.name, source=id, receipts=receipts)
            decision.record_for(account)
            decision.apply(account)
            account.pending.audit(actor.name, decision.kind, subject=id)
        return find_source(account.row, id)
