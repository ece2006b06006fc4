"""Driving background work again."""

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from governance.job_kinds import CATCH_UP, ERASE, SHRED
from governance.models import Erasure, ErasureStatus
from memory.job_kinds import AUDIT, FIND_REWRITES, REINDEX
from memory.jobs.kinds import Queue
from memory.jobs.queueing import enqueue, requeue
from memory.jobs.waking import wake
from memory.models import Job, JobState
from memory.models.jobs import UNSETTLED


def revive(dead: QuerySet[Job]) -> int:
    """Give dead jobs a fresh set of attempts. Only a person does this."""
    ids = list(dead.filter(state=JobState.DEAD).values_list("id", flat=True))
    for id in ids:
        requeue(Job.objects.filter(id=id, state=JobState.DEAD), attempts=0, due_at=Now(), created_at=Now(), cause="")
    return len(ids)


def heal(force: bool = False) -> dict[str, int]:
    """Make all unfinished work due now, and look for work that has no job."""
    done = {
        "hurried": Job.objects.filter(state=JobState.QUEUED, due_at__gt=Now()).update(due_at=Now()),
        "revived": revive(Job.objects.all()) if force else 0,
    }
    with transaction.atomic():
        for kind in (CATCH_UP, REINDEX, AUDIT, FIND_REWRITES, SHRED):
            enqueue(kind)
        for id in Erasure.objects.exclude(status=ErasureStatus.VERIFIED).values_list("id", flat=True):
            jobs = Job.objects.filter(handler=ERASE.name, pointer__erasure=str(id))
            if not jobs.filter(state__in=UNSETTLED).exists():
                enqueue(ERASE, erasure=id)
    for queue in Queue:
        wake(queue.value)
    return done
