from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

from memory.runs.tools import QuotedChange, Search
from tests.memory.helpers import part
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.runs import open_run

ASKED = "Remember that I keep bees."


def every_route(run, context):
    return [
        run.get(),
        run.post("context"),
        run.dispatch(context.id),
        run.post("intents", action="save", text="keeps bees"),
        run.post("projection", items=[]),
        run.post("finish", outcome="failed"),
    ]


def test_a_run_is_out_of_reach_of_other_namespaces_other_accounts_and_its_own_model(agent, outsider):
    run = open_run(agent)
    context, bound_elsewhere = run.context(), agent.with_key(account="bob")

    for host, status in ((outsider, 404), (bound_elsewhere, 404), (run.model, 401), (agent.with_key(["govern"]), 403)):
        assert {each.status_code for each in every_route(run.held_by(host), context)} == {status}
    refused(bound_elsewhere.post("/runs", mode="research"), 403, "forbidden")
    assert {each.status_code for each in every_route(run.held_by(agent.with_key(account="ada")), context)} == {200}


def test_a_token_is_good_for_the_tools_alone_and_a_key_is_not(agent):
    run = open_run(agent)
    model, token = run.model, run.opened.token
    altered = [token[:n] + "AB"[token[n] == "A"] + token[n + 1 :] for n in range(4, len(token) - 1, 9)]

    for response in (
        model.get("/memories"),
        model.get("/account"),
        model.commit("save", text="keeps bees"),
        model.post("/runs", mode="research"),
        *(
            replace(agent, key=key).request("POST", "/tools/search_memory", json={"query": "bees"})
            for key in (agent.key, "kwr_", "kwr_A", token[:-8], *altered)
        ),
    ):
        refused(response, 401, "unauthenticated")
    assert run.search("bees").results == []


def test_a_token_can_do_no_more_than_its_key_and_dies_with_it(agent):
    agent.save("keeps hens")
    reader = agent.with_key(["read"])
    run, other = open_run(reader, ASKED), open_run(agent)
    assert run.search("hens").status == "found"
    refused(run.commit("save", text="keeps bees", quote=ASKED), 403, "forbidden")
    refused(run.post("intents", action="save", text="keeps bees"), 403, "forbidden")

    command("key", "revoke", reader.key)

    refused(run.tool("search_memory", query="hens"), 401, "unauthenticated")
    assert other.search("hens").status == "found"


def test_the_schemas_offer_exactly_the_arguments_that_the_tools_take(agent):
    tools = ok(agent.request("GET", "/tools")).results

    assert tools == ok(open_run(agent).model.request("GET", "/tools")).results
    assert {tool.name: set(tool.parameters.properties) for tool in tools} == {
        "search_memory": set(Search.model_fields),
        "commit_memory": set(QuotedChange.model_fields),
    }
    for tool in tools:
        Draft202012Validator.check_schema(tool.parameters)


@pytest.mark.parametrize("name", ["account", "memory", "revision", "trust", "labels", "intent", "issued_at"])
def test_no_argument_chooses_an_account_or_claims_permission(agent, name):
    run = open_run(agent, ASKED)

    for response in (
        run.tool("search_memory", query="bees", **{name: "bob"}),
        run.commit("save", text="keeps bees", quote=ASKED, **{name: "bob"}),
    ):
        assert f"{name}: there is no such field" in refused(response, 422, "invalid").detail


def test_a_target_comes_from_a_search_of_the_same_run_and_cannot_be_made_up(agent, neighbour):
    hidden = agent.save("keeps hens")
    for each in (agent, neighbour):
        each.save("keeps bees", labels=["hobby"])
    run = open_run(agent, "Forget it.", read_labels=["hobby"])
    target = run.target("keeps bees")
    assert hidden.memory not in str(run.search("hens"))

    for wrong in (
        hidden.memory,
        target.replace("t1.1-", "t0.1-"),
        target.replace("t1.1-", "t1.2-"),
        run.context().id,
        "t" + run.context().id[1:],
        open_run(agent).target("keeps bees"),
        open_run(neighbour).target("keeps bees"),
    ):
        refused(run.commit("forget", target=wrong, quote="Forget it."), 404, "not_found")
    refused(open_run(neighbour).post("intents", action="forget", **part(hidden)), 404, "not_found")
    ok(run.commit("forget", target=target, quote="Forget it."))
    assert (agent.list(), neighbour.list()) == (["keeps hens"], ["keeps bees"])


def test_read_labels_bound_all_that_a_run_reads(agent):
    both = agent.save("bills by the hour", labels=["work", "acme"])
    one = agent.save("bills by the day", labels=["work"])
    run = open_run(agent, read_labels=["work", "acme"])

    assert run.context()["items"] == run.context(query="bills")["items"] == run.search("bills")["items"] == [part(both)]
    assert run.context().omitted == 0
    assert run.project(inside=[part(both)], outside=[part(one)]) == {"keep": ["inside"], "drop": ["outside"]}


@pytest.mark.parametrize("action", ["save", "replace", "supersede", "retract"])
def test_labels_are_put_on_all_that_a_run_writes(agent, action):
    agent.replace(agent.save("keeps hens"), "keeps geese")
    run = open_run(agent, ASKED, labels=["chat"])
    target = None if action == "save" else run.target("keeps geese")

    receipt = ok(run.commit(action, text="keeps bees", target=target, quote=ASKED))

    memory = agent.read(receipt.memory)
    assert (memory.labels, memory.trust) == (["chat"], "explicit")
    assert memory.text == ("keeps hens" if action == "retract" else "keeps bees")
