"""Whose a job is, and settling one that is dead."""

from datetime import datetime
from typing import Self
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from governance.administration.healing import revive
from governance.job_kinds import ERASE, ERASE_NAMESPACE, SEARCH
from governance.models import Erasure, ErasureStatus, NamespaceErasure
from memory.access.accounts import Address
from memory.access.locking import lock
from memory.api.answers import Described
from memory.base.errors import Conflict
from memory.jobs.queueing import finish
from memory.jobs.waking import wake
from memory.learning.sources import conclude
from memory.models import AuditEvent, Job, JobState, Namespace, Source, SourceStatus

ERASURES: dict[str, type[Erasure | NamespaceErasure]] = {ERASE.name: Erasure, ERASE_NAMESPACE.name: NamespaceErasure}


class JobInfo(Described):
    id: UUID
    kind: str
    state: JobState
    queue: str
    account_ref: UUID | None
    attempts: int
    cause: str
    """Why it last stopped short."""
    created_at: datetime
    due_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls.model_validate(vars(job) | {"kind": job.handler, "account_ref": job.account_id})


class SettledJob(JobInfo):
    changed: bool
    """False if the job was not dead, as when the request is a repeat."""


def as_settled(job: Job, changed: bool) -> SettledJob:
    # An erasure of its account may have deleted it since.
    now = Job.objects.filter(id=job.id).first() or job
    return SettledJob(**dict(JobInfo.of(now)), changed=changed)


def jobs_of(namespace: Namespace, with_the_deployments: bool = False) -> QuerySet[Job]:
    erasures = namespace.erasures.exclude(status=ErasureStatus.VERIFIED).values_list(Cast("id", TextField()))
    ours = Q(account__namespace=namespace) | Q(handler=ERASE.name, erasure__in=erasures)
    ours |= Q(id__in=namespace.searches.values("job_id"))
    if with_the_deployments:
        ours |= Q(account=None) & ~Q(handler__in=[ERASE.name, SEARCH.name])
    return Job.objects.alias(erasure=KT("pointer__erasure")).filter(ours)


def namespace_of(job: Job) -> Namespace | None:
    """None for a job of the deployment as a whole."""
    if job.handler in ERASURES:
        return ERASURES[job.handler].objects.get(id=job.pointer["erasure"]).namespace
    if job.handler == SEARCH.name:
        return Namespace.objects.filter(searches__job_id=job.id).first()
    return job.account.namespace if job.account else None


@transaction.atomic
def retry(job: Job, actor: str, namespace: Namespace | None) -> bool:
    """Whether it was still dead. The event goes to the log of `namespace`."""
    transaction.on_commit(lambda: wake(job.queue))
    return _take(job, actor, namespace, "retry_job") and bool(revive(Job.objects.filter(id=job.id)))


def discard(job: Job, actor: str, namespace: Namespace | None) -> bool:
    """Whether it was still dead."""
    if job.handler in ERASURES:
        raise Conflict("An erasure cannot be discarded. Put its cause right, and retry it.")
    with lock(Address(namespace, job.account_id)) if namespace and job.account_id else transaction.atomic() as account:
        if not _take(job, actor, namespace, "discard_job"):
            return False
        if account:
            # Its source would otherwise say for weeks that learning from it is under way.
            conclude(account, account.rows(Source).filter(job_id=job.id), SourceStatus.CANCELLED, "discarded")
        finish(Job.objects.filter(id=job.id), JobState.CANCELLED, f"Discarded by {actor}. {job.cause}")
    return True


def _take(job: Job, actor: str, namespace: Namespace | None, action: str) -> bool:
    """Of two people who decide at once, one finds the job still dead."""
    if is_dead := Job.objects.select_for_update().filter(id=job.id, state=JobState.DEAD).exists():
        about = {"namespace": namespace, "account_ref": job.account_id, "subject": job.id}
        AuditEvent.objects.create(actor=actor, action=action, **about)
    return is_dead
