"""The person's switches, their downloads, and erasure with its report."""

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils import timezone

from governance.erasure.reports import report_of
from governance.erasure.requests import request_erasure
from governance.export.streaming import download as download_export
from governance.pages.downloads import attachment, json_file
from governance.portal import sessions
from governance.portal.erased import erased_by
from governance.portal.forms import Erasing, Switching, valid
from governance.portal.items import NO_LONGER_USED, REMEMBERED
from governance.portal.readable_copy import readable_copy
from governance.portal.visits import Visit, allow, for_the_person, go, show, token_of, zone_for
from memory.access.policy import memory_is_on, policy_of
from memory.base.errors import NotFound
from memory.models import Mute
from memory.recall.eligibility import Selection
from memory.runs.switches import switch


@for_the_person("GET", "POST")
def controls(visit: Visit) -> HttpResponse:
    if visit.posted is None:
        return visit.show("controls", mutes=visit.account.rows(Mute).order_by("-created_at"))
    # The form names the position that it wants, so sending it twice does not switch back.
    asked = valid(Switching(visit.posted)).cleaned_data
    account = switch(visit.actor, **{asked["switch"]: asked["to"] == "on"})
    is_barred = asked["switch"] == "learning" and visit.policy.learning == "disabled"
    if asked["to"] == "on" and (is_barred or not memory_is_on(account, visit.policy)):
        return go("controls", "later")
    return go("controls", f"{asked['switch']}-{asked['to']}")


@for_the_person("POST")
def download(visit: Visit) -> StreamingHttpResponse:
    return download_export(visit.actor.address, sessions.ACTOR)


@for_the_person("POST")
def copy(visit: Visit) -> StreamingHttpResponse:
    return StreamingHttpResponse(readable_copy(visit), headers=attachment("my-memory.html"))


@for_the_person("GET", "POST")
def erase(visit: Visit) -> HttpResponse:
    if not visit.policy.self_erasure:
        raise NotFound("This application erases accounts in another way.")
    form = Erasing(visit.posted)
    if form.is_valid():
        key = sessions.erasure_key(token_of(visit.request))
        request_erasure(visit.actor.address, key, sealed=False, actor=sessions.ACTOR)
        return go("report")
    count = Selection(visit.account, statuses=(*REMEMBERED, *NO_LONGER_USED)).count()
    return visit.show("erase", 422 if form.errors else 200, form=form, count=count)


def report(request: HttpRequest, file: str = "") -> HttpResponse:
    """The session is gone by now. Its cookie opens the report of the erasure that it asked for, and nothing else."""
    erasure = sessions.own_erasure(token_of(request))
    if erasure is None:
        return go("home")
    allow(request, "GET")
    erased, policy = erased_by(erasure), policy_of(erasure.namespace)
    if file and not erased:
        return go("report")
    if file == "json":
        return json_file("erasure-report.json", report_of(erasure))
    with timezone.override(zone_for(request, None, policy)):
        if not file:
            return show(request, "report", erasure.namespace, erasure=erasure, erased=erased)
        page = render_to_string("portal/files/report.html", {"erasure": erasure, "erased": erased, "policy": policy})
        return HttpResponse(page, headers=attachment("erasure-report.html"))
