"""Forgetting everything about a subject, and the subjects that the person has muted."""

from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from governance.pages import checklists
from governance.pages.checklists import Checklist, Ticking
from governance.pages.forms import KeyedForm
from governance.portal.forms import AfterForgetting, Describing, valid
from governance.portal.notices import NOTICES
from governance.portal.visits import Visit, for_the_person, go
from memory.base.errors import NotFound, UpgradeUnfinished
from memory.commits.commands import parse_command
from memory.commits.takings import ItemType
from memory.commits.transaction import commit
from memory.language.subjects import Why

REASONS = {
    Why.WORDS: _("It has the words that you gave."),
    Why.LABEL: _("The details stored with it have the words that you gave."),
    Why.MEANING: _("It says much the same."),
    Why.RELATED: _("It may be about this."),
    Why.ALIKE: _("It is much like others on this list."),
    Why.GOES_ON: _("It goes on from a sentence on this list."),
    Why.TOPIC: _("It is about that topic."),
    Why.NAME: _("It has a name that others on this list have too."),
    Why.EARLIER: _("It is about this, and is no longer true."),
    Why.CURRENT: _("It is what is true now."),
    Why.LEARNED: _("It was learned from something that you said about this."),
    Why.FOLLOWS: _("It comes from something else on this list, and goes if that does."),
}
TYPES = {
    ItemType.MEMORY: _("Remembered"),
    ItemType.REVISION: _("Earlier wording"),
    ItemType.CANDIDATE: _("Suggestion"),
    ItemType.MESSAGE: _("From a conversation"),
}


@for_the_person("GET", "POST")
def describe(visit: Visit) -> HttpResponse:
    """By POST, so that the subject reaches no history and no proxy's log unsealed."""
    subject = Describing(visit.posted)
    if not subject.is_valid():
        return visit.show("subject")
    return go("plan", "", visit.seal(subject.cleaned_data["about"]))


@for_the_person("GET", "POST")
def plan(visit: Visit, sealed: str) -> HttpResponse:
    about = visit.request.POST.get("about") or visit.unseal(sealed)
    if about is None:
        return go("forget-about", "words-gone")
    try:
        if visit.posted is None:
            return _show(visit, checklists.start(visit.actor, about))
        form = valid(Ticking(visit.posted))
        result = checklists.carry_out(visit.actor, form)
    except UpgradeUnfinished:
        return visit.show("subject", 409, about=about, notice=NOTICES["upgrading"])
    if isinstance(result, Checklist):
        return _show(visit, result)
    return go("forgotten-about", "", **result.counts, left=result.left, muted=form.cleaned_data["mute"])


def _show(visit: Visit, checklist: Checklist) -> HttpResponse:
    rows = [
        (row, TYPES[row.shown.item.type], REASONS.get(Why(row.shown.item.why), REASONS[Why.RELATED]))
        for row in checklist.rows
    ]
    return visit.show("plan", checklist=checklist, rows=rows, notice=NOTICES.get(checklist.problem))


@for_the_person("GET")
def forgotten_about(visit: Visit) -> HttpResponse:
    told = valid(AfterForgetting(visit.request.GET)).cleaned_data
    gone = [(name, told[kind]) for kind, name in TYPES.items() if told[kind]]
    return visit.show("forgotten_about", gone=gone, left=told["left"], muted=told["muted"])


@for_the_person("POST")
def unmute(visit: Visit, id: UUID) -> HttpResponse:
    try:
        commit(visit.actor, valid(KeyedForm(visit.posted)).commit_key, parse_command({"action": "unmute", "mute": id}))
    except NotFound:
        return go("controls", "not-muted")
    return go("controls", "unmuted")
