"""Answering the assistant's questions."""

from uuid import UUID

from django.http import HttpResponse

from governance.portal.committing import commit_fields, commit_typed, notice_of, show_form
from governance.portal.forms import Answering, Rewording, valid
from governance.portal.notices import NOTICES
from governance.portal.questions import question_named
from governance.portal.visits import Visit, for_the_person
from memory.commits import receipts


@for_the_person("POST")
def answer(visit: Visit, id: UUID) -> HttpResponse:
    form = valid(Answering(visit.posted))
    action = "confirm" if form.cleaned_data["answer"] == "yes" else "reject"
    # Both buttons share the form's key, and the second to be pressed is then told that it came too late.
    key = f"{form.commit_key}:{action}"
    # Rejecting what somebody else has rejected would succeed.
    if question_named(visit.account, id) is None and not receipts.find(visit.account, [key]):
        return visit.go_back("answered")
    made = commit_fields(visit, key, action=action, candidate=id)
    accepted = "combined" if "merged" in made.receipt.details else "confirmed"
    return visit.go_back(notice_of(made, accepted if action == "confirm" else "declined"), made.receipt.memory_id)


@for_the_person("GET", "POST")
def reword(visit: Visit, id: UUID) -> HttpResponse:
    question = question_named(visit.account, id)
    form = Rewording(visit.posted, initial={"text": question and question.text})
    if form.is_valid() and (
        made := commit_typed(visit, form, action="confirm", candidate=id, text=form.cleaned_data["text"])
    ):
        if made.receipt.outcome == "conflict":
            return visit.show("unsaved", 409, typed=form.cleaned_data["text"], notice=NOTICES[notice_of(made, "")])
        return visit.go_back(notice_of(made, "confirmed"), made.receipt.memory_id)
    if question is None or question.is_merge:
        return visit.go_back("answered")
    return show_form(visit, "reword", form, question=question)
