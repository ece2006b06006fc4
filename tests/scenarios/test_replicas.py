"""This process and real web processes, on one database and one vault."""

from tests.support.agents import refused


def start(new_replica):
    replica = new_replica()
    replica.role = "web"
    return replica.start()


def assert_gone(agent, memory):
    refused(agent.get(f"/memories/{memory}"), 404, "not_found")
    refused(agent.get(f"/memories/{memory}/revisions"), 404, "not_found")
    assert agent.list(status="all") == agent.recall("bees") == ["keeps hens"]
    assert agent.recall("bees", mode="keyword") == []


def test_a_save_redelivered_to_a_fresh_process_does_not_undo_its_forget(agent, new_replica):
    agent.save("keeps hens")
    saved = agent.save("keeps bees", key="k")
    assert agent.recall("bees", mode="keyword") == ["keeps bees"]
    agent.forget(saved.memory)
    fresh = agent.through(start(new_replica))

    again = fresh.save("keeps bees", key="k")

    assert (again.memory, again.replayed, again.current.status) == (saved.memory, True, "forgotten")
    assert_gone(fresh, saved.memory)


def test_once_a_forget_is_acknowledged_no_replica_returns_the_text(agent, new_replica):
    replicas = [agent, agent.through(start(new_replica))]
    agent.save("keeps hens")
    for round in range(10):
        forgetter, reader = replicas[round % 2], replicas[1 - round % 2]
        saved = forgetter.save(f"keeps {round} bees")
        assert reader.recall("bees")[0] == forgetter.recall("bees")[0] == f"keeps {round} bees"

        forgetter.forget(saved.memory)

        assert reader.recall("bees") == ["keeps hens"]
        assert_gone(reader, saved.memory)
