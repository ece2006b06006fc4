"""Work that outlives its connection gives no answer from a database to which the ledger has not been applied."""

from unittest import mock

import pytest
from django.db import OperationalError

from governance.recovery import connections
from memory.access.locking import left_unapplied
from memory.jobs import running
from memory.models import Memory
from tests.support.agents import refused
from tests.support.operators import operator_for
from tests.support.runs import set_policy

SAID = {"role": "user", "content": "I keep hens."}
PROPOSAL = {"decision": "save", "text": "Keeps hens", "kind": "fact", "quote": SAID["content"]}
# Each commits, runs a job whose failure is not its own, and then reads what it committed.
REQUESTS = {
    "account": lambda agent: agent.post("/erasures", "k", sealed=True),
    "namespace": lambda agent: agent.request("POST", "/namespaces/app/erasure", json={}),
    "proposals": lambda agent: agent.post("/candidates", "k", messages=[SAID], proposals=[PROPOSAL]),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_whose_job_sees_the_database_go_back_asks_for_a_retry(installation, ada, tmp_path, name):
    ada.save("keeps bees")
    set_policy(ada, learning="automatic")
    sender = operator_for(ada) if name == "namespace" else ada
    installation.pg_dump(tmp_path / "dump")

    with mock.patch.object(running, "run", side_effect=lambda _: installation.pg_restore(tmp_path / "dump")):
        problem = refused(REQUESTS[name](sender), 503, "unavailable")

    assert "Send it again" in problem.detail
    assert REQUESTS[name](sender).status_code in (200, 202)


def test_a_second_catch_up_that_costs_the_connection_is_made_again(installation, ada, tmp_path):
    bees = ada.save("keeps bees")
    installation.pg_dump(tmp_path / "dump")
    ada.forget(bees.memory)
    connections.catch_up_on_new_connection()

    def go_back(*_, **__):
        patch.stop()
        installation.pg_restore(tmp_path / "dump")
        raise OperationalError

    left_unapplied.set()
    (patch := mock.patch.object(connections, "catch_up", go_back)).start()
    connections.catch_up_on_new_connection()

    assert Memory.objects.get(id=bees.memory).state == "forgotten"
