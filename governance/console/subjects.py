"""Forgetting everything about a subject in one account, and the account's mutes."""

from uuid import UUID

from django import forms
from django.http import HttpResponse

from governance.console.accounts import heading
from governance.console.changes import NOT_WHOLE, UPGRADING, attempt
from governance.console.visits import May, StaffVisit, page
from governance.models import SearchResult
from governance.pages import checklists
from governance.pages.checklists import Checklist, Describing, Done, Ticking
from governance.pages.forms import Form, KeyedForm
from memory.base.errors import UpgradeUnfinished
from memory.models import Account, Mute

PROBLEMS = {
    "none": "Nothing changed. Tick what should go.",
    "bound": "Nothing changed yet. The marked items cannot stay if the others go, so they are now ticked too.",
    "more": "Nothing changed. More would go now than was shown, so this is a new plan. Check it again.",
    "secret": "Nothing changed. These words look like a credential, which a mute would keep. Forget without one.",
    "full": "Nothing changed. The account has as many mutes as it may. Lift one, or forget without one.",
    "expired": "Nothing changed. The plan had expired, so this is a new one. Check it again.",
}


class FromASearch(Form):
    search = forms.UUIDField()


@page(get=May.FORGET, post=May.FORGET)
def forget_about(visit: StaffVisit, ref: UUID) -> HttpResponse:
    account, subject, form = visit.account(ref), Describing(visit.posted), Ticking(visit.posted)
    if not (account.has_key and subject.is_valid()):
        return _ask(visit, account)
    if "plan" in visit.posted and not form.is_valid():
        return visit.go("forget-about", ref, problem=NOT_WHOLE)
    actor, about = visit.actor(ref), subject.cleaned_data["about"]
    try:
        if form.is_valid():
            result = checklists.carry_out(actor, form)
        else:
            result = checklists.start(actor, about, _spotted(visit, account))
    except UpgradeUnfinished:
        return visit.go("forget-about", ref, problem=UPGRADING)
    if isinstance(result, Checklist):
        visit.audit("view_plan", ref, subject=result.plan.id)
        return visit.render(
            "plan", account=heading(visit, account), checklist=result, problem=PROBLEMS.get(result.problem)
        )
    return visit.go("forget-about", ref, done=_told(result, form.cleaned_data["mute"]))


def _spotted(visit: StaffVisit, account: Account) -> set[UUID] | None:
    """The memories that a search of the namespace found here, if its page led to this one."""
    origin = FromASearch(visit.posted)
    if not origin.is_valid():
        return None
    results = account.rows(SearchResult).filter(search=origin.cleaned_data["search"])
    return set(filter(None, results.values_list("memory_id", flat=True)))


def _ask(visit: StaffVisit, account: Account) -> HttpResponse:
    mutes = list(account.rows(Mute).order_by("-created_at")) if account.has_key else []
    visit.audit("view_mutes", account.id)
    return visit.render("subject", account=heading(visit, account), mutes=mutes)


def _told(done: Done, is_muted: bool) -> str:
    gone = "memories ({memory}), earlier revisions ({revision}), candidates ({candidate}) and sentences ({message})"
    told = f"Forgotten: {gone.format(**done.counts)}. Found and left: {done.left}."
    return f"{told} The subject is muted." if is_muted else told


@page(post=May.FORGET)
def unmute(visit: StaffVisit, ref: UUID, id: UUID) -> HttpResponse:
    account, form = visit.account(ref), KeyedForm(visit.posted)
    if not form.is_valid():
        return visit.go("forget-about", ref, problem=NOT_WHOLE)
    if not account.rows(Mute).filter(id=id).exists():
        return visit.go("forget-about", ref, problem="Nothing changed: that mute was lifted already.")
    problem = attempt(visit, ref, form.commit_key, action="unmute", mute=id)
    return visit.go("forget-about", ref, done="" if problem else "The mute was lifted.", problem=problem)
