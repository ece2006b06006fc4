"""One memory: all that is known of it, and the changes that staff can make."""

from itertools import pairwise
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse

from governance.console.accounts import heading
from governance.console.changes import NOT_WHOLE, attempt
from governance.console.edits import Change, Correction, Window, as_drawn
from governance.console.provenance import commits_at, origin_of
from governance.console.succession import clash_of, predecessors, successors, was_undone
from governance.console.visits import May, StaffVisit, page
from governance.pages.memories import held_among
from memory.base.errors import NotFound
from memory.commits.dependencies import dependents
from memory.commits.preview import preview_forget
from memory.commits.undo import ended_by
from memory.models import Account, Link, Receipt, Revision, Use
from memory.recall.eligibility import Held, Selection, Status
from memory.recall.rendering import render_evidence

LISTED = 20


def find(visit: StaffVisit, ref: UUID, id: UUID) -> tuple[Account, Held | None]:
    account = visit.account(ref)
    found = Selection(account, statuses=(), ids=[id]).read() if account.has_key else []
    return account, found[0] if found else None


def _held(visit: StaffVisit, ref: UUID, id: UUID) -> tuple[Account, Held]:
    account, held = find(visit, ref, id)
    if held is None:
        raise NotFound("There is no such memory.")
    visit.audit("view_memory", ref, subject=id)
    return account, held


@page(get=May.READ)
def memory(visit: StaffVisit, ref: UUID, id: UUID) -> HttpResponse:
    return _draw(visit, *_held(visit, ref, id))


def _draw(visit: StaffVisit, account: Account, held: Held, status: int = 200, **bound: Change) -> HttpResponse:
    initial, newer = as_drawn(held), successors(account, held)
    window = bound.get("window") or Window(initial=initial, auto_id="window_%s")
    assert isinstance(window, Window)
    uses = Paginator(Use.objects.filter(memory_id=held.memory.id).order_by("-id"), LISTED)
    return visit.render(
        "memory",
        status,
        account=heading(visit, account),
        held=held,
        origin=origin_of(account, held.memory),
        older=predecessors(account, held),
        newer=newer,
        clash=clash_of(account, held, newer),
        was_undone=was_undone(account, held),
        superseded=ended_by(account, held.revision),
        uses=uses.get_page(visit.request.GET.get("page")),
        correction=bound.get("correction") or Correction(initial=initial, auto_id="correction_%s"),
        window=window,
        meaning=window.meaning(held),
        **_history(account, held),
        **_neighbours(account, held),
    )


def _history(account: Account, held: Held) -> dict[str, Any]:
    history = Revision.objects.filter(memory_id=held.memory.id).order_by("-number")
    revisions, revisions_held = list(history[: LISTED + 1]), history.count()
    receipts = Paginator(account.rows(Receipt).filter(memory_id=held.memory.id).order_by("-id"), LISTED).page(1)
    by = commits_at(account, [*(each.created_at for each in revisions), *(each.committed_at for each in receipts)])
    return {
        "history": [(new, old, by.get(new.created_at)) for new, old in pairwise([*revisions, None]) if new][:LISTED],
        "revisions_held": revisions_held,
        "revisions_forgotten": max(held.revision.number - revisions_held, 0),
        "evidence": render_evidence(held.memory),
        "receipts": [(each, each.committed_at and by.get(each.committed_at)) for each in receipts],
        "receipt_count": receipts.paginator.count,
    }


def _neighbours(account: Account, held: Held) -> dict[str, Any]:
    """For each list, its first memories and how many it has."""
    lists = {
        "derived": dependents(account.id, [held.memory.id], ever=False),
        "parts": [UUID(part["memory"]) for part in held.revision.content.depends_on],
        "linked": Link.others(held.memory),
    }
    found = held_among(account, (id for ids in lists.values() for id in ids[:LISTED]))
    return {
        name: {"memories": [each for each in found if each.memory.id in ids[:LISTED]], "count": len(ids)}
        for name, ids in lists.items()
    }


@page(post=May.CORRECT)
def correct(visit: StaffVisit, ref: UUID, id: UUID, part: str) -> HttpResponse:
    form = (Window if part == "window" else Correction)(visit.posted, auto_id=f"{part}_%s")
    _, held = find(visit, ref, id)
    if held is None:
        return visit.go("account", ref, problem="Nothing changed: the memory was forgotten or erased in the meantime.")
    if form.is_valid():
        changes, revision = form.changes(), form.cleaned_data["revision"]
        if not changes:
            return visit.go("memory", ref, id, done="There was nothing to change.")
        problem = attempt(visit, ref, form.commit_key, action="replace", memory=id, revision=revision, **changes)
        if not problem:
            return visit.go("memory", ref, id, done="The memory was corrected.")
        form = form.rebased(held)
        form.add_error(None, f"Nothing changed. {problem}")
    account, held = _held(visit, ref, id)
    return _draw(visit, account, held, 422, **{part: form})


@page(post=May.CORRECT)
def window_meaning(visit: StaffVisit, ref: UUID, id: UUID) -> HttpResponse:
    _, held = find(visit, ref, id)
    return visit.render("parts/meaning", meaning=held and Window(visit.posted).meaning(held))


@page(post=May.CORRECT)
def revive(visit: StaffVisit, ref: UUID, id: UUID) -> HttpResponse:
    _, held = find(visit, ref, id)
    if held and held.status != Status.FADED:
        return visit.go("memory", ref, id, problem="Nothing changed: it has been brought back already.")
    return conclude(visit, ref, id, "The memory is no longer faded.", change(visit, ref, id, "revive"))


@page(post=May.CORRECT)
def pin(visit: StaffVisit, ref: UUID, id: UUID, pinned: bool) -> HttpResponse:
    done = "The memory was pinned." if pinned else "The memory is no longer pinned."
    return conclude(visit, ref, id, done, change(visit, ref, id, "replace", pinned=pinned))


@page(get=May.FORGET, post=May.FORGET)
def forget(visit: StaffVisit, ref: UUID, id: UUID) -> HttpResponse:
    if visit.posted is None:
        account, held = _held(visit, ref, id)
        return visit.render("forget", account=heading(visit, account), held=held, preview=preview_forget(account, [id]))
    problem = change(visit, ref, id, "forget", preview=visit.posted.get("preview", "p"))
    if problem and find(visit, ref, id)[1]:
        return visit.go("forget", ref, id, problem=problem)
    return visit.go("account", ref, done="" if problem else "The memory was forgotten.", problem=problem)


def change(visit: StaffVisit, ref: UUID, id: UUID, action: str, **fields: Any) -> str:
    visit.account(ref)
    form = Change(visit.posted)
    if not form.is_valid():
        return NOT_WHOLE
    revision = form.cleaned_data["revision"]
    problem = attempt(visit, ref, form.commit_key, action=action, memory=id, revision=revision, **fields)
    return problem and f"Nothing changed. {problem}"


def conclude(visit: StaffVisit, ref: UUID, id: UUID, done: str, problem: str) -> HttpResponse:
    where = ("memory", ref, id) if find(visit, ref, id)[1] else ("account", ref)
    return visit.go(*where, done="" if problem else done, problem=problem)
