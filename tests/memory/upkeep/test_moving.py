from django.utils import timezone

from tests.memory.helpers import part
from tests.memory.upkeep.helpers import fade, status, upkeep, withdraw
from tests.support.agents import Fields, ok
from tests.support.installation import command


def move(agent, to, tmp_path):
    (tmp_path / "export").write_bytes(agent.get("/export").content)
    return command("import", tmp_path / "export", "--namespace", to.namespace)


def test_a_move_keeps_what_is_faded_and_all_that_rests_on_merged_or_deleted_memories(agent, outsider, tmp_path):
    berlin, member = agent.save("Lives in Berlin"), agent.save("Lives in Lisbon")
    summary = agent.replace(agent.save("Is a local", depends_on=[part(member)]), "Is a Lisboner")
    agent.save("Is a southerner", depends_on=[part(summary)])
    agent.replace(berlin, "Lives in Lisbon")
    bees, tea = agent.save_all(["Keeps bees", "Drinks tea"])
    agent.save("Has hobbies", depends_on=[part(bees), part(tea)])
    upkeep(agent)
    for each in (bees, tea):
        fade(agent, each)
    withdraw(agent, tea, lapsed_before=timezone.now())
    assert [status(agent, each) for each in (member, bees, tea)] == ["merged", "faded", "gone"]

    for _ in range(2):
        move(agent, outsider, tmp_path)
        assert sorted(outsider.list()) == sorted(agent.list())
        assert (len(outsider.list(status="all")), outsider.list(status="faded")) == (5, ["Keeps bees"])
    before = agent.get("/export").content
    move(agent, agent, tmp_path)
    assert agent.get("/export").content == before

    lisbon = ok(outsider.get("/memories")).results[0]
    outsider.replace(Fields(memory=lisbon.id, revision=lisbon.revision), "Lives in Porto")
    assert outsider.list(status="stale") == ["Is a Lisboner", "Is a southerner"]


def test_a_move_makes_nothing_good_that_was_stale(agent, outsider, tmp_path):
    berlin, member, bees = agent.save_all(["Lives in Berlin", "Lives in Lisbon", "Keeps bees"])
    agent.save("Is a Lisboner", depends_on=[part(member)])
    agent.save("Likes bees", depends_on=[part(bees)])
    survivor, wasps = agent.replace(berlin, "Lives in Lisbon"), agent.replace(bees, "Keeps wasps")
    upkeep(agent)
    agent.replace(survivor, "Lives in Porto")
    fade(agent, wasps)
    withdraw(agent, wasps, lapsed_before=timezone.now())

    move(agent, outsider, tmp_path)

    assert outsider.list() == agent.list() == ["Lives in Porto"]
