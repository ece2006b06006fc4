"""The namespace's staff: their roles, and the links that let them in."""

from contextlib import suppress

from django import forms
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpResponse

from governance.access import origins
from governance.access.staff import change_role, resettable_by, subject_of
from governance.administration.keys import ONE_LINE
from governance.administration.staff import NewInvitation, invite_once, members
from governance.console.invitations import open_links, reset_once
from governance.console.latest_events import by_whom, latest_event
from governance.console.visits import May, StaffVisit, page
from governance.models import Role
from governance.pages.forms import KeyedForm
from memory.base.errors import KeyReused

ROLES = [
    (Role.VIEWER, "Viewer: figures, jobs, reports and the audit log, and no content"),
    (Role.REVIEWER, "Reviewer: reads memories, decides candidates, corrects and forgets"),
    (Role.PRIVACY, "Privacy officer: reads memories, forgets, and erases accounts"),
    (Role.ADMIN, "Admin: all of that, and keys, staff, policy and dead jobs"),
]


class NewMember(KeyedForm):
    label = forms.RegexField(
        rf"\A{ONE_LINE}\Z",
        label="Who it is for (optional)",
        required=False,
        strip=True,
        max_length=100,
        help_text="To tell the open links apart.",
    )
    role = forms.ChoiceField(choices=ROLES, initial=Role.REVIEWER, widget=forms.RadioSelect)


@page(get=May.MANAGE, post=May.MANAGE)
def staff(visit: StaffVisit) -> HttpResponse:
    form = NewMember(visit.posted)
    if not form.is_valid():
        return _draw(visit, form)
    given = form.cleaned_data
    asked, path = NewInvitation(role=given["role"], label=given["label"]), None
    with suppress(KeyReused):
        path = invite_once(visit.namespace, asked, visit.name, given["key"])
    return _show_link(visit, path, asked.label)


@page(post=May.MANAGE)
def reset_password(visit: StaffVisit, id: int) -> HttpResponse:
    form, user = KeyedForm(visit.posted), _resettable(visit).filter(id=id).first()
    if user is None or not form.is_valid():
        return visit.go(
            "staff", problem="Nothing changed. Only an owner can reset that password, if it is still in use."
        )
    return _show_link(visit, reset_once(visit, user, form.cleaned_data["key"]), user.username)


def _resettable(visit: StaffVisit) -> QuerySet[User]:
    return resettable_by(visit.user).filter(Q(is_superuser=True) | Q(memberships__namespace=visit.namespace))


def _show_link(visit: StaffVisit, path: str | None, meant_for: str) -> HttpResponse:
    if path is None:
        return visit.go("staff", problem="That link was made already. If you missed it, cancel it and make another.")
    return _draw(visit, NewMember(), link=origins.of_request(visit.request) + path, meant_for=meant_for)


def _draw(visit: StaffVisit, form: NewMember, **made: str) -> HttpResponse:
    return visit.render(
        "staff",
        422 if form.errors else 200,
        form=form,
        roles=Role.choices,
        owners=User.objects.filter(is_superuser=True, is_active=True).order_by("username"),
        members=members(visit.namespace),
        resettable=set(_resettable(visit).values_list("id", flat=True)),
        invitations=open_links(visit),
        **made,
    )


@page(post=May.MANAGE)
@transaction.atomic
def member(visit: StaffVisit, id: int) -> HttpResponse:
    membership = visit.namespace.memberships.select_for_update().filter(id=id).first()
    role = "" if "remove" in visit.request.POST else visit.request.POST.get("role")
    if membership is None:
        return visit.go("staff", problem="Nothing changed: that person is no longer a member.")
    if membership.user == visit.user:
        return visit.go("staff", problem="Ask another admin to change your own role.")
    if role not in ("", *Role.values):
        return visit.go("staff", problem="Choose one of the roles.")
    name = membership.user.username
    if role == membership.role:
        return visit.go("staff", done=f"There was nothing to change: {name} has that role.")
    if role and visit.request.POST.get("was") != membership.role:
        by = by_whom(visit, latest_event(visit, action="change_role", subject=subject_of(membership.user_id)))
        return visit.go("staff", problem=f"Nothing changed: the role of {name} was changed in the meantime{by}.")
    change_role(membership.user, visit.namespace, role or "", visit.name)
    done = f"The role of {name} was changed to {Role(role).label.lower()}." if role else f"{name} was removed."
    return visit.go("staff", done=done)
