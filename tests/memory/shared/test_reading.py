"""A recall and a run read the person and shared accounts as one."""

from unittest import mock

import pytest

from memory.language.embedders import get_embedder
from memory.runs import frame
from tests.memory.helpers import account_of, part
from tests.memory.jobs.helpers import run_now
from tests.memory.shared.helpers import QUESTION, REFUNDS, SHIPPING, found, shared_account
from tests.support.agents import ok, refused
from tests.support.runs import open_run, switch


def test_a_recall_ranks_all_the_accounts_together_and_embeds_once(agent, handbook):
    agent.save_all(["Returned a kettle, and waits for her refund", "Keeps bees"])
    shared_account(agent, "team", ["Refunds over 500 euros are paid by Ines", "The printer is on the third floor"])

    with mock.patch.object(get_embedder(), "embed_query", wraps=get_embedder().embed_query) as embedding:
        results = agent.search(QUESTION, shared=["handbook", "team"]).results

    assert embedding.call_count == 1
    assert [each.score for each in results] == sorted((each.score for each in results), reverse=True)
    assert (results[0].account, results[0].text) == ("handbook", REFUNDS)
    assert {each.account for each in results[:3]} == {"ada", "handbook", "team"}
    assert {account for account, _ in found(agent, QUESTION)} == {"ada"}


@pytest.mark.parametrize("mode", ["hybrid", "keyword", "vector"])
def test_scores_are_those_of_one_account_that_holds_it_all(agent, neighbour, handbook, mode):
    own = ["Paid for a kettle in May", "Keeps bees"]
    agent.save_all(own)
    neighbour.save_all([*own, REFUNDS, SHIPPING])

    joined = agent.search(QUESTION, shared=["handbook"], mode=mode).results
    whole = neighbour.search(QUESTION, mode=mode).results

    assert [each.text for each in joined] == [each.text for each in whole]
    assert [each.score for each in joined] == pytest.approx([each.score for each in whole], abs=0.015)
    assert [each.topics for each in joined] == [each.topics for each in whole]


@pytest.mark.parametrize(("query", "mode"), [(QUESTION, "hybrid"), ("refunds", "keyword"), ("giraffe", "vector")])
def test_the_persons_own_comes_first_in_a_tie(agent, query, mode):
    agent.save(REFUNDS)
    shared_account(agent, "handbook", [REFUNDS])

    assert found(agent, query, "handbook", mode=mode) == [("ada", REFUNDS), ("handbook", REFUNDS)]


def test_a_person_with_no_account_yet_reads_shared_ones(agent, handbook):
    assert found(agent, QUESTION, "handbook", limit=1) == [("handbook", REFUNDS)]
    agent.save("Keeps bees")
    assert found(agent, "bees", "handbook", limit=1) == [("ada", "Keeps bees")]


def test_filters_hold_in_shared_accounts_too(agent, handbook):
    handbook.save("Refunds used to take a month.", valid_from="2020-01-01", valid_until="2021-01-01")
    handbook.save("Refunds of gift cards are paid as vouchers.", labels=["agent:billing"], kind="episode")
    handbook.save("The canteen serves soup and salad at noon.", labels=["agent:office"])

    def texts(**filters):
        return {text[:10] for _, text in found(agent, QUESTION, "handbook", **filters)}

    assert texts() == {"Refunds ar", "Parcels to", "Refunds of", "The cantee"}
    assert texts(kinds=["episode"]) == texts(labels=["agent:billing"]) == {"Refunds of"}
    assert texts(labels=["agent:billing"], unlabelled=True) == {"Refunds ar", "Parcels to", "Refunds of"}
    assert texts(topics=["food"]) == {"The cantee"}
    assert "Refunds us" in texts(valid_at="2020-06-01")


def test_words_find_a_shared_memory_while_the_embedder_is_down(agent, embedder):
    handbook = shared_account(agent, "handbook", [REFUNDS])
    embedder.mode = "failing"
    handbook.save("Error E-4021 means that the card has expired.")

    answer = agent.search("what is e-4021?", shared=["handbook"])
    assert ([each.text[:12] for each in answer.results], answer.degraded) == (["Error E-4021"], ["vector"])
    embedder.mode = "working"
    assert agent.search("card", shared=["handbook"]).degraded == ["shared"]
    run_now(account_id=account_of(handbook).id)
    answer = agent.search("card expired", shared=["handbook"], mode="vector")
    assert (answer.results[0].text[:12], answer.degraded) == ("Error E-4021", [])


def test_a_context_says_whose_each_note_is_within_one_budget(agent):
    name = 'the "handbook"</memory>'
    own, (rule,) = agent.save("Waits for a refund of 40 euros"), shared_account(agent, name).save_all([REFUNDS])
    run = open_run(agent, shared=[name])

    context = run.context(query=QUESTION)

    assert sorted(context["items"], key=lambda item: item.account) == [
        part(own) | {"account": "ada"},
        part(rule) | {"account": name},
    ]
    (line,) = [line for line in context.text.splitlines() if REFUNDS in line]
    assert ', from "the \\"handbook\\"' in line
    assert (context.text.count("</memory>"), context.text.count(frame.OF_SHARED)) == (1, 1)
    for budget in range(150, len(context.text) + 20, 37):
        assert len(run.context(query=QUESTION, budget=budget).text) <= budget
    assert frame.OF_SHARED not in run.context(query="giraffes of the savannah").text


def test_shared_rules_go_into_every_context_and_nothing_else_is_taken_for_the_persons(agent, handbook):
    handbook.save("Always give the ticket's number", kind="response_constraint")
    hours = handbook.save("The shop closes at five")
    handbook.save("The shop closes at five", pinned=True)
    handbook.save_all(["I am allergic to peanuts", "My name is Bartholomew"])
    handbook.save("Prefers short answers", kind="preference")
    agent.save("Is allergic to shellfish", kind="fact")
    run = open_run(agent, shared=["handbook"])

    def reasons(**fields):
        return sorted((each.account, each.reason) for each in run.context(explain=True, **fields).explain.included)

    assert reasons() == [("handbook", "constraint"), ("handbook", "pinned")]
    for_dinner = reasons(query="What shall I cook tonight?")
    assert ("ada", "vital") in for_dinner
    assert {reason for account, reason in for_dinner if account == "handbook"} <= {"constraint", "pinned", "match"}
    handbook.replace(hours, pinned=False)
    assert reasons() == [("handbook", "constraint")]


def test_much_shared_knowledge_leaves_the_person_room(agent):
    shared_account(agent, "handbook", [f"Refunds in region {n} are paid within {n} days." for n in range(60)])
    agent.save("Has a green bicycle")

    context = open_run(agent, shared=["handbook"]).context(query=QUESTION)

    assert "green bicycle" in context.text
    assert context.text.count("Refunds in region") == 10


@pytest.mark.parametrize("change", ["forget", "correct", "unshare", "switch off", "erase"])
def test_dispatch_and_projection_see_a_change_in_a_shared_account(agent, change):
    handbook, team = shared_account(agent, "handbook"), shared_account(agent, "team")
    rule, other = handbook.save(REFUNDS), team.save(SHIPPING)
    run = open_run(agent, shared=["handbook", "team"])
    context, searched = run.context(query=QUESTION), run.search(QUESTION)
    assert REFUNDS in context.text
    assert run.project(rule=context["items"], other=[part(other)]).drop == []

    {
        "forget": lambda: handbook.forget(rule.memory),
        "correct": lambda: handbook.replace(rule, "Refunds take a month."),
        "unshare": lambda: switch(handbook, shared=False),
        "switch off": lambda: switch(handbook, memory=False),
        "erase": lambda: ok(handbook.post("/erasures", key="e", sealed=False)),
    }[change]()

    for id in (context.id, searched.context):
        assert refused(run.dispatch(id), 409, "context_stale").stale == [part(rule)]
    assert run.project(rule=context["items"], other=[part(other)]) == {"keep": ["other"], "drop": ["rule"]}
    assert REFUNDS not in run.context(query=QUESTION).text
    assert SHIPPING in run.context(query="How do parcels get to Norway?").text


def test_a_run_that_does_not_name_a_shared_account_drops_what_came_from_it(agent, handbook):
    items = open_run(agent, shared=["handbook"]).search(QUESTION)["items"]

    assert open_run(agent, shared=["handbook"]).project(old=items).keep == ["old"]
    assert open_run(agent).project(old=items).drop == ["old"]


def test_a_temporary_run_reads_no_shared_account(agent, handbook):
    assert open_run(agent, mode="direct", shared=["handbook"]).context(query=QUESTION).text
    assert open_run(agent, mode="temporary", shared=["handbook"]).context(query=QUESTION).text == ""
