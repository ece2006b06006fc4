"""The namespace's staff and their invitations. A new link is drawn into the answer once, and never stored."""

from datetime import timedelta
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone

from governance import origins
from governance.console.desk import Desk, May, page
from governance.console.staff import change_role, invite
from governance.models import Role
from governance.pages.forms import KeyedForm
from memory.models import AuditEvent

ROLES = [
    (Role.VIEWER, "Viewer: figures, jobs, reports and the audit log, and no content"),
    (Role.REVIEWER, "Reviewer: reads memories, decides candidates, corrects and forgets"),
    (Role.PRIVACY, "Privacy officer: reads memories, forgets, and erases accounts"),
    (Role.ADMIN, "Admin: all of that, and keys, staff, policy and dead jobs"),
]


class NewMember(KeyedForm):
    role = forms.ChoiceField(choices=ROLES, initial=Role.REVIEWER, widget=forms.RadioSelect)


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
