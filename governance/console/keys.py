"""The namespace's keys. A new one is drawn into the answer once, and never stored or sent in a cookie."""

from datetime import date
from uuid import UUID

from django import forms
from django.db import IntegrityError
from django.http import HttpResponse
from django.utils import timezone
from pydantic import TypeAdapter

from governance.console.meanwhile import by_whom, latest_event
from governance.console.visits import May, StaffVisit, page
from governance.pages.forms import Day, KeyedForm
from memory.access import credentials
from memory.base.errors import NotFound
from memory.base.values import EndInstant
from memory.ledger.revocations import revoke_key

END_OF_DAY = TypeAdapter(EndInstant)


class NewKey(KeyedForm):
    name = forms.CharField(label="What it is for", max_length=100)
    scopes = forms.MultipleChoiceField(
        choices=[("read", "Read"), ("write", "Write"), ("govern", "Govern: erase, export and set policy")],
        initial=["read", "write"],
        widget=forms.CheckboxSelectMultiple,
    )
    account = forms.CharField(label="Only for this account (optional)", required=False, max_length=200, strip=False)
    expires = Day(label="Last day, in UTC (optional)", required=False)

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
        try:
            secret = credentials.create_key(
                visit.namespace.name,
                given["scopes"],
                actor=visit.name,
                account=given["account"] or None,
                name=given["name"],
                expires_at=given["expires"] and END_OF_DAY.validate_python(given["expires"].isoformat()),
                id=given["key"],
            )
        except IntegrityError:
            return visit.go("keys", problem="That key was made already. If you missed it, revoke it and make another.")
        form = NewKey()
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
    revoke_key(key, visit.name)
    return visit.go("keys", done=f"The key {key.prefix}… is revoked.")
