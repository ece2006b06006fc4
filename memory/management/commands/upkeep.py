from collections import Counter
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db.models.functions import Now

from memory.job_kinds import CONSOLIDATE, RETAIN, SUMMARISE, UPKEEP
from memory.jobs.queueing import enqueue
from memory.jobs.running import drain
from memory.models import Job, JobState, Namespace, Visit
from memory.models.jobs import UNSETTLED

EFFECTS = {
    "merge": "Merged",
    "proposed": "Merges proposed",
    "save": "Summaries written",
    "replace": "Summaries rebuilt",
    "declined": "Summaries refused",
    "fade": "Faded",
    "withdraw": "Deleted",
}


class Command(BaseCommand):
    help = "Run a pass of upkeep now: consolidation, summaries and retention."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--namespace", help="Only this one.")
        parser.add_argument("--afresh", action="store_true", help="Visit the accounts that have not changed too.")
        parser.add_argument("--no-wait", action="store_true", help="Leave the work to the workers.")

    def handle(self, *args: Any, **options: Any) -> None:
        pointer, own = {}, {}
        if (name := options["namespace"]) is not None:
            namespace = Namespace.objects.filter(name=name).first()
            if namespace is None:
                raise CommandError(f"There is no namespace {name!r}.")
            pointer, own = {"namespace": namespace.id}, {"account__namespace": namespace}
        if options["afresh"]:
            Visit.objects.filter(**own).delete()
        chores = Job.objects.filter(**own, handler__in=[CONSOLIDATE.name, SUMMARISE.name, RETAIN.name])
        chores.filter(state=JobState.QUEUED, due_at__gt=Now()).update(due_at=Now())
        this = Job.objects.get(id=enqueue(UPKEEP, None, waking=options["no_wait"], queue=None, **pointer))
        if options["no_wait"]:
            self.stdout.write("A pass is queued.")
            return
        drain(id=this.id)
        drain(id__in=chores.values("id"))
        effects: Counter[str] = Counter()
        for checkpoint in chores.filter(finished_at__gte=this.created_at).values_list("checkpoint", flat=True):
            effects.update(checkpoint)
        self.stdout.write(" ".join(f"{label}: {effects[effect]:,}." for effect, label in EFFECTS.items()))
        left = chores | Job.objects.filter(id=this.id)
        if unfinished := left.filter(state__in=UNSETTLED).count():
            self.stdout.write(f"Jobs that are delayed, dead or with a worker: {unfinished:,}. See `keepwell status`.")
