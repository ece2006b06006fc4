"""The review queue, and its decisions."""

from typing import Any
from uuid import UUID

from django import forms
from django.db.models import F, QuerySet
from django.http import HttpResponse, JsonResponse

from governance.console.cards import Card, cards_of
from governance.console.changes import GONE, NOT_WHOLE, attempt
from governance.console.visits import May, StaffVisit, is_scripted, page
from governance.pages.forms import KeyedForm, Prose
from governance.templatetags.pages import short
from memory.base.errors import Invalid
from memory.models import Candidate, Namespace, StuckEntry
from memory.models.candidates import still_waiting

SHOWN = 20


class Decision(KeyedForm):
    action = forms.ChoiceField(choices=[(each, each) for each in ("confirm", "reject", "ask_to_reject")])
    # The command checks it, and says why it refuses.
    text = Prose(required=False, strip=False, show_hidden_initial=True)

    @property
    def edit(self) -> dict[str, str]:
        """A text that was left alone is not sent, since a browser rewrites its line ends."""
        is_edited = self.cleaned_data["action"] == "confirm" and "text" in self.changed_data
        return {"text": self.cleaned_data["text"]} if is_edited else {}


def waiting_candidates(namespace: Namespace) -> QuerySet[Candidate]:
    own = Candidate.objects.filter(still_waiting(), account__namespace=namespace, generation=F("account__generation"))
    return own.exclude(account__in=StuckEntry.unapplied().values("account_ref"))


@page(get=May.CORRECT)
def queue(visit: StaffVisit) -> HttpResponse:
    return _draw(visit)


def _draw(visit: StaffVisit, status: int = 200, **context: Any) -> HttpResponse:
    waiting = waiting_candidates(visit.namespace)
    after = _ids(visit.request.GET.getlist("after")) or [UUID(int=0)]
    found = _read(waiting.filter(id__gt=after[0]), SHOWN + 1)
    following = found[SHOWN - 1].id if len(found) > SHOWN else None
    cards = _look_at(visit, found[:SHOWN])
    return visit.render("review", status, cards=cards, total=waiting.count(), following=following, **context)


def _read(candidates: QuerySet[Candidate], most: int) -> list[Candidate]:
    return list(candidates.select_related("account").order_by("id")[:most])


def _look_at(visit: StaffVisit, candidates: list[Candidate]) -> list[Card]:
    visit.audit("view_candidates", *(candidate.account_id for candidate in candidates))
    return cards_of(candidates)


@page(post=May.CORRECT)
def decide(visit: StaffVisit) -> HttpResponse:
    form, ids = Decision(visit.posted), _ids(visit.request.POST.getlist("candidate"))
    if not form.is_valid() or len(ids) > (1 if form.edit else SHOWN):
        return _back(visit, problem=NOT_WHOLE)
    if not ids:
        return _back(visit, problem="Nothing changed: select at least one candidate first.")
    action, waiting = form.cleaned_data["action"], waiting_candidates(visit.namespace).filter(id__in=ids)
    if action == "ask_to_reject":
        if cards := _look_at(visit, _read(waiting, SHOWN)):
            return visit.render("reject", cards=cards, gone=len(ids) - len(cards))
        return _back(visit, problem="Nothing changed: what you selected is no longer waiting.")
    problems = _decide_each(visit, form, ids)
    if is_scripted(visit.request):
        return JsonResponse({"problem": " ".join(problems.values()), "is_waiting": waiting.exists()})
    if form.edit and problems:
        refused = {"id": ids[0], "cause": problems[ids[0]], "is_waiting": waiting.exists(), **form.edit}
        return _draw(visit, 422, refused=refused)
    verb, done = "approved" if action == "confirm" else "rejected", len(ids) - len(problems)
    return _back(
        visit,
        done=f"{_candidates(done)} {verb}." if done else "",
        problem=" ".join(f"Candidate {short(id)} was not {verb}. {cause}" for id, cause in problems.items()),
    )


def _decide_each(visit: StaffVisit, form: Decision, ids: list[UUID]) -> dict[UUID, str]:
    """Returns those that it could not decide, and why."""
    action, ours = form.cleaned_data["action"], Candidate.objects.filter(account__namespace=visit.namespace)
    owners = dict(ours.filter(id__in=ids).values_list("id", "account_id"))
    results = {
        id: attempt(visit, owners[id], f"{form.commit_key}:{action}:{id}", action=action, candidate=id, **form.edit)
        if id in owners
        else GONE
        for id in ids
    }
    return {id: problem for id, problem in results.items() if problem}


def _back(visit: StaffVisit, done: str = "", problem: str = "") -> HttpResponse:
    """To the page of the queue that the decision was made on."""
    return visit.go("review", done=done, problem=problem, query={"after": visit.request.GET.get("after")})


def _candidates(count: int) -> str:
    return "1 candidate was" if count == 1 else f"{count} candidates were"


def _ids(given: list[str]) -> list[UUID]:
    try:
        return list(dict.fromkeys(map(UUID, given)))
    except ValueError:
        raise Invalid("That is not the id of a candidate.") from None
