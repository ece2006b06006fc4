from collections.abc import Callable
from typing import Any

from governance.administration import jobs
from governance.administration.jobs import JobInfo
from governance.management.actions import ACTOR, Actions, an_id, headed
from memory.access.accounts import namespace_named
from memory.base.errors import NotFound
from memory.base.sql import streamed
from memory.models import Job, JobState, Namespace

COLUMNS = headed("id", "kind", "state", "account_ref", "attempts", "cause")


class Command(Actions):
    help = "List background jobs, and retry or discard a dead one."

    def add_actions(self) -> None:
        listing = self.action("list", "Show jobs, oldest first.", namespace=False)
        listing.add_argument("--namespace", metavar="NAME", help="Default: those of the whole deployment.")
        listing.add_argument("--state", choices=JobState.values)
        self.action("retry", "Put a dead job back in its queue.", namespace=False).add_argument("id")
        self.action("discard", "Give a dead job up.", namespace=False).add_argument("id")

    def do_list(self, options: dict[str, Any]) -> None:
        name, state = options["namespace"], options["state"]
        found = Job.objects.all() if name is None else jobs.jobs_of(namespace_named(name))
        self.table(map(JobInfo.of, streamed(found.filter(state=state) if state else found)), COLUMNS, "There are none.")

    def do_retry(self, options: dict[str, Any]) -> None:
        self._settle(options["id"], jobs.retry, "is back in its queue")

    def do_discard(self, options: dict[str, Any]) -> None:
        self._settle(options["id"], jobs.discard, "was discarded")

    def _settle(self, id: str, act: Callable[[Job, str, Namespace | None], bool], done: str) -> None:
        job = Job.objects.filter(id=an_id(id)).first()
        if job is None:
            raise NotFound("There is no such job. `keepwell jobs list` shows them.")
        changed = act(job, ACTOR, jobs.namespace_of(job))
        now = jobs.as_settled(job, changed)
        self.say(now, f"The job {done}." if changed else f"Nothing changed: the job is {now.state}, and not dead.")
