"""Writing a job, in the transaction that causes it."""

import json
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from memory.base import sql
from memory.jobs.kinds import JobKind, Queue
from memory.jobs.waking import wake
from memory.models import Account, Job, JobState
from memory.models.handling import new_id

# Updating the twin locks it, so that no worker takes it before this transaction's changes can be seen.
ENQUEUE = """
    INSERT INTO memory_job
        (id, account_id, generation, handler, version, queue, pointer, name, state, attempts, checkpoint, cause)
    VALUES (%s, %s, %s, %s, %s, %s, %s::jsonb, %s, 'queued', 0, '{}', '')
    ON CONFLICT (name) WHERE state = 'queued' DO UPDATE SET checkpoint = '{}'
    RETURNING id"""


def enqueue(
    kind: JobKind, account: Account | None = None, *, waking: bool = True, queue: Queue | None = None, **pointer: Any
) -> UUID:
    """Queue a job. If the same one is waiting already, that one stands for both, and starts from its beginning."""
    queue = queue or kind.queue
    owner = (account.id, account.generation) if account else (None, None)
    name = ":".join(map(str, [kind.name, *filter(None, owner), *pointer.values()]))
    fields = [kind.name, kind.version, queue.value, json.dumps(pointer, default=str), name]
    id: UUID = sql.query(ENQUEUE, [new_id(), *owner, *fields])[0][0]
    if waking:
        transaction.on_commit(partial(wake, queue.value))
    return id


def enqueue_once_quiet(kind: JobKind, account: Account, seconds: float) -> None:
    """Each call puts the job off again. The scheduler's sweep wakes a worker for it."""
    later = Now() + timedelta(seconds=seconds)
    Job.objects.filter(id=enqueue(kind, account, waking=False)).update(due_at=later, created_at=Now())


def requeue(job: QuerySet[Job], **changes: Any) -> int:
    """Put one job back in its queue, unless its twin is waiting there to do the same work."""
    try:
        with transaction.atomic():
            return job.update(state=JobState.QUEUED, lease=None, finished_at=None, **changes)
    except IntegrityError:
        return finish(job, JobState.CANCELLED, "A later job does the same work.")


def finish(jobs: QuerySet[Job], state: JobState, cause: str = "", **changes: Any) -> int:
    return jobs.update(state=state, lease=None, cause=cause[:300], finished_at=Now(), **changes)
