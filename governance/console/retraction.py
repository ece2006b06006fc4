"""Retracting. For a superseded memory it asks first, since the old and the new would both be true."""

from uuid import UUID

from django.http import HttpResponse

from governance.console.accounts import heading
from governance.console.changes import attempt
from governance.console.edits import Change
from governance.console.memory import change, conclude, find
from governance.console.succession import Clash, clash_of, successors, was_undone
from governance.console.visits import May, StaffVisit, page
from memory.commits.undo import INSTANT
from memory.recall.eligibility import Held

STALE = "Nothing changed. One of these memories changed in the meantime: look at them again."
OUTCOMES = {
    "": "The latest change was undone.",
    "keep": "The memory holds again, beside the one that superseded it.",
}
NEWER_ENDED = "The memory holds again, and the one that superseded it has ended."


@page(get=May.CORRECT, post=May.CORRECT)
def retract(visit: StaffVisit, ref: UUID, id: UUID) -> HttpResponse:
    account, held = find(visit, ref, id)
    clash = held and clash_of(account, held, successors(account, held))
    choice = visit.request.POST.get("newer", "")
    if held and clash and not choice:
        visit.audit("view_memory", ref, subject=id)
        return visit.render("retract", account=heading(visit, account), held=held, clash=clash)
    if visit.posted is None:
        return conclude(visit, ref, id, "", "")
    if held and visit.posted.get("revision") == str(held.revision.number) and was_undone(account, held):
        return conclude(visit, ref, id, "", "Nothing changed: it would be true beside the memory that holds again.")
    if held and clash and (problem := _settle_newer(visit, held, clash, choice)):
        return visit.go("retract", ref, id, problem=problem)
    problem = change(visit, ref, id, "retract")
    if problem and clash and choice not in ("keep", "learned"):
        problem = problem.replace("Nothing changed.", "The newer memory has ended, but this one was not brought back.")
    return conclude(visit, ref, id, OUTCOMES.get(choice, NEWER_ENDED), problem)


def _settle_newer(visit: StaffVisit, held: Held, clash: Clash, choice: str) -> str:
    """Before the retract, so that a failure between the two never leaves both true. Returns why it could not."""
    form, newer = Change(visit.posted), clash.endable
    if not form.is_valid() or form.cleaned_data["revision"] != held.revision.number:
        return STALE
    if clash.ends_by_itself or choice == "keep":
        return "" if clash.ends_by_itself == (choice == "learned") else STALE
    if not (newer and newer.revision.valid_from) or choice != f"{newer.memory.id}:{newer.revision.number}":
        return STALE
    ending = {"memory": newer.memory.id, "revision": newer.revision.number}
    until = newer.revision.valid_from + INSTANT
    problem = attempt(
        visit, held.memory.account_id, f"{form.commit_key}:end", action="replace", valid_until=until, **ending
    )
    return problem and f"Nothing changed. {problem}"
