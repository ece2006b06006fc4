"""Several agents for one person: each reads its own memories and those without a label."""

import pytest

from tests.support.agents import ok
from tests.support.runs import open_run

BILLING = {"labels": ["agent:billing"], "read_labels": ["agent:billing"], "read_unlabelled": True}
COMMON, OWN, OTHERS = "Lives in Porto", "Pays by card in Porto", "Saw a doctor in Porto"


@pytest.fixture
def ada(agent):
    agent.save(COMMON)
    agent.save(OWN, labels=["agent:billing", "cards"])
    agent.save(OTHERS, labels=["agent:health"])
    return agent


def test_a_run_a_recall_and_a_list_read_the_agents_and_the_common_ones(ada):
    def texts(run):
        return {note.text for note in run.search("Porto").results}

    assert texts(open_run(ada, read_labels=["agent:billing"])) == {OWN}
    assert texts(open_run(ada, read_unlabelled=True)) == {COMMON, OWN, OTHERS}
    run = open_run(ada, **BILLING)
    assert texts(run) == {COMMON, OWN}
    context = run.context(query="Porto")
    assert (COMMON in context.text, OTHERS in context.text, ok(run.dispatch(context.id)).counted) == (True, False, 2)
    assert set(ada.recall("Porto", labels=["agent:billing"], unlabelled=True)) == {COMMON, OWN}
    assert ada.list(label="agent:billing", unlabelled=True) == [COMMON, OWN]


@pytest.mark.parametrize("action", ["replace", "supersede"])
def test_a_common_memory_stays_common_when_one_agent_changes_it(ada, action):
    message = "I live in Braga and pay in cash."
    run = open_run(ada, message, **BILLING)

    ok(run.commit(action, target=run.target(COMMON), text="Lives in Braga", quote=message))
    ok(run.commit(action, target=run.target(OWN), text="Pays in cash", quote=message))

    assert set(ada.list(label="agent:health", unlabelled=True)) == {"Lives in Braga", OTHERS}


def test_an_agent_forgets_a_subject_among_the_common_ones_and_learns_nothing_of_the_others(ada):
    message = "Forget everything about Porto."
    run = open_run(ada, message, **BILLING)

    plan = ok(run.tool("forget_about", about="Porto"))

    assert {each.text for each in plan.going.memories} == {COMMON, OWN}
    assert ok(run.tool("forget_about", "k", plan=plan.plan, quote=message)).status == "needs_confirmation"
