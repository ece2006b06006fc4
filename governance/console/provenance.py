"""Where a memory came from, and the runs and sources that it leads to."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse

from governance.console.accounts import heading
from governance.console.visits import May, StaffVisit, page
from governance.pages.memories import held_among
from memory.base.errors import NotFound
from memory.commits.twins import MEM0
from memory.models import (
    Account,
    AuditEvent,
    Candidate,
    Evidence,
    Memory,
    Receipt,
    Revision,
    Run,
    Source,
    SourceMessage,
    Use,
)

SHOWN = 50
# Of the events at one instant, those with such an outcome are a commit's own.
COMMITTED = ("saved", "updated", "conflict")


@dataclass(frozen=True)
class Origin:
    saved: AuditEvent | None
    proposer: str
    approval: AuditEvent | None
    sources: list[UUID]
    # The runs whose model wrote it.
    runs: list[UUID]


def commits_at(account: Account, instants: Iterable[datetime | None]) -> dict[datetime, AuditEvent]:
    """Who made each commit. A commit gives its receipt, its revisions and its event the same instant."""
    events = AuditEvent.objects.filter(namespace_id=account.namespace_id, at__in=set(instants), outcome__in=COMMITTED)
    return {event.at: event for event in events.filter(account_ref=account.id)}


def origin_of(account: Account, memory: Memory) -> Origin:
    approvals = account.rows(Receipt).filter(memory_id=memory.id, action="confirm").exclude(outcome="conflict")
    approval = approvals.order_by("-id").first()
    approved = approvals.filter(details__has_key="candidate").values_list("details__candidate", flat=True)
    candidates = list(account.rows(Candidate).filter(id__in=list(approved)).order_by("id"))
    quotes = list(memory.evidence.order_by("id").values_list("source_id", "run_id"))
    commits = commits_at(account, [memory.created_at, approval.committed_at if approval else None])
    sources = [*(source for source, _ in quotes), *(each.source_id for each in candidates)]
    return Origin(
        saved=commits.get(memory.created_at),
        proposer=(memory.origin != MEM0 and memory.origin) or (candidates[-1].proposer if candidates else ""),
        approval=commits.get(approval.committed_at) if approval and approval.committed_at else None,
        sources=[id for id in dict.fromkeys(sources) if id],
        runs=list(dict.fromkeys(run for _, run in quotes if run)),
    )


@page(get=May.READ)
def run(visit: StaffVisit, ref: UUID, id: UUID) -> HttpResponse:
    """What it received outlasts the run's own row."""
    account = visit.account(ref)
    opened = AuditEvent.objects.filter(action="open_run", subject=id, account_ref=ref).first()
    if opened is None or not account.has_key:
        raise NotFound("There is no such run.")
    visit.audit("view_run", ref, subject=id)
    uses = Paginator(account.rows(Use).filter(run_id=id).order_by("id"), SHOWN).get_page(visit.request.GET.get("page"))
    held = {each.memory.id: each for each in held_among(account, (use.memory_id for use in uses))}
    seen = account.rows(Revision).filter(memory_id__in=held, number__in={use.revision for use in uses})
    revisions = {(each.memory_id, each.number): each for each in seen}
    writes = AuditEvent.objects.filter(account_ref=ref, actor=f"run:{id}", outcome__in=("saved", "updated"))
    return visit.render(
        "run",
        account=heading(visit, account),
        opened=opened,
        run=account.rows(Run).filter(id=id).first(),
        page=uses,
        received=[(use, revisions.get((use.memory_id, use.revision)), held.get(use.memory_id)) for use in uses],
        written=held_among(account, (event.subject for event in writes.order_by("id") if event.subject)),
    )


@page(get=May.READ)
def source(visit: StaffVisit, ref: UUID, id: UUID) -> HttpResponse:
    account = visit.account(ref)
    found = account.rows(Source).filter(id=id).first()
    if found is None:
        raise NotFound("There is no such source.")
    visit.audit("view_source", ref, subject=id)
    messages = account.rows(SourceMessage).filter(source=found).order_by("number")
    quoting = account.rows(Evidence).filter(source_id=id).order_by("id").values_list("memory_id", flat=True)
    return visit.render(
        "source",
        account=heading(visit, account),
        source=found,
        page=Paginator(messages, SHOWN).get_page(visit.request.GET.get("page")),
        learned=held_among(account, quoting),
    )
