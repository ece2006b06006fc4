"""What a handler is given, and the ways in which it can stop short."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from memory.access import accounts
from memory.access.accounts import Address
from memory.access.locking import LockedAccount, lock_for_writing
from memory.base import sql
from memory.jobs.kinds import Queue
from memory.models import Account, Job, JobState, Namespace

# Each transaction of a job asks this, and the ORM takes several times as long as the database.
SAVE = "UPDATE memory_job SET checkpoint = %s::jsonb WHERE id = %s AND lease = %s AND state = %s RETURNING id"


class Stop(Exception):
    """Its message is kept as the job's cause, so it never quotes content."""


class Failed(Stop):
    """This attempt failed. So does any other exception, but only its type is kept."""


class Hopeless(Stop):
    """Trying again would change nothing: the job is dead until a person drives it."""


class Paused(Stop):
    """Something outside the job is down or used up. It waits, and loses no attempt."""

    def __init__(self, cause: str, seconds: float | None = None) -> None:
        super().__init__(cause)
        self.seconds = settings.JOB_PAUSE_SECONDS if seconds is None else seconds


class OutOfTime(Paused):
    def __init__(self) -> None:
        super().__init__("It ran out of time, and will go on from its checkpoint.", seconds=0)


class Cancelled(Stop):
    """What the job was for is gone."""


class LeaseLost(Exception):
    """The job was taken over or cancelled, and this worker's result no longer counts."""


class Work:
    """One attempt at a job."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.pointer: dict[str, Any] = job.pointer
        self.checkpoint: dict[str, Any] = job.checkpoint
        self._started = self._rested = time.monotonic()

    @property
    def leased(self) -> QuerySet[Job]:
        """The job's row, for as long as it is this attempt's."""
        return Job.objects.filter(id=self.job.id, lease=self.job.lease, state=JobState.RUNNING)

    def hold(self) -> None:
        """Make the current transaction count only if the lease is still ours. Take the account's lock first."""
        self.save()

    def save(self, **progress: Any) -> None:
        """Record progress, in the transaction that made it."""
        self.checkpoint |= progress
        if not sql.query(SAVE, [json.dumps(self.checkpoint), self.job.id, self.job.lease, JobState.RUNNING.value]):
            raise LeaseLost

    def give_way(self) -> None:
        """Call between two steps, outside any transaction. A job past its time budget goes to the back of its queue."""
        now = time.monotonic()
        if self.job.queue in (Queue.MAINTENANCE, Queue.BULK):
            # Rest in proportion to the work done, which leaves the processors and the account's lock to writes.
            time.sleep(min(now - self._rested, 1) * settings.MAINTENANCE_REST)
            self._rested = time.monotonic()
        if now - self._started > settings.JOB_BUDGET_SECONDS:
            raise OutOfTime

    @cached_property
    def address(self) -> Address:
        assert self.job.account_id
        return Address(Namespace.objects.get(accounts=self.job.account_id), self.job.account_id)

    def account(self) -> Account:
        """The job's account as it is now. If that was erased since, the job is cancelled."""
        account = accounts.find(self.address.ref)
        assert account
        assert self.job.generation
        accounts.check_writable(account, self.job.generation)
        return account

    @contextmanager
    def locked(self) -> Iterator[LockedAccount]:
        """A transaction on the job's account that counts only if the lease is still ours."""
        assert self.job.generation
        with lock_for_writing(self.address, self.job.generation) as account:
            self.hold()
            yield account
