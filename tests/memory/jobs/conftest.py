import uuid

import pytest
from django.test import override_settings

from memory.jobs.kinds import JobKind, Queue, kinds
from memory.models import Job, Schedule
from tests.support.embedding_server import EmbeddingServer

HANDLERS = {}


def dispatch(work):
    HANDLERS[work.job.handler](work)


@pytest.fixture
def kind_of(database_url):
    """Declares a kind of job that only this process can run."""

    def declare(handler, name=None, queue=Queue.DEFAULT, **options):
        name = name or uuid.uuid4().hex
        HANDLERS[name] = handler
        return JobKind(name, f"{__name__}.dispatch", queue, **options)

    yield declare
    for model in (Job, Schedule):
        model.objects.filter(handler__in=list(HANDLERS)).delete()
    while HANDLERS:
        del kinds()[HANDLERS.popitem()[0]]


@pytest.fixture
def embedder():
    with EmbeddingServer() as server, override_settings(**server.settings()):
        yield server
