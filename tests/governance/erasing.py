"""What the tests of erasure share."""

import io
import uuid
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection

from tests.memory.helpers import part
from tests.memory.jobs.helpers import run_now
from tests.support.agents import ok


def fill(agent):
    """Leaves rows in every table that an erasure empties, but for jobs."""
    bees = agent.replace(agent.save("keeps bees", key="first"), "keeps many bees")
    agent.save("sells honey", depends_on=[part(bees)])
    agent.forget(agent.save("has a cat").memory)


def erase(agent, sealed=False, key=None, status=200, **fields):
    return ok(agent.post("/erasures", key or uuid.uuid4().hex, sealed=sealed, **fields), status)


def finish(agent, report):
    run_now(pointer__erasure=report.id)
    return ok(agent.request("GET", f"/erasures/{report.id}"))


def counts(report, field):
    return {store.name: store[field] for store in report.stores if store[field]}


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


@contextmanager
def trigger(when, condition, body):
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; END $$")
        cursor.execute(f"CREATE TRIGGER meddle {when} FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION meddle()")
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("DROP FUNCTION meddle CASCADE")
