"""The commit of a plan: one decision for any number of memories, earlier revisions, candidates and sentences."""

from collections.abc import Collection
from typing import ClassVar, Literal
from uuid import UUID

from django.db.models import Q

from memory.access.locking import LockedAccount
from memory.base import sql
from memory.base.errors import Invalid, NotFound
from memory.base.idle_transactions import keeping_alive
from memory.commits.actors import Actor
from memory.commits.commands import ForgetAbout
from memory.commits.digests import about_digest
from memory.commits.earlier_revisions import Earlier, remove_earlier, repeats_of
from memory.commits.extent import Extent
from memory.commits.forget import ForgetEntry, decide, receipts_of, shortened_by, summarised
from memory.commits.headings import strike_headings
from memory.commits.mutes import SealedMute, check_may_mute, names_taken, seal
from memory.commits.outcomes import Outcome
from memory.commits.takings import ItemType, PlanItem, Taking, Thing, by_type
from memory.ledger.entries import ReceiptCopy
from memory.models import (
    CachedChunk,
    Candidate,
    Evidence,
    Kind,
    Memory,
    Plan,
    Revision,
    SourceReply,
    State,
    Tombstone,
)
from memory.models.memories import SUMMARISER


class ForgetAboutEntry(ForgetEntry):
    kind: Literal["forget_about"] = "forget_about"  # type: ignore[assignment]
    since: ClassVar[str] = Plan.handling.since
    plan: UUID
    earlier: list[Earlier]
    candidates: list[UUID]
    # Of the sentences, candidates and earlier revisions, which have no forgotten memory to hold their tombstones.
    blocked: list[bytes]
    mute: SealedMute | None = None

    def apply(self, account: LockedAccount) -> None:
        going = remove_earlier(account, self.earlier, self.at)
        ForgetEntry.apply(self, account)
        # A backup may be from before an earlier revision's correction, or hold dependents that the entry never saw.
        whole = Extent(account.row, is_deciding=False)
        whole.take(going, ())
        if whole.held:
            # Nobody asked for the rest of these to go, and later backups need their keys.
            account.stop_retiring()
            ForgetEntry.apply(self.model_copy(update={"memories": whole.held}), account)
            self.start_retiring(account)
        account.rows(Candidate).filter(id__in=self.candidates).update(**Candidate.BLANKED)
        # Nothing tells in what words a model has put the subject. A retry asks it again, with what is left.
        account.rows(CachedChunk).delete()
        account.rows(SourceReply).delete()
        strike_headings(account, set(self.blocked))
        tombstones = (account.build(Tombstone, memory_id=self.plan, digest=d, created_at=self.at) for d in self.blocked)
        sql.insert_missing(tombstones)
        if self.mute:
            self.mute.apply(account, self.at)


def forget_about(account: LockedAccount, command: ForgetAbout, actor: Actor) -> Outcome:
    plan = account.rows(Plan).filter(id=command.plan, expires_at__gt=account.now).first()
    if plan is None:
        raise NotFound("plan: this account has no such plan, or it has expired. Make another.")
    items, details = [PlanItem(*each) for each in plan.items], {"plan": str(plan.id)}
    for name, named in (("add", command.add), ("spare", command.spare)):
        if unknown := set(named) - {item.id for item in items}:
            raise Invalid(f"{name}: {len(unknown)} of these ids are not those of the plan's items.")
    if muted := command.mute and command.about:
        if about_digest(account.row, muted) != bytes(plan.about_digest):
            raise Invalid("about: it must be the words that the plan was made with.")
        check_may_mute(account, muted)
    added, spared = set(command.add), set(command.spare)
    going = {item.thing for item in items if (item.chosen or item.id in added) and item.id not in spared}
    taking = Taking.of(account.row, going)
    if taking.things - {item.thing for item in items} or _is_overtaken(account, plan, going, taking):
        return Outcome("conflict", None, details | {"field": "plan"})
    # An earlier revision's id begins with that of its memory.
    taken_ids = {thing.id for thing in taking.things} | {digest.hex() for digest in taking.extent.digests}
    if bound := sorted(id for id in spared if id in taken_ids or id.partition(":")[0] in taken_ids):
        return Outcome("conflict", None, details | {"field": "spare", "inseparable": bound})
    gone = [str(each.id) for each in taking.extent.held]
    details_in_full = details | {"also_forgotten": gone, "counts": _counts(account, plan, taking)}
    details_in_full |= shortened_by(taking.extent)
    mute = seal(account, muted, names_taken(account.row, items, taking.things)) if muted else None
    details_in_full |= {"mute": str(mute.id)} if mute else {}
    if not (going or mute or any(account.rows(each).exists() for each in (CachedChunk, SourceReply))):
        return Outcome("forgotten", None, details_in_full)
    extent = taking.extent
    blocked = taking.blocked | extent.said | _summarised(account, list(extent.ids))
    decision = decide(
        ForgetAboutEntry,
        account,
        actor,
        extent,
        list(({each.id: each for each in (*extent.traces, *extent.held)}).values()),
        forms=blocked,
        receipts=_receipts_of(account, taking.earlier),
        revisions=_rows_of(account, taking.earlier),
        plan=plan.id,
        earlier=taking.earlier,
        candidates=taking.candidates,
        blocked=sorted(blocked),
        mute=mute,
    )
    return Outcome("forgotten", None, details_in_full, decision)


def _is_overtaken(account: LockedAccount, plan: Plan, going: set[Thing], taking: Taking) -> bool:
    """Whether, since the plan, an item has come to live on in what stays, or to take what was only offered."""
    since, whole = plan.created_at, list(taking.extent.ids)
    quotes = account.rows(Evidence).filter(created_at__gt=since)
    sentences = list(map(bytes.fromhex, by_type(going)[ItemType.MESSAGE]))
    merged = account.rows(Memory).filter(id__in=whole, state=State.MERGED, state_since__gt=since)
    earlier = {(each.memory, each.number) for each in taking.earlier}
    return (
        any(repeat.created_at > since for repeat in repeats_of(account.row, earlier))
        or account.rows(Candidate).filter(id__in=taking.candidates, decision="accepted").exists()
        or quotes.filter(sentences__holds_any=sentences).exclude(memory_id__in=whole).exists()
        or (taking.things != going and (merged.exists() or quotes.filter(memory_id__in=whole).exists()))
    )


def _counts(account: LockedAccount, plan: Plan, taking: Taking) -> dict[str, int]:
    """Without what has gone since the plan."""
    ids = by_type(taking.things)
    revisions = account.rows(Revision).filter(memory_id__in={id.partition(":")[0] for id in ids[ItemType.REVISION]})
    held = {f"{id}:{number}" for id, number in revisions.values_list("memory_id", "number")}
    blocked = account.rows(Tombstone).filter(created_at__gt=plan.created_at).values_list("digest", flat=True)
    return {
        "memory": len(taking.extent.held),
        "revision": len(held.intersection(ids[ItemType.REVISION])),
        "candidate": account.rows(Candidate).filter(id__in=ids[ItemType.CANDIDATE], waiting=True).count(),
        "message": len(set(ids[ItemType.MESSAGE]).difference(digest.hex() for digest in blocked)),
    }


def _summarised(account: LockedAccount, ids: Collection[UUID]) -> set[bytes]:
    by_hand = account.rows(Revision).filter(memory_id__in=ids, kind=Kind.SUMMARY).values("memory_id")
    summaries = account.rows(Memory).filter(Q(origin=SUMMARISER) | Q(id__in=by_hand), id__in=ids)
    return {digest for summary in keeping_alive(summaries) for digest in summarised(account, summary)}


def _rows_of(account: LockedAccount, earlier: list[Earlier]) -> list[int]:
    wanted = {(each.memory, each.number) for each in earlier}
    rows = account.rows(Revision).filter(memory_id__in={each.memory for each in earlier})
    return [id for id, *of in rows.values_list("id", "memory_id", "number") if tuple(of) in wanted]


def _receipts_of(account: LockedAccount, earlier: list[Earlier]) -> list[ReceiptCopy]:
    """So that the commits which wrote them are known as replays, whatever backup is restored."""
    wanted = {(each.memory, each.number) for each in earlier}
    copies = receipts_of(account, {each.memory for each in earlier})
    return [copy for copy in copies if (copy.memory_id, copy.revision) in wanted]
