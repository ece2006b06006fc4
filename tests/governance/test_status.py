import json
from datetime import timedelta

import psycopg
import pytest
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from governance.administration.healing import heal
from governance.erasure import requests
from governance.models import Erasure
from governance.status import status
from memory.job_kinds import TIDY
from memory.jobs.queueing import enqueue
from memory.models import AuditEvent, Job, Memory
from tests.governance.erasing import command, erase, finish
from tests.support.servers import Service, fresh_database


@pytest.fixture
def no_other_work(database_url):
    """Hides other tests' leftovers, in a transaction that is rolled back."""
    with transaction.atomic():
        Job.objects.all().delete()
        Erasure.objects.all().delete()
        AuditEvent.objects.filter(action="source_lost").delete()
        yield
        transaction.set_rollback(True)


def job_with(**fields):
    Job.objects.filter(id=(id := enqueue(TIDY, n=Job.objects.count()))).update(**fields)
    return id


def hours_ago(hours):
    return timezone.now() - timedelta(hours=hours)


@pytest.mark.usefixtures("no_other_work")
def test_work_that_is_getting_on_needs_nobody():
    job_with()
    job_with(state="running", due_at=hours_ago(-1))
    job_with(due_at=hours_ago(-1), cause="The embedder is down.")

    found = json.loads(command("status", "--json"))

    assert (found["queues"]["maintenance"]["backlog"], found["queues"]["maintenance"]["running"]) == (2, 1)
    assert [found[group]["count"] for group in ("delayed", "hung", "dead")] == [1, 0, 0]
    assert "The embedder is down." in command("status")


@pytest.mark.usefixtures("no_other_work")
@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"created_at": hours_ago(2)}, "maintenance queue has kept a job waiting"),
        ({"state": "running", "due_at": hours_ago(1)}, "stopped answering: 1"),
        ({"state": "dead"}, "Dead jobs: 1"),
    ],
)
def test_stuck_work_needs_a_person(fields, said):
    job_with(**fields)

    with pytest.raises(CommandError, match=said):
        command("status")


def test_freshness_counts_what_lacks_a_vector_of_the_configured_model(agent, settings):
    saved, _ = agent.save_all(["keeps bees", "plays the oboe"])
    before = status()["freshness"]["unindexed"]

    Memory.objects.filter(id=saved.memory).update(space="")
    assert status()["freshness"]["unindexed"] == before + 1
    settings.EMBEDDING_PASSAGE_PREFIX = "a model that nothing was saved with: "
    assert status()["freshness"]["unindexed"] >= before + 2


def test_heal_finds_an_erasure_that_lost_its_job(agent, monkeypatch):
    monkeypatch.setattr(requests, "SMALL", -1)
    began = erase(agent, status=202)
    Job.objects.filter(pointer__erasure=began.id).delete()
    assert status()["erasures"]["running"] >= 1

    heal()

    assert finish(agent, began).status == "verified"


@pytest.mark.long
def test_heal_drives_waiting_and_hung_jobs_and_dead_ones_only_with_force(server_url, tmp_path):
    with fresh_database(server_url) as url, psycopg.connect(url, autocommit=True) as sql:
        service = Service(tmp_path, database_url=url)
        assert service.run("status").returncode == 0
        for state, due in [("queued", "1 hour"), ("running", "-1 hour"), ("dead", "0")]:
            sql.execute(
                """INSERT INTO memory_job (id, handler, version, queue, pointer, name, state, due_at, attempts,
                checkpoint, cause)
                VALUES (gen_random_uuid(), 'tidy', 1, 'maintenance', '{}', %s, %s, now() + %s, 1, '{}', '')""",
                [state, state, due],
            )

        def states():
            return dict(sql.execute("SELECT name, state FROM memory_job WHERE handler = 'tidy'").fetchall())

        gentle = service.run("heal")
        assert states() == {"queued": "done", "running": "done", "dead": "dead"}
        assert (gentle.returncode, "heal --force" in gentle.stderr) == (1, True)
        shown = service.run("status", "--json")
        assert (shown.returncode, json.loads(shown.stdout)["dead"]["count"]) == (1, 1)

        assert service.run("heal", "--force").returncode == 0
        assert states()["dead"] == "done"
