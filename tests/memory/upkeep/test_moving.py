import pytest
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


@pytest.mark.parametrize(
    ("action", "text", "expected"),
    [
        ("forget", "Keeps bees", []),
        ("replace", "Keeps bees", ["stale"]),
        ("forget", "Keeps hens", []),
        ("replace", "Keeps hens", ["active"]),
    ],
)
def test_a_move_keeps_the_chains_that_lead_past_what_retention_deleted(
    agent, outsider, tmp_path, action, text, expected
):
    bees, hens = agent.save_all(["Keeps bees", "Keeps hens"])
    # The hens are a part of its first revision alone, which counts for a forget and not for a correction.
    middle = agent.replace(agent.save("Has eggs", depends_on=[part(hens)]), "Has honey", depends_on=[part(bees)])
    agent.save("Farms", kind="summary", depends_on=[part(middle)])
    fade(agent, middle)
    withdraw(agent, middle, lapsed_before=timezone.now())

    move(agent, outsider, tmp_path)

    assert outsider.list() == ["Keeps bees", "Keeps hens", "Farms"]
    for person in (agent, outsider):
        (found,) = [each for each in ok(person.get("/memories")).results if each.text == text]
        ok(person.commit(action, memory=found.id, revision=1, **({"text": "Rows"} if action == "replace" else {})))
        assert [each.status for each in ok(person.get("/memories", kind="summary", status="all")).results] == expected


def test_a_move_leaves_out_what_rests_through_a_deleted_memory_on_a_forgotten_text(agent, outsider, tmp_path):
    middle = agent.save("Has honey", depends_on=[part(agent.save("Keeps bees"))])
    agent.save("Farms", depends_on=[part(middle)])
    agent.save("Likes tea")
    fade(agent, middle)
    withdraw(agent, middle, lapsed_before=timezone.now())
    outsider.forget(outsider.save("Keeps bees").memory)

    move(agent, outsider, tmp_path)

    assert outsider.list(status="all") == ["Likes tea"]
