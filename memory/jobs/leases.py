"""Taking a job, and keeping it for as long as the worker lives."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import lru_cache, reduce
from operator import or_
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import Error, connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from memory.base import sql
from memory.jobs.kinds import kinds
from memory.jobs.queueing import finish
from memory.models import Job, JobState
from memory.models.jobs import UNFINISHED

# A checkpoint of another version of the job's kind is discarded.
CLAIM = f"""
    WITH first AS MATERIALIZED ({{first}} FOR UPDATE SKIP LOCKED), known AS (SELECT %s::jsonb AS versions)
    UPDATE memory_job j SET state = 'running', lease = %s, attempts = attempts + 1,
        due_at = statement_timestamp() + make_interval(secs => %s), version = (versions ->> handler)::int,
        checkpoint = CASE version WHEN (versions ->> handler)::int THEN checkpoint ELSE jsonb_build_object() END
    FROM first, known WHERE j.id = first.id RETURNING {sql.columns(Job, "j")}"""


def from_now(seconds: float) -> Any:
    return Now() + timedelta(seconds=seconds)


def due() -> QuerySet[Job]:
    """The jobs that this release can run and that wait for a worker: queued ones, and those whose lease ran out."""
    # By version, since the ORM takes longer over a condition for each kind than a short job takes to run.
    names = defaultdict(list)
    for kind in kinds().values():
        names[kind.version].append(kind.name)
    known = reduce(or_, (Q(handler__in=handlers, version__lte=version) for version, handlers in names.items()))
    return Job.objects.filter(known, state__in=UNFINISHED, due_at__lte=Now())


def claim(**which: Any) -> Job | None:
    versions = json.dumps({kind.name: kind.version for kind in kinds().values()})
    statement, parameters = _of_a_queue(which["queue"], versions) if [*which] == ["queue"] else _claiming(which)
    while rows := sql.query(statement, [*parameters, versions, uuid4(), settings.JOB_LEASE_SECONDS]):
        job: Job = sql.instances(rows[0], Job)[0]
        if job.attempts <= settings.JOB_ATTEMPTS:
            return job
        dead = Job.objects.filter(id=job.id, lease=job.lease)
        finish(dead, JobState.DEAD, "Its worker died or hung in the last attempt.", attempts=settings.JOB_ATTEMPTS)
    return None


def _claiming(which: dict[str, Any]) -> tuple[str, Sequence[Any]]:
    first, parameters = due().filter(**which).order_by("due_at").values("id")[:1].query.sql_with_params()
    return CLAIM.format(first=first), parameters


@lru_cache
def _of_a_queue(queue: str, versions: str) -> tuple[str, Sequence[Any]]:
    """Building the statement takes longer than running it, and a worker does that for every job."""
    return _claiming({"queue": queue})


@contextmanager
def heartbeat(leased: QuerySet[Job]) -> Iterator[None]:
    over = threading.Event()

    def beat() -> None:
        while not over.wait(settings.JOB_LEASE_SECONDS / 4):
            # If the database stays away the lease runs out, and the attempt's next write is refused.
            with suppress(Error):
                leased.update(due_at=from_now(settings.JOB_LEASE_SECONDS))
            connection.close()

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        over.set()
