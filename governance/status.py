"""How the background work stands."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, F, Max, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from governance.learning.counts import count_sources, lost_since
from governance.models import Erasure
from governance.recovery.retired_leaves import overdue, present
from memory.access.releases import THIS_RELEASE, oldest_release
from memory.job_kinds import REWRITE
from memory.jobs.kinds import Queue
from memory.language.embedding import model_tag
from memory.models import Account, Deployment, Job, JobState, Memory, Source, State, StuckEntry
from memory.models.jobs import UNFINISHED, UNSETTLED
from memory.upkeep.rewriting import unrewritten

LISTED = 20
HUNG = Q(state=JobState.RUNNING, due_at__lt=Now())


def status() -> dict[str, Any]:
    """`needs_a_person` has a sentence for each thing that will not come right by itself."""
    queues = {queue.value: _queue(queue) for queue in Queue}
    hung, dead = Job.objects.filter(HUNG), Job.objects.filter(state=JobState.DEAD)
    paused = Job.objects.filter(state=JobState.QUEUED).exclude(cause="")
    erasures = {each: Erasure.objects.filter(status=each).count() for each in ("running", "failed")}
    jobs = {"hung": _jobs(hung), "dead": _jobs(dead), "delayed": _jobs(paused)}
    problems = [
        f"The {name} queue has kept a job waiting for {queue['oldest_wait_seconds']} seconds. "
        "Start a worker, or put right what delays the job."
        for name, queue in queues.items()
        # A large import waits behind itself.
        if queue["oldest_wait_seconds"] > settings.JOB_PATIENCE_SECONDS and name != Queue.BULK
    ]
    stuck = StuckEntry.unapplied()
    entries = list(stuck.values("number", "kind", "account_ref", "cause", "since")[:LISTED])
    problems += [
        "Ledger entry {number} ({kind}) is not applied, and account {account_ref} is fenced. {cause}".format(**entry)
        for entry in entries
    ]
    if count := jobs["hung"]["count"]:
        problems.append(f"Jobs whose worker stopped answering: {count}. Start a worker, or run `keepwell heal`.")
    if count := jobs["dead"]["count"]:
        problems.append(f"Dead jobs: {count}. Put their cause right, then run `keepwell heal --force`.")
    if count := erasures["failed"]:
        problems.append(f"Erasures that could not be verified: {count}. Their accounts stay fenced.")
    if count := lost_since(timezone.now() - timedelta(days=1)):
        problems.append(f"Sources lost in the last day: {count}. They expired unread, and can only be sent again.")
    late = overdue().filter(retired_at__lt=Now() - timedelta(seconds=settings.JOB_PATIENCE_SECONDS)).count()
    shredding = {"waiting": present().filter(shredded_at=None).count(), "overdue": late}
    if late:
        problems.append(f"Keys of forgotten rows that are not yet destroyed: {late}. The worker's log has the cause.")
    counts = {"erasures": erasures, "sources": count_sources(Source.objects.all()), "freshness": _freshness()}
    ledger = {"stuck_entries": {"count": stuck.count(), "oldest": entries}}
    keys = {"rewriting": _rewriting(), "shredding": shredding}
    releases = {"releases": {"this": THIS_RELEASE, "oldest_allowed": oldest_release()}}
    return {"queues": queues, **jobs, **counts, **ledger, **keys, **releases, "needs_a_person": problems}


def _queue(queue: Queue) -> dict[str, int]:
    waiting = Q(state=JobState.QUEUED)
    found = Job.objects.filter(queue=queue, state__in=UNFINISHED).aggregate(
        backlog=Count("id", filter=waiting),
        running=Count("id", filter=~waiting),
        wait=Max(Now() - F("created_at"), filter=waiting),
    )
    wait = found.pop("wait") or timedelta()
    return found | {"oldest_wait_seconds": round(wait.total_seconds())}


def _jobs(jobs: QuerySet[Job]) -> dict[str, Any]:
    listed = jobs.order_by("created_at").values("id", "handler", "version", "attempts", "cause", "created_at")
    return {"count": jobs.count(), "oldest": list(listed[:LISTED])}


def _freshness() -> dict[str, int]:
    memories = Memory.objects.exclude(state=State.FORGOTTEN).filter(generation=F("account__generation"))
    space, model = Deployment.objects.get().space, model_tag()
    # Until a worker has asked a new model, its dimension is not known.
    indexed = Q(space=space) if space.startswith(model) else Q(space__startswith=model)
    return {"unindexed": memories.exclude(indexed).count()}


def _rewriting() -> dict[str, int]:
    jobs = Job.objects.filter(handler=REWRITE.name, state__in=UNSETTLED)
    return {
        "accounts": Account.objects.filter(has_key=True).count(),
        "accounts_left": unrewritten().count(),
        "rows_done_in_those": sum(each.get("rows", 0) for each in jobs.values_list("checkpoint", flat=True)),
    }
