"""Trying a query. It opens no run and dispatches nothing, so it counts no use."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse

from governance.console import kept_searches
from governance.console.accounts import AccountName
from governance.console.visits import May, StaffVisit, page
from memory.access import accounts
from memory.access.accounts import Address
from memory.access.policy import memory_is_on, policy_of
from memory.models import Account, Revision
from memory.recall.eligibility import Selection
from memory.recall.search import Hit, recall
from memory.runs.context import build_context


class Trial(AccountName):
    query = forms.CharField(max_length=2000)
    query.widget.attrs.update(autocomplete="off", dir="auto")
    mode = forms.ChoiceField(
        label="Search by", choices=[("hybrid", "Both"), ("keyword", "Words"), ("vector", "Meaning")]
    )
    run = forms.ChoiceField(label="Context for", choices=[("research", "A research run"), ("direct", "A direct run")])
    field_order = ["query", "account"]


@page(get=May.READ, post=May.READ)
def playground(visit: StaffVisit, ref: UUID | None = None) -> HttpResponse:
    named = visit.account(ref) if ref else None
    if visit.posted is not None:
        return _ask(visit, Trial(visit.posted))
    if named is None:
        return visit.render("playground", form=Trial())
    given = kept_searches.kept(visit, named)
    if given:
        return _try(visit, named, given)
    visit.audit("view_account_names", named.id)
    form = Trial(initial={"account": named.content.get("name")})
    return visit.render("playground", form=form, search_is_gone=given is None)


def _ask(visit: StaffVisit, form: Trial) -> HttpResponse:
    if form.is_valid():
        account = accounts.find(Address.of(visit.namespace, form.cleaned_data["account"]).ref)
        if account and account.has_key:
            accounts.check_caught_up(account)
            token = kept_searches.keep(visit, account, form.cleaned_data)
            return visit.go("account-playground", account.id, query={"search": token})
        form.add_error("account", "No account of exactly this name holds anything.")
    return visit.render("playground", form=form)


def _try(visit: StaffVisit, account: Account, given: dict[str, Any]) -> HttpResponse:
    visit.audit("view_playground", account.id)
    policy = policy_of(visit.namespace)
    kinds = policy.research_kinds if given["run"] == "research" else policy.direct_kinds
    is_on = memory_is_on(account, policy)
    visible = Selection(account, kinds=kinds) if is_on and kinds else None
    recalled = recall(Selection(account), given["query"], mode=given["mode"])
    passed = Selection(account, ids=[step.memory for hit in recalled.hits for step in hit.path]).read()
    revisions = {held.memory.id: held.revision for held in passed}
    return visit.render(
        "playground",
        form=Trial(initial=given),
        ref=account.id,
        recalled=recalled,
        results=[_explained(hit, revisions) for hit in recalled.hits],
        context=build_context(visible, policy, given["query"], explain=True),
        is_on=is_on,
        min_score=policy.min_score,
    )


def _explained(hit: Hit, revisions: Mapping[UUID, Revision]) -> dict[str, Any]:
    signals, path = hit.signals, hit.path
    direct = sum(signals.get(name, 0) for name in ("keyword", "vector", "topic"))
    return {
        "hit": hit,
        "signals": {name: value for name, value in signals.items() if round(value, 2)},
        "path": [(step, revisions.get(step.memory)) for step in path],
        # A match also gets a little back from the memories that it led to, and was not found through them.
        "was_led_to": bool(path) and signals.get(path[-1].via, 0) > direct,
    }
