"""The accounts of a namespace. A name is content, so it is sent by POST and never in an address."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.forms.utils import flatatt
from django.http import HttpResponse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from governance.administration.accounts import fenced_among, listed, status_of
from governance.console.visits import May, StaffVisit, page
from governance.pages.forms import Form
from memory.access.accounts import Address
from memory.access.policy import policy_of, switches_of, time_zone_of
from memory.base.errors import PartitionErased
from memory.base.values import time_zone_names
from memory.models import Account
from memory.runs.switches import set_time_zone

SHOWN = 25


class AccountName(Form):
    account = forms.CharField(label="Exact account name", max_length=200, strip=False)
    account.widget.attrs.update(autocomplete="off", dir="auto")


class After(Form):
    after = forms.UUIDField(required=False)


class LongSelect(forms.Select):
    """Django draws each option with a template of its own, which for every time zone takes ten recalls' time."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        options = ((each, " selected" * (each == value), label) for each, label in self.choices)
        drawn = format_html_join("", '<option value="{}"{}>{}</option>', options)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), drawn)


class TimeZone(Form):
    time_zone = forms.ChoiceField(
        required=False,
        widget=LongSelect,
        choices=lambda: [("", "As the policy says"), *((name, name) for name in sorted(time_zone_names()))],
        help_text="It decides what “yesterday” means in a query, and the dates on the person's page.",
    )


@page(get=May.LOOK, post=May.READ)
def accounts(visit: StaffVisit) -> HttpResponse:
    form, unused = AccountName(visit.posted), None
    if form.is_valid():
        unused = Address.of(visit.namespace, form.cleaned_data["account"]).ref
        if visit.namespace.accounts.filter(id=unused).exists():
            return visit.go("account", unused)
    paging = After(visit.request.GET)
    found = list(listed(visit.namespace, paging.cleaned_data["after"] if paging.is_valid() else None)[: SHOWN + 1])
    if May.READ in visit.may and found:
        visit.audit("view_account_names", None)
    following = found[SHOWN - 1].id if len(found) > SHOWN else None
    fenced = fenced_among(found)
    return visit.render(
        "accounts",
        form=form,
        accounts=[heading(visit, account, account.id in fenced) for account in found[:SHOWN]],
        following=following,
        unused=unused,
        total=visit.namespace.accounts.count(),
    )


def heading(visit: StaffVisit, account: Account, is_fenced: bool = False) -> dict[str, Any]:
    """What a page says of an account. A viewer knows it by its reference alone."""
    policy = policy_of(visit.namespace)
    shown = {
        "row": account,
        "ref": account.id,
        "name": None,
        "status": status_of(account),
        "switches": switches_of(account, policy),
    }
    if May.READ in visit.may and not is_fenced:
        shown |= {"name": account.content.get("name"), "time_zone": time_zone_of(account, policy).key}
    return shown


@page(post=May.CORRECT)
def time_zone(visit: StaffVisit, ref: UUID) -> HttpResponse:
    account, form = visit.account(ref), TimeZone(visit.posted)
    if not form.is_valid():
        return visit.go("account", ref, problem="Nothing changed: that is not a time zone.")
    # Setting a zone would give an erased account a key again.
    if account.has_key:
        with suppress(PartitionErased):
            actor = replace(visit.actor(ref), generation=account.generation)
            set_time_zone(actor, form.cleaned_data["time_zone"] or None)
            return visit.go("account", ref, done="The time zone was saved.")
    return visit.go("account", ref, problem="Nothing changed: the account was erased in the meantime.")
