"""One-use links that an admin makes: to join, or to set a new password. Each is shown once, and never stored."""

from uuid import UUID

from axes.utils import reset
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse

from governance.access.staff import invite, subject_of
from governance.access.throttle import throttled_as
from governance.administration import staff
from governance.console.latest_events import by_whom, latest_event
from governance.console.visits import May, StaffVisit, page
from governance.models import Invitation
from governance.templatetags.pages import moment, who


def open_links(visit: StaffVisit) -> QuerySet[Invitation]:
    return staff.open_links(visit.namespace, with_owners=visit.user.is_superuser)


@transaction.atomic
def reset_once(visit: StaffVisit, user: User, key: UUID) -> str | None:
    """A second link would end the first, which may have been sent on."""
    User.objects.select_for_update(no_key=True).get(id=user.pk)
    if Invitation.objects.filter(reference=key).exists():
        return None
    visit.audit("reset_password", None, subject=subject_of(user.pk))
    reset(username=throttled_as(user.username))
    return invite(None, "", visit.name, user, id=key)


@page(post=May.MANAGE)
def cancel(visit: StaffVisit, id: int) -> HttpResponse:
    if staff.cancel(open_links(visit).filter(id=id), visit.namespace, visit.name):
        return visit.go("staff", done="The link was cancelled, and no longer works.")
    return visit.go("staff", problem=f"Nothing was cancelled. {_fate(visit)}")


def _fate(visit: StaffVisit) -> str:
    try:
        reference = UUID(visit.request.POST.get("reference", ""))
    except ValueError:
        reference = None
    event = reference and latest_event(visit, subject=reference, action__in=("use_invitation", "cancel_invitation"))
    if not event:
        return "The link has been used or replaced, or has expired."
    if event.action == "cancel_invitation":
        return f"The link was cancelled already{by_whom(visit, event)}."
    return f"{who(event.actor)} joined with the link on {moment(event.at)}. Remove their access if it was not for them."
