"""Background work, and the dead letters that wait for a person."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.http import HttpResponse

from governance.console.desk import Desk, May, page
from governance.jobs.catalogue import ERASE
from governance.models import ErasureStatus
from governance.status import revive
from memory.accounts import Address
from memory.commits.locking import lock
from memory.jobs.queueing import finish
from memory.jobs.waking import wake
from memory.learning.sources import conclude
from memory.models import Job, JobState, Source, SourceStatus

SHOWN = 25
TABS = (JobState.DEAD, JobState.QUEUED, JobState.RUNNING, JobState.DONE, JobState.CANCELLED)


def jobs_of(desk: Desk) -> QuerySet[Job]:
    """The namespace's jobs and, for an owner, those of the deployment as a whole."""
    erasures = desk.namespace.erasures.exclude(status=ErasureStatus.VERIFIED).values_list(Cast("id", TextField()))
    ours = Q(account__namespace=desk.namespace) | Q(handler=ERASE.name, erasure__in=erasures)
    if desk.user.is_superuser:
        ours |= Q(account=None) & ~Q(handler=ERASE.name)
    return Job.objects.alias(erasure=KT("pointer__erasure")).filter(ours)


@page(get=May.LOOK)
def jobs(desk: Desk) -> HttpResponse:
    ours = jobs_of(desk)
    counts = dict(ours.values_list("state").annotate(Count("id")))
    state = desk.request.GET.get("state")
    state = state if state in TABS else JobState.DEAD
    listed = Paginator(ours.filter(state=state).order_by("-id"), SHOWN).get_page(desk.request.GET.get("page"))
    return desk.render("jobs", tabs=[(tab, counts.get(tab, 0)) for tab in TABS], state=state, page=listed)


@page(post=May.MANAGE)
def settle(desk: Desk, id: UUID, action: str) -> HttpResponse:
    job = jobs_of(desk).filter(id=id, state=JobState.DEAD).first()
    if job and action == "discard" and job.handler == ERASE.name:
        return desk.go("jobs", problem="An erasure cannot be discarded. Put its cause right, and retry it.")
    if job and action == "discard" and _discard(desk, job):
        return desk.go("jobs", done="The job was discarded.")
    if job and action == "retry" and _retry(desk, job):
        return desk.go("jobs", done="The job is back in its queue.")
    return desk.go("jobs", problem="That job is no longer dead: someone has dealt with it.")


def _take(desk: Desk, job: Job, action: str) -> bool:
    """Of two people who decide at once, one finds the job still dead."""
    if is_dead := Job.objects.select_for_update().filter(id=job.id, state=JobState.DEAD).exists():
        desk.audit(action, job.account_id, subject=job.id)
    return is_dead


@transaction.atomic
def _retry(desk: Desk, job: Job) -> bool:
    transaction.on_commit(lambda: wake(job.queue))
    return _take(desk, job, "retry_job") and bool(revive(Job.objects.filter(id=job.id)))


def _discard(desk: Desk, job: Job) -> bool:
    with lock(Address(desk.namespace, job.account_id)) if job.account_id else transaction.atomic() as account:
        if not _take(desk, job, "discard_job"):
            return False
        if account:
            # Its source would otherwise say for weeks that learning from it is under way.
            conclude(account, account.rows(Source).filter(job_id=job.id), SourceStatus.CANCELLED, "discarded")
        finish(Job.objects.filter(id=job.id), JobState.CANCELLED, f"Discarded by {desk.name}. {job.cause}")
    return True
