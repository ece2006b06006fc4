"""The audit log. It holds no content, so every role may read it."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Q, QuerySet
from django.http import HttpResponse, StreamingHttpResponse

from governance.access.staff import subject_of
from governance.administration.audit import in_batches, older
from governance.console.audit_filters import Filters, key_name
from governance.console.policy_words import WORDS
from governance.console.visits import May, StaffVisit, page
from governance.pages.downloads import attachment
from governance.templatetags.pages import who
from memory.base.errors import Invalid
from memory.models import AuditEvent, Namespace

SHOWN = 50
# A busy namespace has millions of events.
MOST_COUNTED = 10_000
EXPORTED_AT_ONCE = 5000
COLUMNS = ("at", "actor", "action", "outcome", "account_ref", "subject", "subject_name")
ABOUT_STAFF = ("join_staff", "change_role", "reset_password")
ABOUT_KEYS = ("create_key", "revoke_key")


class Line(NamedTuple):
    event: AuditEvent
    # The member, the key or the policy's field that it is about.
    name: str
    actor: str

    def cells(self) -> list[object]:
        event = self.event
        subject = self.name if event.action in ABOUT_STAFF else event.subject
        return [event.at, event.actor, event.action, event.outcome, event.account_ref, subject, self.name]


def _lines(namespace: Namespace, events: list[AuditEvent]) -> list[Line]:
    staff = User.objects.filter(
        id__in={each.subject.int for each in events if each.subject and each.action in ABOUT_STAFF}
    )
    prefixes = {each.actor.removeprefix("key:") for each in events}
    about = {each.subject for each in events if each.action in ABOUT_KEYS}
    keys = list(namespace.keys.filter(Q(id__in=about) | Q(prefix__in=prefixes)))
    actors = {f"key:{key.prefix}": key_name(key.name, key.prefix) for key in keys}
    names = {subject_of(user.pk): user.username for user in staff} | {k.id: key_name(k.name, k.prefix) for k in keys}

    def name_of(event: AuditEvent) -> str:
        if event.action == "change_policy":
            return WORDS.get(event.outcome, [event.outcome])[0]
        return names.get(event.subject, "") if event.subject else ""

    return [Line(event, name_of(event), actors.get(event.actor) or who(event.actor)) for event in events]


@page(get=May.LOOK)
def log(visit: StaffVisit) -> HttpResponse:
    form, found, total = Filters(visit.request.GET), [], 0
    if form.is_valid():
        events, after = form.events(visit.namespace), form.cleaned_data["after"]
        found = list(older(events, events.filter(id=after).first() if after else None)[: SHOWN + 1])
        total = events.order_by()[: MOST_COUNTED + 1].count() if after or found[SHOWN:] else len(found)
    form.offer(visit.namespace, found)
    return visit.render(
        "audit",
        form=form,
        lines=_lines(visit.namespace, found[:SHOWN]),
        total=min(total, MOST_COUNTED),
        has_more=total > MOST_COUNTED,
        following=found[SHOWN - 1].id if found[SHOWN:] else None,
    )


@page(get=May.LOOK)
def download(visit: StaffVisit) -> StreamingHttpResponse:
    form = Filters(visit.request.GET)
    if not form.is_valid():
        raise Invalid("A filter could not be read. Go back to the audit log, which says which.")
    visit.audit("export_audit_log", None)
    lines = _csv(visit.namespace, form.events(visit.namespace))
    headers = attachment(f"audit-{visit.namespace.name}.csv")
    return StreamingHttpResponse(lines, "text/csv; charset=utf-8", headers=headers)


def _csv(namespace: Namespace, events: QuerySet[AuditEvent]) -> Iterator[str]:
    # The byte order mark tells a spreadsheet that this is UTF-8.
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"
    for batch in in_batches(events, EXPORTED_AT_ONCE):
        some = _lines(namespace, batch)
        # The server may ask for the next piece much later, and on another thread.
        connection.close()
        lines = io.StringIO()
        csv.writer(lines).writerows(map(cell, line.cells()) for line in some)
        yield lines.getvalue()
    connection.close()


def cell(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    text = value.isoformat() if isinstance(value, datetime) else "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
