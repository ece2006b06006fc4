"""The namespace's keys and staff. A new secret is drawn into the answer once, and never stored or sent in a cookie."""

from datetime import date, timedelta
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.http import HttpResponse
from django.utils import timezone
from pydantic import TypeAdapter

from governance import origins
from governance.console.desk import Desk, May, page
from governance.console.staff import change_role, invite
from governance.models import Role
from governance.pages.forms import Day, KeyedForm
from memory import credentials
from memory.errors import NotFound
from memory.models import AuditEvent
from memory.values import EndInstant

END_OF_DAY = TypeAdapter(EndInstant)
ROLES = [
    (Role.VIEWER, "Viewer: figures, jobs, reports and the audit log, and no content"),
    (Role.REVIEWER, "Reviewer: reads memories, decides candidates, corrects and forgets"),
    (Role.PRIVACY, "Privacy officer: reads memories, forgets, and erases accounts"),
    (Role.ADMIN, "Admin: all of that, and keys, staff, policy and dead jobs"),
]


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


class NewMember(KeyedForm):
    role = forms.ChoiceField(choices=ROLES, initial=Role.REVIEWER, widget=forms.RadioSelect)


@page(get=May.MANAGE, post=May.MANAGE)
def keys(desk: Desk) -> HttpResponse:
    form, secret = NewKey(desk.posted), None
    if form.is_valid():
        given = form.cleaned_data
        try:
            secret = credentials.create_key(
                desk.namespace.name,
                given["scopes"],
                actor=desk.name,
                account=given["account"] or None,
                name=given["name"],
                expires_at=given["expires"] and END_OF_DAY.validate_python(given["expires"].isoformat()),
                id=given["key"],
            )
        except IntegrityError:
            return desk.go("keys", problem="That key was made already. If you missed it, revoke it and make another.")
        form = NewKey()
    listed = desk.namespace.keys.order_by("-revoked_at", "-created_at")
    return desk.render("keys", 422 if form.errors else 200, form=form, secret=secret, keys=listed)


@page(post=May.MANAGE)
def revoke(desk: Desk, id: UUID) -> HttpResponse:
    key = desk.namespace.keys.filter(id=id).first()
    if key is None:
        raise NotFound("There is no such key.")
    if key.revoked_at is None:
        credentials.revoke_key(key, desk.name)
    return desk.go("keys", done=f"The key {key.prefix}… is revoked.")


@page(get=May.MANAGE, post=May.MANAGE)
def staff(desk: Desk) -> HttpResponse:
    form, link = NewMember(desk.posted), None
    if form.is_valid():
        path = _invite_once(desk, form.cleaned_data["role"], form.cleaned_data["key"])
        if path is None:
            return desk.go("staff", problem="That link was made already. If you missed it, cancel it and make another.")
        form = NewMember()
        link = origins.of_request(desk.request) + path
    return desk.render(
        "staff",
        form=form,
        link=link,
        roles=Role.choices,
        owners=User.objects.filter(is_superuser=True, is_active=True).order_by("username"),
        members=desk.namespace.memberships.select_related("user").order_by("user__username"),
        invitations=desk.namespace.invitations.filter(expires_at__gt=timezone.now()).order_by("id"),
    )


@transaction.atomic
def _invite_once(desk: Desk, role: str, key: UUID) -> str | None:
    """The audit event remembers the form's key, which it still does once the link is spent or cancelled."""
    User.objects.select_for_update(no_key=True).get(id=desk.user.pk)
    # No form outlives the session that it was drawn in.
    since = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
    recent = AuditEvent.objects.filter(namespace=desk.namespace, at__gte=since)
    made = recent.filter(action="invite_staff", subject=key).exists()
    return None if made else invite(desk.namespace, role, desk.name, id=key)


@page(post=May.MANAGE)
@transaction.atomic
def member(desk: Desk, id: int) -> HttpResponse:
    membership = desk.namespace.memberships.select_for_update().filter(id=id).first()
    role = "" if "remove" in desk.request.POST else desk.request.POST.get("role")
    if membership is None:
        return desk.go("staff", problem="That person is no longer a member.")
    if membership.user == desk.user:
        return desk.go("staff", problem="Ask another admin to change your own role.")
    if role not in ("", *Role.values):
        return desk.go("staff", problem="Choose one of the roles.")
    if role == membership.role:
        return desk.go("staff", done="They have that role.")
    if role and desk.request.POST.get("was") != membership.role:
        return desk.go("staff", problem="Nothing changed: someone else changed that role in the meantime.")
    change_role(membership.user, desk.namespace, role or "", desk.name)
    return desk.go("staff", done="The role was changed." if role else "The member was removed.")


@page(post=May.MANAGE)
def cancel_invitation(desk: Desk, id: int) -> HttpResponse:
    if desk.namespace.invitations.filter(id=id).delete()[0]:
        desk.audit("cancel_invitation", None)
    return desk.go("staff", done="The link no longer works.")
