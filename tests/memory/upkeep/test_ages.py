"""Retention by kind and age."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.access import epochs
from memory.commits.commands import WithdrawOld
from memory.models import Deployment, Revision
from memory.upkeep import retention
from tests.memory.helpers import account_of, part
from tests.memory.learning.helpers import BEES, assistant, episodes, learn, user
from tests.memory.upkeep.helpers import duplicate, fade, in_days, inside, queue_chores, status, upkeep
from tests.support.agents import ok, refused
from tests.support.runs import open_run, set_policy
from tests.support.stolen import dumped_values, readable


def ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def test_a_kind_goes_at_its_age_used_or_not_and_other_kinds_stay(agent, outsider):
    set_policy(agent, max_age_days={"episode": 30})
    agent.save("Went to Rome", kind="episode")
    agent.save("Keeps bees", kind="fact")
    outsider.save("Went to Rome", kind="episode")
    with in_days(29):
        agent.save("Went to Oslo", kind="episode")
        run = open_run(agent)
        assert ok(run.dispatch(run.context(query="Rome").id)).counted == 3
        assert (upkeep(agent), queue_chores(agent)) == ({}, [])

    with in_days(31):
        assert (upkeep(agent), upkeep(outsider)) == ({"Deleted": 1}, {})

    assert agent.list(status="all") == ["Keeps bees", "Went to Oslo"]
    assert "Rome" not in agent.get("/export").text
    assert outsider.list() == ["Went to Rome"]


def test_nothing_that_happens_to_a_memory_gives_it_more_time(agent):
    set_policy(agent, max_age_days={"fact": 30})
    texts = ["Rows", "Likes tea", "Lives in Bern", "Plays chess", "Paints"]
    corrected, _, superseded, faded, revived = agent.save_all(texts, kind="fact")
    agent.save("Is allergic to nuts", kind="fact", pinned=True)
    agent.save("Will move", kind="fact", valid_from=ago(-90), observed_at=ago(-90))
    with in_days(29):
        agent.replace(corrected, "Sails")
        agent.save("Likes tea", kind="fact")
        agent.supersede(superseded, "Lives in Porto")
        fade(agent, faded)
        fade(agent, revived)
        ok(agent.commit("revive", **part(revived)))

    with in_days(31):
        assert upkeep(agent) == {"Deleted": 7}

        assert agent.list(status="all") == ["Lives in Porto"]
        assert agent.save("Likes tea", kind="fact", trust="automatic").outcome == "saved"
        assert upkeep(agent) == {}


def test_age_counts_from_when_it_was_said_and_goes_by_the_present_kind(agent):
    set_policy(agent, max_age_days={"episode": 30})
    agent.save("Went to Rome", kind="episode", observed_at=ago(31))
    agent.save("Went to Oslo", kind="episode", observed_at=ago(29))
    kept = agent.replace(agent.save("Got a dog", kind="episode", observed_at=ago(31)), kind="fact")

    assert upkeep(agent) == {"Deleted": 1}

    assert agent.list(status="all") == ["Went to Oslo", "Got a dog"]
    chosen_before = WithdrawOld(action="withdraw", memories=[kept.memory], kind="episode", before=timezone.now())
    assert inside(agent, chosen_before) == "conflict"


@pytest.mark.parametrize(("first_trust", "left"), [("explicit", []), ("automatic", ["Keeps bees"])])
def test_a_merged_memory_goes_at_its_own_age_or_with_its_survivor(agent, first_trust, left):
    set_policy(agent, max_age_days={"preference": 30})
    first = agent.save("Keeps bees", trust=first_trust)
    with in_days(20):
        duplicate(agent, "Keeps bees")
        assert upkeep(agent) == {"Merged": 1}

    with in_days(31):
        assert upkeep(agent) == {"Deleted": 2 - len(left)}

    assert (status(agent, first), agent.list(status="all")) == ("gone", left)


def test_a_summary_outlasts_its_episodes_until_its_own_limit_or_their_forget(agent):
    set_policy(agent, max_age_days={"episode": 30, "summary": 60})
    rome, oslo = agent.save_all(["Went to Rome", "Went to Oslo"], kind="episode")
    agent.save("Likes Italy", kind="summary", depends_on=[part(rome)])
    agent.save("Likes Norway", kind="summary", depends_on=[part(oslo)])
    with in_days(31):
        assert upkeep(agent) == {"Deleted": 2}
    assert agent.list() == ["Likes Italy", "Likes Norway"]

    agent.forget(rome.memory)
    assert agent.list() == ["Likes Norway"]
    with in_days(61):
        assert upkeep(agent) == {"Deleted": 1}


def test_memories_that_go_together_do_not_tie_each_others_dependents(agent):
    set_policy(agent, max_age_days={"episode": 30})
    bees, hens = agent.save_all(["Keeps bees", "Keeps hens"])
    for base, name in ((bees, "honey"), (hens, "eggs")):
        sold = agent.save(f"Sold {name}", kind="episode", depends_on=[part(base)])
        agent.save(f"Trades in {name}", kind="summary", depends_on=[part(sold)])
    with in_days(31):
        assert upkeep(agent) == {"Deleted": 2}

    agent.forget(bees.memory)

    assert agent.list() == ["Keeps hens", "Trades in eggs"]


def test_a_kept_conversation_goes_from_its_source_too_and_a_resent_one_stays_gone(agent):
    kept = {"learning": "automatic", "keep_conversations": True, "keep_replies": True}
    set_policy(agent, **kept, builtin_activates=False, max_age_days={"episode": 7})
    said = [user("What is a quokka?"), assistant("A quokka is a marsupial.")]
    learn(agent, *said, thread="chat")
    assert len(episodes(agent)) == 2

    with in_days(8):
        learn(agent, BEES)
        assert upkeep(agent) == {"Deleted": 2}

        export = agent.get("/export").text
        assert ("quokka" in export, '"source_message"' in export) == (False, True)
        learn(agent, *said, user("And a wombat?"), thread="chat")
        assert episodes(agent) == [BEES, "And a wombat?"]


def test_no_backup_restore_or_redelivery_brings_it_back(installation, tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "DELETED_AT_ONCE", 2)
    agent = installation.agent()
    agent.save("Keeps bees")
    for city in ("Rome", "Oslo", "Riga"):
        agent.save(f"Went to {city}", kind="episode", key=city)
    installation.pg_dump(tmp_path / "dump")
    stolen, epoch = dumped_values(installation.database_url), epochs.current()
    agent.save("Went to Bern", kind="episode", key="Bern")
    assert b"Went to Rome" in readable(stolen, epoch)
    set_policy(agent, max_age_days={"episode": 30})
    with in_days(31):
        assert upkeep(agent) == {"Deleted": 4}
    assert (b"Went to" in readable(stolen, epoch), b"Keeps bees" in readable(stolen, epoch)) == (False, True)

    installation.pg_restore(tmp_path / "dump")
    installation.restart()

    for city in ("Rome", "Oslo", "Riga", "Bern"):
        assert agent.save(f"Went to {city}", kind="episode", key=city).current.status == "forgotten"
    assert agent.list(status="all") == ["Keeps bees"]
    assert account_of(agent).rows(Revision).count() == 1

    Deployment.objects.update(oldest_release="0.1.0")
    refused(agent.request("PATCH", "/namespace", json={"max_age_days": {"episode": 1}}), 409, "upgrade_unfinished")
    assert ok(agent.request("PATCH", "/namespace", json={"max_age_days": {}})).max_age_days == {}


@pytest.mark.parametrize("limits", [{"episodes": 30}, {"episode": 0}, {"episode": "30"}, {"episode": None}, 30, None])
def test_a_limit_that_cannot_be_read_is_refused(agent, limits):
    problem = refused(agent.request("PATCH", "/namespace", json={"max_age_days": limits}), 422, "invalid")

    assert problem.detail.startswith("max_age_days")
