"""One text that comes by REST and by mem0."""

import pytest

from governance.console.provenance import origin_of
from memory.models import Memory
from tests.integrations.mem0.helpers import add, listed, texts
from tests.memory.helpers import part
from tests.memory.upkeep.helpers import upkeep

BEES = "Keeps bees"
FILED = {"metadata": {"topic": "hobby"}}


def found_by_each_filter(client, filed):
    filters = [{"user_id": "ada", name: value} for name, value in filed.items()]
    return all(texts(client.get_all(filters=f)) == texts(client.search("bees", filters=f)) == [BEES] for f in filters)


@pytest.mark.parametrize("filed", [{}, FILED], ids=["plain", "filed"])
@pytest.mark.parametrize("first", ["rest", "mem0"])
def test_it_is_one_memory_that_either_door_finds_and_forgets(client, agent, first, filed):
    doors = {"rest": lambda: agent.save(BEES).memory, "mem0": lambda: add(client, BEES, **filed)}
    id = doors[first]()
    add(client, "Rows")
    assert agent.recall("bees")[0] == BEES

    assert [door() for door in (*doors.values(), *doors.values())] == [id] * 4

    assert (agent.read(id).kind, agent.read(id).revision) == ("preference", 1)
    assert agent.recall("bees", kinds=["preference"]) == [BEES]
    assert found_by_each_filter(client, filed)
    (client.delete if first == "rest" else agent.forget)(id)
    assert agent.list(status="all") == listed(client) == ["Rows"]


@pytest.mark.parametrize("corrected", ["rest", "mem0"])
def test_upkeep_joins_the_two_after_a_correction(client, agent, corrected):
    saved = agent.save("Keeps hens" if corrected == "rest" else BEES, kind="response_constraint")
    added = add(client, "Keeps hens" if corrected == "mem0" else BEES, **FILED)
    add(client, "Rows")
    agent.replace(saved, BEES) if corrected == "rest" else client.update(added, text=BEES)

    assert upkeep(agent) == {"Merged": 1}

    assert agent.list(kind="response_constraint") == [BEES]
    assert found_by_each_filter(client, FILED)
    assert agent.save(BEES, kind="response_constraint").memory == added
    agent.forget(saved.memory)
    assert agent.list(status="all") == ["Rows"]


def test_what_rests_on_the_memory_stands(client, agent):
    saved = agent.save(BEES)
    agent.save("Has a hobby", kind="summary", depends_on=[part(saved)])

    assert add(client, BEES, **FILED) == saved.memory

    assert agent.list() == [BEES, "Has a hobby"]


def test_the_console_takes_the_door_for_no_proposer(client):
    memory = Memory.objects.get(id=add(client, BEES))

    assert origin_of(memory.account, memory).proposer == ""


def test_each_agent_keeps_its_own_copy(client, agent):
    common, coachs = agent.save(BEES).memory, agent.save(BEES, labels=["agent_id:coach"]).memory
    assert add(client, BEES, agent_id="coach") == coachs
    assert add(client, BEES, agent_id="chef") not in (common, coachs)
    assert upkeep(agent) == {}

    client.delete_all(user_id="ada", agent_id="chef")

    assert (listed(client, agent_id="coach"), listed(client, agent_id="chef")) == ([BEES], [])
    assert agent.read(common).labels == []


@pytest.mark.parametrize(
    "own",
    [{"labels": ["work"]}, {"metadata": {"topic": "job"}}, {"valid_until": "2999-01-01"}, {"kind": "summary"}],
    ids=lambda fields: next(iter(fields)),
)
def test_a_memory_that_the_host_filed_otherwise_stays_apart(client, agent, own):
    assert agent.save(BEES, **own).memory != add(client, BEES, **FILED)
    assert upkeep(agent) == {}


def test_what_a_model_inferred_changes_no_stated_kind(client, agent):
    id = add(client, BEES)

    assert agent.save(BEES, kind="response_constraint", trust="automatic").memory == id

    assert (agent.read(id).kind, agent.read(id).trust) == ("fact", "explicit")
