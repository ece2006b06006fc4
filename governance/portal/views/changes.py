"""Adding, changing, pinning and undoing. Each commit is under the key that its form was drawn with."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils.timezone import get_current_timezone
from django.utils.translation import gettext as _

from governance.pages.forms import day_of, end_of, last_day
from governance.portal.committing import commit_fields, commit_typed, notice_of, send_again, show_form
from governance.portal.forms import EARLIEST_DAY, Adding, Changing, OnRevision, Pinning, valid
from governance.portal.items import Item, items_named, successors
from governance.portal.kept import earlier_wordings
from governance.portal.notices import NOTICES
from governance.portal.recent_changes import undoing
from governance.portal.visits import Visit, for_the_person
from memory.base.errors import Refusal, UpgradeUnfinished
from memory.commits import receipts, transaction
from memory.commits.commands import Pin, parse_command
from memory.models import Memory, Revision, State
from memory.recall.eligibility import Status


@for_the_person("GET", "POST")
def add(visit: Visit) -> HttpResponse:
    form = Adding(visit.posted)
    if form.is_valid():
        typed = form.cleaned_data
        fields = {"text": typed["text"], "kind": typed["kind"], "valid_until": _end(typed)}
        if answer := commit_typed(visit, form, action="save", **fields):
            saved = {"id": answer.receipt.memory_id, "created_at": answer.receipt.committed_at}
            is_new = visit.account.rows(Memory).filter(**saved).exists()
            return visit.go_back(notice_of(answer, "added" if is_new else "known"), answer.receipt.memory_id)
    return show_form(visit, "add", form)


@for_the_person("GET", "POST")
def change(visit: Visit, id: UUID) -> HttpResponse:
    found = items_named(visit.account, [id])
    if not found or found[0].status == Status.MERGED:
        if typed := visit.request.POST.get("text"):
            return visit.show("unsaved", 409, typed=typed, notice=NOTICES["outdated" if found else "gone"])
        return visit.go_back("outdated" if found else "gone")
    item = found[0]
    initial = {"revision": item.revision.number, "text": item.text, "last_day": item.last_day}
    form = Changing(visit.posted, initial=initial)
    if form.is_valid() and (changes := _changes(form, item)) is not None:
        if not changes:
            return visit.go_back("same", id)
        seen = {"memory": id, "revision": form.cleaned_data["revision"]}
        if answer := commit_typed(visit, form, action="replace", **seen, **changes):
            if answer.receipt.outcome != "conflict":
                return visit.go_back(notice_of(answer, "changed"), id)
            if answer.revision != item.revision.number or answer.status == State.FORGOTTEN:
                return visit.go_back(notice_of(answer, "outdated"), id)
            told = _("This changed after you opened the page, so your change is not saved. Check it, and save again.")
            send_again(form, told, revision=item.revision.number)
    wordings = earlier_wordings(visit.account, id).page(visit.request.GET.get("page"))
    return show_form(visit, "change", form, item=item, page=wordings, successors=successors(visit.account, item))


def _changes(form: Changing, item: Item) -> dict[str, Any] | None:
    """Only what the person altered, so that an end date vouches for no text and an edit moves no end."""
    typed = form.cleaned_data
    seen = Revision.objects.filter(memory=item.memory, number=typed["revision"]).first() or item.revision
    changes: dict[str, Any] = {}
    if typed["text"].splitlines() != seen.content.text.strip().splitlines():
        changes["text"] = typed["text"]
    zone = get_current_timezone()
    if typed["last_day"] != last_day(seen.valid_until, zone):
        first_day = day_of(seen.valid_from, zone)
        if typed["last_day"] and typed["last_day"] < EARLIEST_DAY:
            form.add_error("last_day", _("Write the year with all four digits."))
            return None
        if typed["last_day"] and first_day and typed["last_day"] < first_day:
            form.add_error("last_day", _("Choose a day that is not before it starts."))
            return None
        changes["valid_until"] = _end(typed)
    if form.data.get("stands_alone"):
        # What it was worked out from has changed, and the person now says it themselves.
        changes |= {"text": typed["text"], "depends_on": None}
    return changes


@for_the_person("POST")
def confirm(visit: Visit, id: UUID) -> HttpResponse:
    return _one_click(visit, id, "confirm", "confirmed")


@for_the_person("POST")
def revive(visit: Visit, id: UUID) -> HttpResponse:
    return _one_click(visit, id, "revive", "revived")


def _one_click(visit: Visit, id: UUID, action: str, done: str) -> HttpResponse:
    form = valid(OnRevision(visit.posted))
    answer = commit_fields(visit, form.commit_key, action=action, memory=id, revision=form.cleaned_data["revision"])
    return visit.go_back(notice_of(answer, done), id)


@for_the_person("POST")
def pin(visit: Visit, id: UUID) -> HttpResponse:
    form = valid(Pinning(visit.posted))
    command = Pin(action="pin", memory=id, revision=form.cleaned_data["revision"], pinned=form.cleaned_data["pinned"])
    try:
        answer = transaction.commit(visit.actor, f"{form.commit_key}:pin", command)
    except UpgradeUnfinished:
        return visit.go_back("upgrading")
    return visit.go_back(notice_of(answer, "pinned" if command.pinned else "unpinned"), id)


@for_the_person("POST")
def undo(visit: Visit, id: UUID) -> HttpResponse:
    form = valid(OnRevision(visit.posted))
    steps = undoing(visit.account, id, form.cleaned_data["revision"])
    batch = [transaction.Item(f"{form.commit_key}:{step['memory']}", parse_command(step)) for step in steps]
    current = {
        item.id: item.revision.number for item in items_named(visit.account, [id, *(s["memory"] for s in steps)])
    }
    # Each commit checks this again under the lock. Asking first keeps half of a supersede from being undone.
    is_current = steps and all(current.get(step["memory"]) == step["revision"] for step in steps)
    if not is_current and not (batch and receipts.find(visit.account, [batch[0].key])):
        return visit.go_back("outdated" if id in current else "gone", id)
    # A pin is no part of the change, and stays as it is.
    for result in transaction.commit_batch(replace(visit.actor, may_pin=False), batch):
        if isinstance(result, Refusal) or result.receipt.outcome == "conflict":
            return visit.go_back("outdated", id)
    return visit.go_back("undone", steps[-1]["memory"])


def _end(typed: dict[str, Any]) -> str | None:
    return end_of(typed["last_day"], get_current_timezone()).isoformat() if typed["last_day"] else None
