"""Topics, pins, recent changes, conversations, and what else is kept."""

import re
from functools import partial

import pytest
from django.test import override_settings
from playwright.sync_api import expect

from memory.models import Deployment
from memory.models.handling import FIRST_RELEASE
from tests.governance.portal.browsing import enter, go, row, says, texts
from tests.governance.portal.people import listed, propose, told
from tests.memory.helpers import part
from tests.support.agents import ok
from tests.support.browser import assert_accessible
from tests.support.embedding_server import EmbeddingServer
from tests.support.runs import open_run

pytestmark = pytest.mark.long


def test_a_long_list_is_grouped_by_topic(agent, neighbour, page):
    health = ["Has asthma", "Takes insulin for diabetes"]
    agent.save_all([*health, "أحب القهوة", *(f"Flew to Spain on holiday in {1990 + n}" for n in range(21))])
    neighbour.save("Has a migraine")
    enter(page, agent)
    expect(page.locator(".topics a")).to_have_text(["Health 2", "Travel 21", "Everything else 1"])
    assert_accessible(page)

    go(page, "Health 2")

    assert sorted(texts(page)) == health
    assert "health" not in f"{page.url} {page.title()}".lower()
    page.go_back()
    go(page, "Travel 21")
    go(page, "Next page")
    assert texts(page) == ["Flew to Spain on holiday in 1990"]


def test_a_pin_puts_a_memory_first_and_changes_nothing_else(agent, page):
    bees = agent.save("Keeps bees", trust="automatic")
    agent.save("Sells honey", depends_on=[part(bees)])

    go(enter(page, agent), "Pin", row(page, "Keeps bees"))

    assert texts(page) == ["Keeps bees", "Sells honey"]
    memory = agent.read(bees.memory)
    assert (memory.pinned, memory.revision, memory.trust) == (True, 1, "automatic")
    assert agent.list() == ["Keeps bees", "Sells honey"]
    assert_accessible(page)
    go(page, "Unpin")
    assert (texts(page), agent.read(bees.memory).pinned) == (["Sells honey", "Keeps bees"], False)


def test_a_pin_waits_for_the_upgrade_and_takes_no_memory_that_has_changed(agent, person):
    saved = agent.save("Keeps bees")
    path = f"/me/items/{saved.memory}/pin"
    pin, before = partial(person.post, path, person.form("/me/", path), pinned="on"), Deployment.objects.get()
    Deployment.objects.update(oldest_release=FIRST_RELEASE)
    try:
        assert told(pin()) == "upgrading"
    finally:
        before.save()
    agent.replace(saved, "Keeps wasps")

    assert (told(pin()), agent.read(saved.memory).pinned) == ("outdated", False)


def test_the_lists_and_search_work_while_the_embedder_is_down(agent, person):
    with EmbeddingServer() as embedder, override_settings(**embedder.settings()):
        embedder.mode = "failing"
        agent.save_all(["Keeps bees", "Drives a tractor"])

        assert listed(person.get()) == ["Drives a tractor", "Keeps bees"]
        assert listed(person.search("tract")) == ["Drives a tractor"]


def test_a_rewording_is_undone_and_the_pin_stays(agent, page):
    saved = agent.save("Keeps bees")
    said = "I have wasps in the shed."
    run = open_run(agent, said)
    ok(run.commit("replace", target=run.target("Keeps bees"), text="Keeps wasps", quote=said))
    go(enter(page, agent), "Pin")
    go(page, "Changes")
    says(page, re.compile("Keeps wasps.*Before.*Keeps bees.*Reworded.*By the assistant", re.S))
    assert_accessible(page)

    go(page, "Undo")

    says(page, "That change is undone.")
    assert (agent.list(), agent.read(saved.memory).pinned) == (["Keeps bees"], True)
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    go(page, "Memory")
    expect(row(page, "Keeps bees")).to_contain_text("The app saved this")


@pytest.mark.parametrize("by", ["the host", "learning"])
def test_undoing_a_supersede_leaves_only_the_old_fact_true(agent, page, by):
    old = agent.save("Lives in Leeds", kind="fact", valid_from="2019-01-01")
    if by == "learning":
        ok(
            agent.commit(
                "confirm", candidate=propose(agent, "Lives in York", replaces=part(old), valid_from="2020-01-01")
            )
        )
    else:
        agent.supersede(old, "Lives in York")
    go(enter(page, agent), "Changes")
    expect(page.get_by_role("listitem")).to_have_text([re.compile("York.*In place of.*Leeds", re.S)])

    go(page, "Undo")

    assert agent.list() == ["Lives in Leeds"]
    expect(row(page, "York")).to_contain_text("Taken back")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)


def test_an_undo_happens_once_and_never_by_half(agent, person):
    leeds, bees = agent.save_all(["Lives in Leeds", "Keeps bees"])
    york, _ = agent.supersede(leeds, "Lives in York"), agent.replace(bees, valid_until="2020-01-01")
    paths = [f"/me/items/{each.memory}/undo" for each in (york, bees)]
    move, ending = (partial(person.post, path, person.form("/me/recent", path)) for path in paths)
    agent.replace(york, "Lives in Hull")

    assert [told(move()), told(ending()), told(ending())] == ["outdated", "undone", "undone"]

    assert (agent.list(), agent.read(bees.memory).revision) == (["Keeps bees", "Lives in Hull"], 3)


def test_conversations_are_listed_apart_from_facts(agent, page):
    agent.save("Keeps bees")
    agent.save("Asked about quiet islands", kind="episode")

    assert texts(enter(page, agent)) == ["Keeps bees"]
    go(page, "Conversations")
    assert texts(page) == ["Asked about quiet islands"]
    assert_accessible(page)


def test_kept_messages_are_shown_until_they_are_forgotten(agent, neighbour, page):
    said = "I keep bees in my garden."
    saved = ok(agent.commit("confirm", candidate=propose(agent, "Keeps bees", said)))
    open_run(agent, "Where can I buy a veil?")
    open_run(neighbour, "Where can I buy a rook?")

    go(enter(page, agent), "Saved messages")

    expect(page.locator(".said")).to_have_text(["Where can I buy a veil?", said])
    expect(row(page, said)).to_contain_text("Kept until")
    assert_accessible(page)
    agent.forget(saved.memory)
    page.reload()
    expect(page.locator(".said")).to_have_text(["Where can I buy a veil?"])


def test_earlier_wordings_are_shown_once_each(agent, neighbour, page):
    redated = agent.replace(agent.save("Keeps bees"), valid_until="2999-01-01")
    agent.replace(agent.replace(redated, "Keeps wasps"), valid_until=None)
    agent.replace(agent.save("Plays chess"), "Plays go")
    neighbour.replace(neighbour.save("Rows"), "Sails")

    go(enter(page, agent), "Earlier wordings")

    expect(page.locator(".said")).to_have_text(["Plays chess", "Keeps bees"])
    assert_accessible(page)
    go(page, "See what it says now", row(page, "bees"))
    expect(page.get_by_label("What should")).to_have_value("Keeps wasps")
    expect(page.get_by_role("region", name="Earlier wordings").locator(".said")).to_have_text(["Keeps bees"])
