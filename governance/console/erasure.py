"""Erasing an account, and the reports."""

from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_variables

from governance import stores
from governance.console.accounts import AccountName, heading
from governance.console.confirmation import ConfirmedForm
from governance.console.visits import May, StaffVisit, page
from governance.erasure.reports import OUTSIDE, kept, report_of
from governance.erasure.requests import dry_run, request_erasure
from governance.models import ErasureStatus
from governance.pages.downloads import json_file
from governance.pages.forms import Form
from memory.access import accounts
from memory.access.accounts import Address
from memory.base.errors import KeyReused, NotFound

SHOWN = 25


class Erase(ConfirmedForm):
    sealed = forms.TypedChoiceField(
        label="Afterwards",
        coerce=lambda choice: choice == "sealed",
        choices=[
            ("unsealed", "Let the account start again, empty"),
            ("sealed", "Seal it: refuse every read and write under this name, for good"),
        ],
        widget=forms.RadioSelect,
    )
    reference = forms.RegexField(
        r"\A[^\x00-\x1f]*\Z",
        label="Reference (optional)",
        required=False,
        max_length=200,
        help_text="Such as a ticket number. It stays readable in the report, so keep personal data out of it.",
    )
    account = forms.CharField(label="Type the account's name", max_length=200, strip=False)
    account.widget.attrs.update(autocomplete="off", dir="auto")


@page(get=May.ERASE, post=May.ERASE)
@sensitive_variables()
def erase(visit: StaffVisit, ref: UUID) -> HttpResponse:
    """An account that was never used can be sealed too, so it need not exist."""
    account = visit.account(ref, even_if_stuck=True) if accounts.find(ref) else None
    form = Erase(visit)
    if form.is_valid():
        given = form.cleaned_data
        address = Address.of(visit.namespace, given["account"])
        if address.ref != ref:
            form.add_error("account", "This is not the account's name. It must match exactly.")
        elif form.is_confirmed():
            try:
                asked = {"sealed": given["sealed"], "reference": given["reference"], "actor": visit.name}
                return visit.go("report", request_erasure(address, form.commit_key, **asked).id)
            except KeyReused:
                return visit.go("reports", problem="This form was sent before, and that erasure stands.")
    visit.audit("view_erasure_form", ref)
    return visit.render(
        "erase",
        422 if form.is_bound else 200,
        form=form,
        account=heading(visit, account) if account else {"ref": ref},
        stores=[store for store in dry_run(Address(visit.namespace, ref), False)["stores"] if store["remaining"]],
        kept=kept(),
        outside=OUTSIDE,
    )


class OfAccount(Form):
    account = forms.UUIDField()


@page(get=May.LOOK, post=May.READ)
def reports(visit: StaffVisit) -> HttpResponse:
    form, erasures = AccountName(visit.posted), visit.namespace.erasures.defer("report").order_by("-requested_at")
    if form.is_valid():
        named = Address.of(visit.namespace, form.cleaned_data["account"])
        return redirect(f"{visit.url('reports')}?account={named.ref}")
    chosen = OfAccount(visit.request.GET)
    ref = chosen.cleaned_data["account"] if chosen.is_valid() else None
    listed = Paginator(erasures.filter(account_ref=ref) if ref else erasures, SHOWN)
    return visit.render("reports", form=form, ref=ref, page=listed.get_page(visit.request.GET.get("page")))


@page(get=May.LOOK)
def report(visit: StaffVisit, id: UUID, as_file: bool = False) -> HttpResponse:
    erasure = visit.namespace.erasures.filter(id=id).first()
    if erasure is None:
        raise NotFound("There is no such report.")
    shown = report_of(erasure)
    if as_file:
        return json_file(f"erasure-{id}.json", shown)
    if erasure.status == ErasureStatus.RUNNING:
        remaining = stores.count_all(erasure.account_ref, erasure.generation)
        shown["stores"] = [store | {"remaining": remaining[store["name"]]} for store in shown["stores"]]
    removed = sum(store["removed"] for store in shown["stores"])
    return visit.render(
        "report",
        report=shown,
        removed=removed,
        had_key=any(store["removed"] for store in shown["stores"] if store["name"] == stores.KEYS),
        total=removed + sum(store["remaining"] or 0 for store in shown["stores"]),
        **split_stores(shown["stores"]),
    )


def split_stores(held: list[dict[str, Any]]) -> dict[str, Any]:
    """A report's stores that held anything, and the names of the others."""
    touched = [store for store in held if store["removed"] or store["remaining"]]
    return {"touched": touched, "untouched": [store["name"] for store in held if store not in touched]}
