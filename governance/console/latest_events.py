"""Who got there first, as the audit log has it, for a notice that says why nothing changed."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from governance.console.visits import StaffVisit
from governance.templatetags.pages import moment, who
from memory.models import AuditEvent

# The log has no index by subject, and a page that is older than this is rare.
LOOKS_BACK = timedelta(days=7)


def latest_event(visit: StaffVisit, **where: Any) -> AuditEvent | None:
    recent = AuditEvent.objects.filter(namespace=visit.namespace, at__gte=timezone.now() - LOOKS_BACK)
    return recent.filter(**where).order_by("-at", "-id").first()


def by_whom(visit: StaffVisit, event: AuditEvent | None) -> str:
    """The end of a sentence, with its leading space."""
    if event is None:
        return ""
    return f" by {'you' if event.actor == visit.name else who(event.actor)} on {moment(event.at)}"
