"""Searching every account for a name or an identifier. The words are sent by POST, and are never in an address."""

from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse

from governance.console.changes import UPGRADING
from governance.console.visits import May, StaffVisit, page
from governance.pages.forms import KeyedForm
from governance.searches import lifecycle
from governance.searches.lifecycle import NewSearch, SearchStatus, find_search
from governance.searches.results import Found, Results
from memory.base.errors import Invalid, KeyReused, RateLimited, UpgradeUnfinished
from memory.base.values import validated
from memory.language.sentences import split
from memory.language.spotting import Sought

SHOWN = 25
SHOWN_OF_AN_ACCOUNT = 5
AT_ONCE = 200
PLACES = {
    "revision": "Memory",
    "evidence": "Quote",
    "source_message": "Message",
    "source_reply": "Reply",
    "run_message": "Message of a run",
    "run_commit": "Commit of a run",
    "cached_chunk": "Proposal",
}
# What a plan for forgetting does not take.
WAYS_OUT = {
    "account": "Goes only with an erasure",
    "mute": "Goes when the mute is lifted",
    "foreign_id": "Goes when its memory is forgotten",
    "run_commit": "Goes when its run is cleared",
    **dict.fromkeys(["audit_event", "erasure"], "Is kept, also after an erasure"),
}


class Words(KeyedForm):
    text = forms.CharField(label="Name or identifier", max_length=200)
    text.widget.attrs.update(autocomplete="off", dir="auto", placeholder="A name, an email address, a phone number…")


@page(get=May.ERASE, post=May.ERASE)
def searches(visit: StaffVisit) -> HttpResponse:
    form = Words(visit.posted)
    if form.is_valid():
        try:
            asked = validated(NewSearch.model_validate, {"text": form.cleaned_data["text"]})
            return visit.go(
                "search", lifecycle.start_search(visit.namespace, asked, form.commit_key, visit.name).row.id
            )
        except Invalid:
            form.add_error("text", "Type something to search for.")
        except KeyReused:
            return visit.go("searches", problem="This form was sent before, with other words. Type them again.")
        except RateLimited as refusal:
            form.add_error("text", refusal.detail)
        except UpgradeUnfinished:
            form.add_error("text", UPGRADING)
    rows = lifecycle.live().filter(namespace=visit.namespace).order_by("-created_at")
    listed = Paginator(rows, SHOWN).get_page(visit.request.GET.get("page"))
    if shown := list(filter(None, map(lifecycle.opened, listed))):
        visit.audit("view_searches", None)
    return visit.render("searches", 422 if form.errors else 200, form=form, page=listed, searches=shown)


@page(get=May.ERASE)
def search(visit: StaffVisit, id: UUID) -> HttpResponse:
    found = find_search(visit.namespace, id)
    shown = found.rendered()
    if shown["status"] == SearchStatus.RUNNING:
        # It is asked for every second, so it shows nothing that would have to be audited.
        return visit.render("search", search=shown)
    results = Results(found.row, Sought(found.words))
    holders = found.row.results.values_list("account", flat=True).distinct().order_by("account")
    listed = Paginator(holders, SHOWN).get_page(visit.request.GET.get("page"))
    accounts = [each for ref in listed if (each := _in_account(results, ref))]
    visit.audit("view_search", None, *(each["ref"] for each in accounts), subject=id)
    return visit.render(
        "search",
        search=shown | results.not_searched(),
        words=found.words,
        page=listed,
        accounts=accounts,
        holders=holders.exclude(account__in=results.withheld).count(),
    )


def _in_account(results: Results, ref: UUID) -> dict[str, Any] | None:
    stored = results.search.results.filter(account=ref).order_by("id")
    # Confirming deletes what has gone, so each round gets further.
    while len(found := results.confirm(first := list(stored[:SHOWN_OF_AN_ACCOUNT]))) < len(first):
        if ref in results.withheld:
            return None
        results.confirm(list(stored[:AT_ONCE]))
    if not found:
        return None
    rows = [_row(each, results.sought) for each in found]
    return {"ref": ref, "name": found[0].account, "rows": rows, "more": stored.count() - len(rows)}


def _row(found: Found, sought: Sought) -> dict[str, Any]:
    record, texts = found.result.record, next(iter(found.fields.values()))
    sentences = (sentence for text in texts for sentence in split(text) if sought.is_in([sentence]))
    excerpt = next(sentences, None) or " ".join(texts)
    shown = {"place": PLACES.get(record, record), "way_out": WAYS_OUT.get(record), "excerpt": excerpt.strip()}
    return found.rendered() | shown


@page(post=May.ERASE)
def delete(visit: StaffVisit, id: UUID) -> HttpResponse:
    row = lifecycle.live().filter(namespace=visit.namespace, id=id).first()
    if row is None:
        return visit.go("searches", problem="Nothing changed: that search was deleted already, or has expired.")
    lifecycle.delete_search(row, visit.name)
    return visit.go("searches", done="The search and its words were deleted. What it found stays in the accounts.")
