"""Running jobs, and settling each attempt. Retries belong to the row, not to the broker."""

import logging
import random
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from memory.base import logs, tallies
from memory.base.errors import PartitionErased, Refusal, SetupError, Shredded, Unavailable
from memory.jobs.kinds import kinds
from memory.jobs.leases import claim, from_now, heartbeat
from memory.jobs.queueing import finish, requeue
from memory.jobs.work import Cancelled, Hopeless, LeaseLost, OutOfTime, Paused, Stop, Work
from memory.models import Job, JobState

LONGEST_BACKOFF_SECONDS = 3600

logger = logging.getLogger(__name__)


def drain(may_go_on: Callable[[], bool] = lambda: True, **which: Any) -> int:
    """Run due jobs, all or those that match, until none is left. Returns how many attempts were made."""
    attempts = 0
    while may_go_on() and (job := claim(**which)):
        tallies.count("job_attempts", job.handler)
        with logs.about(job_id=job.id, job=job.handler):
            run(job)
        attempts += 1
    return attempts


def run(job: Job) -> None:
    work = Work(job)
    try:
        with heartbeat(work.leased):
            import_string(kinds()[job.handler].handler)(work)
    except LeaseLost:
        logger.warning("Job %s (%s) lost its lease, and its result was refused.", job.id, job.handler)
    except (Cancelled, PartitionErased) as stop:
        finish(work.leased, JobState.CANCELLED, str(stop))
    except OutOfTime as stop:
        # It is getting on, so its wait starts afresh.
        requeue(work.leased, attempts=job.attempts - 1, due_at=Now(), created_at=Now(), cause=str(stop))
    except Shredded as stop:
        # A forget overtook it, so the next attempt reads other rows.
        requeue(work.leased, attempts=job.attempts - 1, due_at=from_now(1), cause=str(stop))
    except (Paused, Unavailable) as stop:
        seconds = stop.seconds if isinstance(stop, Paused) else settings.JOB_PAUSE_SECONDS
        requeue(work.leased, attempts=job.attempts - 1, due_at=from_now(seconds), cause=str(stop)[:300])
    except Exception as error:
        _fail(work, error)
    else:
        finish(work.leased, JobState.DONE)


def backoff(attempts: int) -> float:
    """Doubles with each attempt, with jitter so that jobs which failed together do not return together."""
    longest: float = min(settings.JOB_BACKOFF_SECONDS * 2 ** (attempts - 1), LONGEST_BACKOFF_SECONDS)
    return random.uniform(longest / 2, longest)


def _fail(work: Work, error: Exception) -> None:
    job = work.job
    stack = None
    if isinstance(error, Stop | Refusal | SetupError):
        cause = str(error)
    elif isinstance(error, OperationalError | InterfaceError):
        cause = f"The database stopped answering, or a lock was held for too long ({type(error).__name__})."
    else:
        cause, stack = f"It raised {type(error).__name__}; the worker's log has the stack.", error
    logger.warning("Job %s (%s) failed: %s", job.id, job.handler, cause, exc_info=stack)
    if isinstance(error, Hopeless | Refusal) or job.attempts >= settings.JOB_ATTEMPTS:
        finish(work.leased, JobState.DEAD, cause)
    else:
        requeue(work.leased, due_at=from_now(backoff(job.attempts)), cause=cause[:300])
