import pytest

from memory.models import RunMessage
from tests.governance.erasing import erase
from tests.memory.helpers import now, part
from tests.support.agents import ok, refused
from tests.support.installation import command
from tests.support.runs import open_run, set_policy, switch

ASKED = "Remember that I keep bees."
SWITCH_OFF = {"person": switch, "namespace": set_policy}


def check_that_it_has_no_tools(run):
    for response in (
        run.tool("search_memory", query="tea"),
        run.commit("save", text="keeps bees", quote=ASKED),
        run.post("intents", action="save", text="keeps bees"),
    ):
        refused(response, 403, "forbidden")


@pytest.mark.parametrize("cause", ["temporary", "default", *SWITCH_OFF])
def test_a_temporary_or_denied_run_reads_writes_and_embeds_nothing(agent, embedder, cause):
    saved = agent.save("likes tea")
    assert "likes tea" in open_run(agent).context(query="tea").text
    if cause in SWITCH_OFF:
        SWITCH_OFF[cause](agent, memory=False)
    elif cause == "default":
        set_policy(agent, default_memory=False)
    embedder.requests.clear()

    run = open_run(agent, ASKED, "temporary" if cause == "temporary" else "research")

    context = run.context(query="tea")
    assert (run.opened.memory, run.opened.tools) == ("denied", False)
    assert (context.text, context["items"], context.omitted) == ("", [], 0)
    assert ok(run.dispatch(context.id)).counted == 0
    assert run.project(old=[part(saved)]).drop == ["old"]
    check_that_it_has_no_tools(run)
    assert not RunMessage.objects.filter(run_id=run.id).exists()
    assert (embedder.requests, agent.list()) == ([], ["likes tea"])


def test_a_direct_run_gets_preferences_but_no_episodes_and_no_tools(agent):
    tea, trip = agent.save("likes tea"), agent.save("went to a tea farm", kind="episode")

    run = open_run(agent, ASKED, "direct")

    assert open_run(agent).context(query="tea")["items"] == [part(tea), part(trip)]
    assert (run.opened.memory, run.opened.tools, run.context(query="tea")["items"]) == ("granted", False, [part(tea)])
    check_that_it_has_no_tools(run)


@pytest.mark.parametrize("who", SWITCH_OFF)
def test_switching_off_stops_open_runs_but_does_not_deny_what_they_committed(agent, neighbour, outsider, who):
    run, beside = open_run(agent, ASKED), open_run(neighbour if who == "person" else outsider)
    saved = ok(run.commit("save", "k", text="likes tea", quote=ASKED))
    context = run.context()
    assert context["items"] == [part(saved)]

    SWITCH_OFF[who](agent, memory=False)

    refused(run.dispatch(context.id), 409, "context_stale")
    assert (run.context().text, ok(run.get()).memory, ok(beside.get()).memory) == ("", "denied", "granted")
    check_that_it_has_no_tools(run)
    assert ok(run.commit("save", "k", text="likes tea", quote=ASKED)) == saved | {"replayed": True}


def test_a_run_that_was_denied_stays_denied(agent):
    agent.save("likes tea")
    switch(agent, memory=False)
    denied = open_run(agent, key="turn")

    switch(agent, memory=True)

    assert (denied.context().text, open_run(agent, key="turn").opened.memory) == ("", "denied")
    assert "likes tea" in open_run(agent).context().text


def switches(agent):
    answer = ok(agent.get("/account"))
    return answer.memory, answer.learning


def test_a_switch_has_the_namespaces_default_until_the_person_sets_it(agent, neighbour):
    assert switches(agent) == (True, True)
    switch(agent, memory=True)

    set_policy(agent, default_memory=False, default_learning=False)

    assert (switches(agent), switches(neighbour)) == ((True, False), (False, False))
    assert ok(agent.request("PATCH", "/account?account=ada", json={"learning": True})).learning
    refused(agent.request("PATCH", "/account?account=bob", json={"account": "ada"}), 422, "invalid")
    refused(agent.request("PATCH", "/account", json={"account": "ada", "memory": "no"}), 422, "invalid")
    for other in (agent.with_key(["read"]), agent.with_key(account="bob")):
        refused(other.request("PATCH", "/account", json={"account": "ada", "memory": False}), 403, "forbidden")


def test_neither_an_erasure_nor_a_restore_switches_memory_back_on(installation, tmp_path):
    ada = installation.agent()
    erased, newer, returned, untouched = map(ada.on, ["bob", "cy", "di", "ed"])
    for each in (ada, erased, returned, untouched):
        each.save("likes tea")
    command("backup", tmp_path / "backup")
    for each in (ada, erased, newer, returned):
        switch(each, memory=False, learning=False)
    switch(returned, memory=True)
    erase(erased)
    assert switches(erased) == (False, False)

    installation.restore(tmp_path / "backup")

    assert [switches(each) for each in (ada, erased, newer)] == [(False, False)] * 3
    assert (switches(returned), switches(untouched)) == ((True, False), (True, True))
    assert open_run(erased).opened.memory == "denied"


def test_a_policy_change_keeps_the_other_fields_and_needs_an_unbound_govern_key(agent, outsider):
    set_policy(agent, context_budget=500)

    policy = set_policy(agent, tool_writes="intent")

    assert (policy.context_budget, policy.tool_writes) == (500, "intent")
    assert ok(outsider.request("GET", "/namespace")).context_budget == 4000
    for other in (agent.with_key(), agent.with_key(["govern"], account="ada")):
        refused(other.request("PATCH", "/namespace", json={"memory": False}), 403, "forbidden")


def test_a_policy_that_was_read_can_be_edited_and_sent_back_but_not_renamed(agent):
    edited = ok(agent.request("GET", "/namespace")) | {"context_budget": 500}

    assert ok(agent.request("PATCH", "/namespace", json=edited)) == edited
    refusal = refused(agent.request("PATCH", "/namespace", json=edited | {"name": "another"}), 422, "invalid")
    assert refusal.detail.startswith("name")


def test_a_bad_policy_names_its_field_and_changes_nothing(agent):
    before = ok(agent.request("GET", "/namespace"))
    bad = {"budget": 1, "context_budget": -1, "direct_kinds": ["x"], "tool_writes": "any", "memory": None}

    for name, value in (bad | {"token_seconds": 0, "quoted_commits": True, "run_seconds": "60"}).items():
        response = agent.request("PATCH", "/namespace", json={"search_results": 1, name: value})
        assert refused(response, 422, "invalid").detail.startswith(name)
    assert ok(agent.request("GET", "/namespace")) == before


def test_a_switch_issued_before_an_erasure_is_refused(agent):
    before = now()
    assert not switch(agent, memory=False, issued_at=before).memory
    erase(agent)

    late = agent.request("PATCH", "/account", json={"account": "ada", "memory": True, "issued_at": before})

    refused(late, 410, "partition_erased")
    assert not ok(agent.get("/account")).memory
