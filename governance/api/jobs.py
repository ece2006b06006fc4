"""The namespace's background work."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from governance.administration import jobs
from governance.administration.jobs import JobInfo, SettledJob
from governance.api.governed import Governed
from memory.api import reading
from memory.api.answers import Page
from memory.api.endpoints import answer, documented
from memory.api.paging import PagedById
from memory.base.errors import NotFound
from memory.models import Job, JobState, Namespace

TAG = "Jobs"


class JobsQuery(PagedById):
    state: JobState | None = None


class JobPage(Page):
    results: list[JobInfo]


class Jobs(Governed):
    @documented("list_jobs", "List jobs", tag=TAG, query=JobsQuery, answers=JobPage)
    def get(self, request: Request) -> HttpResponse:
        """Oldest first. Finished ones are kept for a day."""
        ours, query = jobs.jobs_of(self.namespace), reading.query(request, JobsQuery)
        rows = ours.filter(state=query.state) if query.state else ours
        return answer(query.page_of(rows, lambda found: [*map(JobInfo.of, found)]))


class Settling(Governed):
    def settle(self, id: UUID, act: Callable[[Job, str, Namespace], bool]) -> HttpResponse:
        job = jobs.jobs_of(self.namespace).filter(id=id).first()
        if job is None:
            raise NotFound(f"id: this namespace has no job {id}.")
        return answer(jobs.as_settled(job, act(job, self.caller.name, self.namespace)))


class Retry(Settling):
    @documented("retry_job", "Retry a dead job", tag=TAG, answers=SettledJob, problems=[404])
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """It goes back to its queue, with a fresh set of attempts."""
        return self.settle(id, jobs.retry)


class Discard(Settling):
    @documented("discard_job", "Discard a dead job", tag=TAG, answers=SettledJob, problems=[404, 409])
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Its work is never done. An erasure cannot be discarded."""
        return self.settle(id, jobs.discard)
