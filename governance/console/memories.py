"""The memories of one account, filtered, searched and paged."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse

from governance.console import kept_searches, word_search
from governance.console.accounts import TimeZone, heading
from governance.console.visits import May, StaffVisit, page
from governance.pages.forms import Form
from memory.models import Account, Kind
from memory.recall.eligibility import Held, Selection, Status

SHOWN = 25
STATUSES = [(each.value, "Expired or superseded" if each == Status.EXPIRED else each.title()) for each in Status]
# What is typed is content, and what is chosen from a list is not.
TYPED, CHOSEN = ("query", "label"), ("kind", "status")


class Filters(Form):
    query = forms.CharField(label="Search", required=False, max_length=2000)
    query.widget.attrs.update(dir="auto")
    kind = forms.ChoiceField(required=False, choices=[("", "Any kind"), *Kind.choices])
    status = forms.ChoiceField(required=False, choices=[("", "Any status"), *STATUSES])
    label = forms.CharField(required=False, max_length=500, strip=False)

    def selection(self, account: Account) -> Selection:
        given = self.cleaned_data
        return Selection(
            account,
            statuses=[Status(given["status"])] if given["status"] else (),
            kinds=[given["kind"]] if given["kind"] else (),
            labels=[given["label"]] if given["label"] else (),
            newest_first=True,
        )


@dataclass(frozen=True)
class Listing:
    """A selection as a paginator reads it."""

    selection: Selection

    def __len__(self) -> int:
        return self.selection.count()

    def __getitem__(self, rows: slice) -> list[Held]:
        after = sorted(self.selection.tokens())[-rows.start :][:1] if rows.start else []
        return replace(self.selection, after=next(iter(after), None)).read(rows.stop - rows.start) if rows.stop else []


@page(get=May.READ, post=May.READ)
def memories(visit: StaffVisit, ref: UUID) -> HttpResponse:
    account = visit.account(ref)
    typed = kept_searches.kept(visit, account)
    form = Filters(visit.posted or {name: visit.request.GET.get(name) for name in CHOSEN} | (typed or {}))
    found = {}
    if account.has_key and form.is_valid():
        if visit.posted:
            return _to_results(visit, account, form.cleaned_data)
        visit.audit("view_memories", ref)
        found = _find(form.selection(account), form.cleaned_data["query"], visit.request.GET.get("page"))
    return visit.render(
        "account",
        account=heading(visit, account),
        form=form,
        time_zone=TimeZone(initial={"time_zone": account.time_zone}),
        search_is_gone=typed is None,
        **found,
    )


def _to_results(visit: StaffVisit, account: Account, given: dict[str, Any]) -> HttpResponse:
    typed = {name: given[name] for name in TYPED if given[name]}
    query = {"search": typed and kept_searches.keep(visit, account, typed)} | {name: given[name] for name in CHOSEN}
    return visit.go("account", account.id, query=query)


def _find(selection: Selection, query: str, number: str | None) -> dict[str, Any]:
    if not query:
        listed = Paginator(Listing(selection), SHOWN).get_page(number)  # type: ignore[arg-type, var-annotated]
        return {"page": listed, "memories": list(listed)}
    ids = word_search.with_words(selection, query)
    matches = Paginator(ids, SHOWN).get_page(number)
    read = {held.memory.id: held for held in replace(selection, ids=list(matches)).read()} if ids else {}
    related = [] if matches.has_other_pages() else word_search.related(selection, query, ids)
    return {
        "page": matches,
        "memories": [read[id] for id in matches if id in read],
        "related": related,
        "searched": True,
    }
