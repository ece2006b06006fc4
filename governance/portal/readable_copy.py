"""All that is kept of a person, as one page that they can read, print and keep. It is written a part at a time."""

import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from governance.export.records import AUDIT_ACTION
from governance.portal import kept, sessions
from governance.portal.groups import Groups
from governance.portal.listings import Listing
from governance.portal.questions import questions
from governance.portal.visits import Visit, token_of
from memory.api.problems import as_refusal
from memory.base.errors import PartitionErased
from memory.models import AuditEvent, Mute

logger = logging.getLogger(__name__)
ROWS_AT_ONCE = 200


class Section(NamedTuple):
    title: Promise
    # Names the way in which the template draws a row.
    shape: str
    listing: Listing[Any]


def readable_copy(visit: Visit) -> Iterator[str]:
    """What can be refused is refused by this call, before there is a first byte."""
    account, groups = visit.account, Groups(visit.account)
    mutes = [row.content["about"] for row in account.rows(Mute).order_by("-created_at")]
    sections = [
        *(Section(topic.name, "item", groups.facts(topic.slug)) for topic in groups.topics()),
        Section(_("Remembered from conversations"), "item", groups.conversations()),
        Section(_("No longer used"), "item", groups.no_longer_used()),
        Section(_("Suggestions that wait for you"), "question", questions(account).fixed()),
        Section(_("Earlier wordings"), "wording", kept.earlier_wordings(account).fixed()),
        Section(_("Saved messages"), "message", kept.messages(account).fixed()),
        Section(_("Subjects not to remember"), "words", Listing(mutes, list)),
    ]
    AuditEvent.objects.create(
        namespace=account.namespace, account_ref=account.id, actor=sessions.ACTOR, action=AUDIT_ACTION
    )
    parts = _parts(visit, [section for section in sections if section.listing.keys])
    return _drawn(parts, translation.get_language(), timezone.get_current_timezone())


def _parts(visit: Visit, sections: list[Section]) -> Iterator[str]:
    yield render_to_string(
        "portal/files/copy_start.html", {"visit": visit, "policy": visit.policy, "sections": sections}
    )
    try:
        for number, section in enumerate(sections, 1):
            for at, rows in enumerate(section.listing.chunks(ROWS_AT_ONCE)):
                if sessions.resume(token_of(visit.request)) is None:
                    raise PartitionErased("The session ended while its copy was being written.")
                context = {"section": section, "number": number, "is_first": at == 0, "rows": rows}
                yield render_to_string("portal/files/copy_rows.html", context)
    except Exception as error:
        # The status has been sent, and the web server would log the error's own words.
        logger.warning("A person's copy was cut short: %s", as_refusal(error).code)
        yield render_to_string("portal/files/copy_end.html", {"is_cut_short": True})
    else:
        yield render_to_string("portal/files/copy_end.html")


def _drawn(parts: Iterator[str], language: str | None, zone: Any) -> Iterator[str]:
    """The view has returned by the time that a part is drawn, and its language and time zone no longer hold."""
    while True:
        with translation.override(language), timezone.override(zone):
            part = next(parts, None)
        if part is None:
            return
        yield part
