"""An account's forgets, and the certificate of each."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse

from governance.certificates import certificate_of, forget_named, forgets_of, summary_of
from governance.console.accounts import heading
from governance.console.visits import May, StaffVisit, page
from governance.pages.downloads import json_file

SHOWN = 25


@page(get=May.READ)
def certificates(visit: StaffVisit, ref: UUID) -> HttpResponse:
    account = visit.account(ref)
    listed = Paginator(forgets_of(account), SHOWN).get_page(visit.request.GET.get("page"))
    # The heading has the account's name.
    visit.audit("view_certificates", ref)
    shown: dict[str, Any] = {"page": listed, "forgets": list(map(summary_of, listed))}
    return visit.render("certificates", account=heading(visit, account), tab="certificates", **shown)


@page(get=May.LOOK)
def certificate(visit: StaffVisit, ref: UUID, id: UUID, as_file: bool = False) -> HttpResponse:
    account = visit.account(ref)
    found = certificate_of(account, forget_named(account, id))
    if as_file:
        return json_file(f"certificate-{id}.json", found)
    return visit.render("certificate", certificate=found, keys=found["keys"])
