"""The namespace's keys. A new one is drawn into the answer once, and never stored or sent in a cookie."""

from datetime import date
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.utils import timezone

from governance.administration import keys as managing
from governance.console.latest_events import by_whom, latest_event
from governance.console.visits import May, StaffVisit, page
from governance.pages.forms import Day, KeyedForm, Prose
from memory.base.errors import Invalid, KeyReused, NotFound
from memory.base.values import validated

MADE_ALREADY = "That key was made already. If you missed it, revoke it and make another."


class NewKey(KeyedForm):
    name = forms.CharField(label="What it is for", max_length=100)
    scopes = forms.MultipleChoiceField(
        choices=[("read", "Read"), ("write", "Write"), ("govern", "Govern: erase, export, and manage the namespace")],
        initial=["read", "write"],
        widget=forms.CheckboxSelectMultiple,
    )
    account = forms.CharField(label="Only for this account (optional)", required=False, max_length=200, strip=False)
    shared = Prose(
        label="Shared accounts that it may read too (optional)",
        required=False,
        strip=False,
        help_text="One name on each line, for a key of one account. Any other key reads all of them.",
    )
    expires = Day(label="Last day, in UTC (optional)", required=False)

    def clean_shared(self) -> list[str]:
        names = [line for line in self.cleaned_data["shared"].split("\n") if line.strip()]
        if names and not self.cleaned_data.get("account"):
            raise forms.ValidationError("Name the key's own account too, or leave this empty.")
        return names

    def clean_expires(self) -> date | None:
        day: date | None = self.cleaned_data["expires"]
        if day and day < timezone.now().date():
            raise forms.ValidationError("That day has passed.")
        return day


@page(get=May.MANAGE, post=May.MANAGE)
def keys(visit: StaffVisit) -> HttpResponse:
    form, secret = NewKey(visit.posted), None
    if form.is_valid():
        given = form.cleaned_data
        asked = {name: given[name] for name in ("name", "scopes", "shared")} | {
            "account": given["account"] or None,
            "expires_at": given["expires"] and given["expires"].isoformat(),
        }
        try:
            new = validated(managing.NewKey.model_validate, asked)
            _, secret, is_new = managing.create(visit.namespace.name, new, visit.name, form.commit_key)
            if not is_new:
                return visit.go("keys", problem=MADE_ALREADY)
            form = NewKey()
        except KeyReused:
            return visit.go("keys", problem=MADE_ALREADY)
        except Invalid as refusal:
            form.add_error(None, refusal.detail)
    listed = visit.namespace.keys.order_by("-revoked_at", "-created_at")
    return visit.render("keys", 422 if form.errors else 200, form=form, secret=secret, keys=listed)


@page(post=May.MANAGE)
def revoke(visit: StaffVisit, id: UUID) -> HttpResponse:
    key = visit.namespace.keys.filter(id=id).first()
    if key is None:
        raise NotFound("There is no such key.")
    if key.revoked_at:
        by = by_whom(visit, latest_event(visit, action="revoke_key", subject=id))
        return visit.go("keys", problem=f"Nothing changed: the key {key.prefix}… was revoked already{by}.")
    managing.revoke(key, visit.name)
    return visit.go("keys", done=f"The key {key.prefix}… is revoked.")
