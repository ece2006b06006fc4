"""The certificates of what was forgotten, in plain words and as signed files."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse

from governance.certificates import MUTE, certificate_of, forget_named, forgets_of, summary_of
from governance.pages.downloads import json_file
from governance.portal import sessions
from governance.portal.listings import PAGE
from governance.portal.visits import Visit, for_the_person


@for_the_person("GET")
def certificates(visit: Visit) -> HttpResponse:
    page = Paginator(forgets_of(visit.account), PAGE).get_page(visit.request.GET.get("page"))
    return visit.show("certificates", page=page, forgets=list(map(summary_of, page)))


@for_the_person("GET")
def certificate(visit: Visit, id: UUID, as_file: bool = False) -> HttpResponse:
    found = certificate_of(visit.account, forget_named(visit.account, id))
    if as_file:
        return json_file("certificate.json", found)
    times: dict[str, Any] = {name: datetime.fromisoformat(found[name]) for name in ("forgotten_at", "checked_at")}
    muted = MUTE in found["outside"]
    asker = found["requested_by"] or ""
    who = "person" if asker == sessions.ACTOR else "staff" if asker.startswith(("staff:", "command line")) else "app"
    return visit.show("certificate", certificate=found | times, keys=found["keys"], who=asker and who, muted=muted)
