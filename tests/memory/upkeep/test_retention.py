from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models import Tombstone
from tests.memory.helpers import account_of, part
from tests.memory.shared.helpers import REFUNDS, SHIPPING, shared_account
from tests.memory.upkeep.helpers import duplicate, fade, in_days, queue_chores, status, upkeep, withdraw
from tests.support.agents import ok, refused
from tests.support.runs import open_run, set_policy


def day(offset):
    return (timezone.now() + timedelta(days=offset)).isoformat()


def test_nothing_fades_or_goes_without_a_policy(agent):
    agent.save("Keeps bees")
    agent.save("Is in Rome", valid_until=day(1))

    with in_days(10_000):
        assert upkeep(agent) == {}
        assert agent.list(status="all") == ["Keeps bees", "Is in Rome"]


def test_only_what_is_old_and_unused_fades(agent, outsider):
    set_policy(agent, fade_days=30, direct_kinds=["preference"])
    outsider.save("Keeps bees")
    agent.save_all(["Keeps bees", "Plays chess", "Rows"], kind="fact")
    agent.save("Likes tea")
    agent.save("Moves house", kind="fact", valid_from=day(25))
    with in_days(20):
        assert upkeep(agent) == {}
        run = open_run(agent, mode="direct")
        assert ok(run.dispatch(run.context().id)).counted == 1
        agent.save("Plays chess", kind="fact")
        agent.replace(agent.save("Rows", kind="fact"), "Sails")

    with in_days(31):
        assert agent.recall("bees", mode="keyword") == ["Keeps bees"]
        assert (upkeep(agent), upkeep(outsider)) == ({"Faded": 1}, {})

        assert agent.list(status="faded") == outsider.list() == ["Keeps bees"]
        assert "Keeps bees" not in agent.recall("bees")


@pytest.mark.parametrize("way", ["revive", "save", "confirm", "replace"])
def test_a_faded_memory_can_be_brought_back_and_then_has_its_full_time(agent, way):
    set_policy(agent, fade_days=30)
    saved = agent.save("Keeps bees")
    fields = {"save": {"text": "keeps bees"}, "replace": part(saved) | {"labels": ["a"]}}.get(way, part(saved))
    with in_days(31):
        assert upkeep(agent) == {"Faded": 1}

        back = ok(agent.commit(way, **fields))

        assert (back.memory, back.outcome) == (saved.memory, "saved" if way == "save" else "updated")
        assert agent.recall("bees") == ["Keeps bees"]
    with in_days(60):
        assert upkeep(agent) == {}
    with in_days(62):
        assert upkeep(agent) == {"Faded": 1}


def test_a_memory_said_again_after_it_was_chosen_does_not_fade(agent):
    saved, chosen_at = agent.save("Keeps bees"), timezone.now()
    agent.save("Keeps bees")

    assert fade(agent, saved, idle_since=chosen_at) == "conflict"
    assert fade(agent, saved, idle_since=timezone.now()) == "updated"


def test_the_cap_fades_those_idle_for_longest_in_that_account(agent, neighbour):
    set_policy(agent, max_memories=3)
    agent.save("Be brief", kind="response_constraint")
    agent.save("Was in Rome", valid_until="2020-01-01")
    agent.save_all(["Keeps bees", "Plays chess", "Likes tea", "Rows"])
    neighbour.save_all(["Keeps bees", "Plays chess", "Likes tea"])
    agent.save("Keeps bees")

    assert upkeep(agent) == {"Faded": 2}
    assert (agent.list(), len(neighbour.list())) == (["Be brief", "Keeps bees", "Rows"], 3)


def test_an_explicit_constraint_never_fades_but_can_expire_be_corrected_and_be_forgotten(agent):
    set_policy(agent, fade_days=1, max_memories=1, delete_days=100)
    brief, metric = agent.save_all(["Be brief", "Use metric units"], kind="response_constraint")
    ending = agent.save("Answer in French", kind="response_constraint", valid_until=day(5))
    guessed = agent.save("Avoid emoji", kind="response_constraint", trust="automatic")

    with in_days(10):
        assert upkeep(agent) == {"Faded": 1}
        assert fade(agent, brief) == "conflict"
        assert (status(agent, guessed), status(agent, ending)) == ("faded", "expired")
        agent.replace(brief, "Be thorough")
        agent.forget(metric.memory)
        assert agent.list() == ["Be thorough"]


def test_faded_and_expired_text_is_deleted_after_its_time_and_nothing_is_blocked(agent):
    set_policy(agent, delete_days=30)
    agent.save("Likes tea")
    faded, member = agent.save("Keeps bees"), duplicate(agent, "Keeps bees")
    expired = agent.save("Is in Rome", valid_until=day(1))
    derived = agent.save("Is abroad", depends_on=[part(expired)])
    history = agent.save("Was in Oslo", valid_until="2001-01-01")
    assert upkeep(agent) == {"Merged": 1}
    fade(agent, faded)
    with in_days(29):
        assert (upkeep(agent), queue_chores(agent)) == ({}, [])

    with in_days(32):
        assert upkeep(agent) == {"Deleted": 5}

    assert {status(agent, each) for each in (faded, member, expired, derived, history)} == {"gone"}
    assert agent.list(status="all") == ["Likes tea"]
    assert "Keeps bees" not in agent.get("/export").text
    assert agent.save("Keeps bees", trust="automatic").outcome == "saved"


def test_a_summary_outlives_a_part_that_fades_and_is_deleted_until_the_part_is_forgotten(agent):
    set_policy(agent, delete_days=1)
    bees = agent.save("Keeps bees")
    summary = agent.save("Likes animals", kind="summary", depends_on=[part(bees)])
    fade(agent, bees)
    assert agent.list() == ["Likes animals"]
    with in_days(2):
        assert upkeep(agent) == {"Deleted": 1}
    assert agent.list(status="all") == ["Likes animals"]

    assert agent.forget(bees.memory).also_forgotten == [summary.memory]
    assert agent.list(status="all") == []


@pytest.mark.parametrize("first", ["fades", "goes stale"])
def test_reviving_does_not_make_a_stale_memory_good(agent, first):
    bees = agent.save("Keeps bees")
    summary = agent.save("Likes bees", depends_on=[part(bees)])
    steps = [lambda: fade(agent, summary), lambda: agent.replace(bees, "Keeps wasps")]
    for step in steps if first == "fades" else steps[::-1]:
        step()
    assert status(agent, summary) == "faded"
    refused(agent.commit("save", text="Likes insects", depends_on=[part(summary)]), 409, "conflict")

    assert ok(agent.commit("revive", **part(summary))).current.status == "stale"


def test_nothing_can_be_derived_from_a_faded_part_that_has_expired(agent):
    rome = agent.save("Is in Rome", valid_until=day(1))
    fade(agent, rome)
    agent.save("Is abroad", depends_on=[part(rome)])

    with in_days(2):
        refused(agent.commit("save", text="Is away", depends_on=[part(rome)]), 409, "conflict")


def test_a_memory_revived_after_it_was_chosen_is_not_deleted(agent):
    saved = agent.save("Keeps bees")
    fade(agent, saved)
    ok(agent.commit("revive", **part(saved)))

    assert withdraw(agent, saved, lapsed_before=timezone.now()) == "conflict"
    assert agent.list() == ["Keeps bees"]


def test_only_what_nobody_vouched_for_is_withdrawn_and_it_leaves_no_tombstone(agent):
    guess, confirmed = agent.save_all(["Keeps bees", "Likes tea"], trust="automatic")
    agent.save("Likes animals", depends_on=[part(guess)], trust="automatic")
    ok(agent.commit("confirm", **part(confirmed)))

    assert (withdraw(agent, guess), withdraw(agent, confirmed)) == ("forgotten", "conflict")

    assert agent.list(status="all") == ["Likes tea"]
    assert account_of(agent).forgot_at is None
    assert not Tombstone.objects.filter(account=account_of(agent)).exists()


def test_a_restore_brings_back_nothing_that_was_deleted_or_withdrawn(installation, tmp_path):
    agent = installation.agent()
    set_policy(agent, delete_days=1)
    bees, guess = agent.save("Keeps bees", key="bees"), agent.save("Likes tea", trust="automatic")
    agent.save("Likes animals", depends_on=[part(bees)])
    installation.pg_dump(tmp_path / "dump")
    fade(agent, bees)
    withdraw(agent, guess)
    with in_days(2):
        assert upkeep(agent) == {"Deleted": 1}

    installation.pg_restore(tmp_path / "dump")
    installation.restart()

    assert agent.save("Keeps bees", key="bees").current.status == "forgotten"
    assert agent.list(status="all") == ["Likes animals"]
    assert agent.save("Likes tea", trust="automatic").outcome == "saved"
    agent.forget(bees.memory)
    refused(agent.commit("save", text="Keeps bees", trust="automatic"), 409, "value_forgotten")


@pytest.mark.parametrize(("action", "expected"), [("forget", "gone"), ("replace", "stale")])
def test_a_change_to_a_part_reaches_past_what_retention_deleted(agent, action, expected):
    set_policy(agent, delete_days=1)
    bees = agent.save("Keeps bees")
    first = agent.save("Keeps bees and hens", depends_on=[part(bees)])
    second = agent.save("Keeps bees, hens and goats", depends_on=[part(first)])
    top = agent.save("Farms, with bees", depends_on=[part(second)])
    other = agent.save("Likes tea")
    fade(agent, first)
    fade(agent, second)
    with in_days(2):
        assert upkeep(agent) == {"Deleted": 2}
    assert status(agent, top) == "active"

    ok(agent.commit(action, **part(bees), **({"text": "Keeps wasps"} if action == "replace" else {})))

    assert (status(agent, top), status(agent, other)) == (expected, "active")


def test_a_shared_account_does_not_fade_though_its_use_is_not_counted(agent):
    set_policy(agent, fade_days=30, max_memories=1, max_age_days={"episode": 30})
    agent.save("Keeps bees")
    handbook = shared_account(agent, "handbook", [REFUNDS, SHIPPING])
    handbook.save("The depot was closed today", kind="episode")

    with in_days(31):
        upkeep(agent)
        assert (agent.list(), handbook.list()) == ([], [REFUNDS, SHIPPING])
