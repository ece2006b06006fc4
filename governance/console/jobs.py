"""Background work, and the dead letters that wait for a person."""

from functools import partial
from uuid import UUID

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.http import HttpResponse

from governance.console.meanwhile import by_whom, latest_event
from governance.console.visits import May, StaffVisit, page
from governance.job_kinds import ERASE
from governance.models import ErasureStatus
from governance.status import revive
from governance.templatetags.pages import short
from memory.access.accounts import Address
from memory.access.locking import lock
from memory.jobs.queueing import finish
from memory.jobs.waking import wake
from memory.learning.sources import conclude
from memory.models import Job, JobState, Source, SourceStatus

SHOWN = 25
SETTLED = {"retry_job": "retried", "discard_job": "discarded"}
TABS = (JobState.DEAD, JobState.QUEUED, JobState.RUNNING, JobState.DONE, JobState.CANCELLED)


def jobs_of(visit: StaffVisit) -> QuerySet[Job]:
    """The namespace's jobs and, for an owner, those of the deployment as a whole."""
    erasures = visit.namespace.erasures.exclude(status=ErasureStatus.VERIFIED).values_list(Cast("id", TextField()))
    ours = Q(account__namespace=visit.namespace) | Q(handler=ERASE.name, erasure__in=erasures)
    if visit.user.is_superuser:
        ours |= Q(account=None) & ~Q(handler=ERASE.name)
    return Job.objects.alias(erasure=KT("pointer__erasure")).filter(ours)


@page(get=May.LOOK)
def jobs(visit: StaffVisit) -> HttpResponse:
    ours = jobs_of(visit)
    counts = dict(ours.values_list("state").annotate(Count("id")))
    state = visit.request.GET.get("state")
    state = state if state in TABS else JobState.DEAD
    listed = Paginator(ours.filter(state=state).order_by("-id"), SHOWN).get_page(visit.request.GET.get("page"))
    return visit.render("jobs", tabs=[(tab, counts.get(tab, 0)) for tab in TABS], state=state, page=listed)


@page(post=May.MANAGE)
def settle(visit: StaffVisit, id: UUID, action: str) -> HttpResponse:
    job = jobs_of(visit).filter(id=id, state=JobState.DEAD).first()
    back = partial(visit.go, "jobs", query=visit.request.GET)
    if job and action == "discard" and job.handler == ERASE.name:
        return back(problem="An erasure cannot be discarded. Put its cause right, and retry it.")
    if job and action == "discard" and _discard(visit, job):
        return back(done=f"The job {short(id)} was discarded.")
    if job and action == "retry" and _retry(visit, job):
        return back(done=f"The job {short(id)} is back in its queue.")
    earlier = latest_event(visit, subject=id, action__in=SETTLED)
    cause = f" It was {SETTLED[earlier.action]}{by_whom(visit, earlier)}." if earlier else ""
    return back(problem=f"Nothing changed: the job {short(id)} is no longer dead.{cause}")


def _take(visit: StaffVisit, job: Job, action: str) -> bool:
    """Of two people who decide at once, one finds the job still dead."""
    if is_dead := Job.objects.select_for_update().filter(id=job.id, state=JobState.DEAD).exists():
        visit.audit(action, job.account_id, subject=job.id)
    return is_dead


@transaction.atomic
def _retry(visit: StaffVisit, job: Job) -> bool:
    transaction.on_commit(lambda: wake(job.queue))
    return _take(visit, job, "retry_job") and bool(revive(Job.objects.filter(id=job.id)))


def _discard(visit: StaffVisit, job: Job) -> bool:
    with lock(Address(visit.namespace, job.account_id)) if job.account_id else transaction.atomic() as account:
        if not _take(visit, job, "discard_job"):
            return False
        if account:
            # Its source would otherwise say for weeks that learning from it is under way.
            conclude(account, account.rows(Source).filter(job_id=job.id), SourceStatus.CANCELLED, "discarded")
        finish(Job.objects.filter(id=job.id), JobState.CANCELLED, f"Discarded by {visit.name}. {job.cause}")
    return True
