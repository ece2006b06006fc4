"""Background work. The row is the truth; the broker only wakes workers."""

from django.db import models
from django.db.models.functions import Now

from memory.models.handling import Delete, Handling, Keep, Omit, new_id


class JobState(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    DEAD = "dead"
    CANCELLED = "cancelled"


UNFINISHED = (JobState.QUEUED, JobState.RUNNING)
# With those that wait for a person to drive them again.
UNSETTLED = (*UNFINISHED, JobState.DEAD)


class Job(models.Model):
    """Its times are the database's, so that hosts whose clocks differ agree on a lease."""

    id = models.UUIDField(primary_key=True, default=new_id)
    account = models.ForeignKey("memory.Account", models.DO_NOTHING, null=True, related_name="+")
    generation = models.PositiveIntegerField(null=True)
    handler = models.CharField(max_length=32)
    version = models.PositiveSmallIntegerField()
    queue = models.CharField(max_length=16)
    # Ids, never content.
    pointer = models.JSONField(default=dict)
    # Two jobs that would do the same work have the same name, and only one of them waits.
    name = models.CharField(max_length=200)

    state = models.CharField(max_length=10, choices=JobState, default=JobState.QUEUED)
    # When a worker may take it: once its back-off is over or, while it runs, once its lease is.
    due_at = models.DateTimeField(db_default=Now())
    lease = models.UUIDField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    # How far it has come, and at the end what it did.
    checkpoint = models.JSONField(default=dict)
    # Why it last stopped short, without content.
    cause = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(db_default=Now())
    finished_at = models.DateTimeField(null=True)

    handling = Handling(
        forget=Keep("A job holds only ids, and looks at what they name when it runs."),
        erase=Delete(),
        export=Omit("A job holds only ids."),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name"], condition=models.Q(state="queued"), name="job_waiting")]
        indexes = [
            models.Index(fields=["queue", "due_at"], condition=models.Q(state__in=UNFINISHED), name="job_due"),
            models.Index(fields=["state", "finished_at"], name="job_finished"),
        ]


class Schedule(models.Model):
    """When a recurring job is next due. The scheduler that moves the time on is the one that enqueues it."""

    handler = models.CharField(primary_key=True, max_length=32)
    due_at = models.DateTimeField(db_default=Now())
