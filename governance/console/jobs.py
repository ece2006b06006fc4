"""Background work, and the dead letters that wait for a person."""

from functools import partial
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpResponse

from governance.administration import jobs as managing
from governance.console.latest_events import by_whom, latest_event
from governance.console.visits import May, StaffVisit, page
from governance.templatetags.pages import short
from memory.base.errors import Conflict
from memory.models import Job, JobState

SHOWN = 25
SETTLED = {"retry_job": "retried", "discard_job": "discarded"}
TABS = (JobState.DEAD, JobState.QUEUED, JobState.RUNNING, JobState.DONE, JobState.CANCELLED)


def jobs_of(visit: StaffVisit) -> QuerySet[Job]:
    """The namespace's jobs and, for an owner, those of the deployment as a whole."""
    return managing.jobs_of(visit.namespace, with_the_deployments=visit.user.is_superuser)


@page(get=May.LOOK)
def jobs(visit: StaffVisit) -> HttpResponse:
    ours = jobs_of(visit)
    counts = dict(ours.values_list("state").annotate(Count("id")))
    state = visit.request.GET.get("state")
    state = state if state in TABS else JobState.DEAD
    listed = Paginator(ours.filter(state=state).order_by("-id"), SHOWN).get_page(visit.request.GET.get("page"))
    tabs = [(tab, counts.get(tab, 0)) for tab in TABS]
    return visit.render("jobs", tabs=tabs, state=state, page=listed, erasures=managing.ERASURES)


@page(post=May.MANAGE)
def settle(visit: StaffVisit, id: UUID, action: str) -> HttpResponse:
    job = jobs_of(visit).filter(id=id, state=JobState.DEAD).first()
    back = partial(visit.go, "jobs", query=visit.request.GET)
    try:
        if job and action == "discard" and managing.discard(job, visit.name, visit.namespace):
            return back(done=f"The job {short(id)} was discarded.")
    except Conflict as refusal:
        return back(problem=refusal.detail)
    if job and action == "retry" and managing.retry(job, visit.name, visit.namespace):
        return back(done=f"The job {short(id)} is back in its queue.")
    earlier = latest_event(visit, subject=id, action__in=SETTLED)
    cause = f" It was {SETTLED[earlier.action]}{by_whom(visit, earlier)}." if earlier else ""
    return back(problem=f"Nothing changed: the job {short(id)} is no longer dead.{cause}")
