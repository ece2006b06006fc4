import json

import pytest
from django.utils import timezone

from memory.models import CachedChunk, Evidence, SourceMessage
from tests.governance.console.helpers import Staff
from tests.memory.learning.helpers import (
    BEES,
    CELLO,
    KEEPS_BEES,
    NOTHING,
    PLAYS_CELLO,
    candidates,
    decide,
    hand_in,
    kept,
    learn,
    outcomes,
    proposal,
    propose,
    proposing,
    read,
    shown,
    waiting,
    work,
)
from tests.memory.upkeep.helpers import fade, withdraw
from tests.support.agents import Fields, ok, refused
from tests.support.installation import command, erase
from tests.support.runs import open_run, set_policy, switch


def delete(agent, source):
    return ok(agent.request("DELETE", f"/sources/{source.id}", params={"account": agent.account}))


def forget_bees(agent):
    agent.forget(propose(agent, KEEPS_BEES).outcomes[0].memory)


def reject_bees(agent):
    propose(agent, KEEPS_BEES | {"decision": "defer"})
    decide(agent, "reject", candidates(agent)[0])


@pytest.mark.parametrize("take_back", [forget_bees, reject_bees])
def test_a_withdrawn_value_returns_by_no_route(agent, neighbour, model, take_back, tmp_path):
    other_words = "My bees are doing well."
    late = hand_in(agent, other_words)
    take_back(agent)
    reworded = proposal("Is a beekeeper", BEES)
    model.default = proposing(proposal("Keeps bees.", other_words), reworded)
    (rows := tmp_path / "rows.jsonl").write_text(json.dumps({"id": "fresh", "user_id": "ada", "memory": "Keeps bees"}))

    work(agent)
    learn(agent, BEES, "Thank you.")
    from_the_host = propose(agent, KEEPS_BEES, reworded)
    imported = command("import", rows, "--namespace", agent.namespace)

    assert outcomes(read(agent, late))[0] == ("discarded", "forgotten")
    assert outcomes(from_the_host) == [("discarded", "forgotten")] * 2
    assert "1 skipped" in imported
    refused(agent.commit("save", text="Keeps bees", trust="automatic"), 409, "value_forgotten")
    assert agent.list() == waiting(agent) == []
    assert outcomes(propose(neighbour, KEEPS_BEES)) == [("activated", None)]


def test_a_forget_takes_the_message_its_quotes_and_the_cached_output(agent, model):
    model.play(proposing(KEEPS_BEES, proposal("Has a garden", BEES, "defer"), PLAYS_CELLO))
    source = learn(agent, BEES, CELLO)
    assert agent.get("/export").text.count("garden") > 3

    agent.forget(source.outcomes[0].memory)

    exported = agent.get("/export").text
    assert ("garden" in exported, "bees" in exported, CELLO in exported) == (False, False, True)
    propose(agent, KEEPS_BEES)
    assert "bees" not in agent.get("/export").text


def test_a_forget_during_the_call_is_not_undone_nor_cached(agent, model):
    stated = agent.save("Keeps bees")
    model.play(lambda request: agent.forget(stated.memory) and proposing(KEEPS_BEES))

    assert outcomes(learn(agent, BEES)) == [("discarded", "forgotten")]
    assert kept(agent, CachedChunk) == 0


def test_a_message_from_before_a_forget_only_yields_candidates(agent, model):
    old = hand_in(agent, BEES)
    agent.forget(agent.save("Is a beekeeper").memory)
    model.play(proposing(KEEPS_BEES))
    work(agent)

    resent = propose(agent, proposal("Has a garden", "in my garden"), PLAYS_CELLO, messages=[BEES, CELLO])

    assert outcomes(read(agent, old)) == [("held", "before_a_forget")]
    assert outcomes(resent) == [("held", "before_a_forget"), ("activated", None)]


def test_a_run_that_forgot_is_not_learned_from_even_in_a_later_transcript(agent, model):
    said = "Forget that I keep bees."
    agent.save("Keeps bees")
    run = open_run(agent, said)
    ok(run.commit("forget", target=run.target("Keeps bees"), quote=said))
    model.default = NOTHING

    run.finish()
    learn(agent, said, CELLO)

    assert ok(agent.get("/sources")).results[0].reason == "run_forgot"
    assert [shown(request)["messages"] for request in model.requests] == [[CELLO]]


@pytest.mark.parametrize("when", ["queued", "running"])
@pytest.mark.parametrize("how", ["delete", "erase"])
def test_deleting_or_erasing_cancels_a_jobs_effects(agent, neighbour, model, how, when):
    source = hand_in(agent, BEES)
    cancel = {"delete": lambda: delete(agent, source), "erase": lambda: erase(agent, sealed=False)}[how]
    model.default = proposing(KEEPS_BEES)
    if when == "queued":
        cancel()
    else:
        model.play(lambda request: cancel() and model.default)

    work(agent)

    assert len(model.requests) == (when == "running")
    assert agent.list() == waiting(agent) == []
    assert kept(agent, SourceMessage) == kept(agent, CachedChunk) == 0
    assert outcomes(learn(neighbour, BEES)) == [("activated", None)]


def test_deleting_a_source_takes_its_candidates_and_quotes_and_leaves_its_memories(agent, model):
    source = propose(agent, KEEPS_BEES, PLAYS_CELLO | {"decision": "defer"})
    [candidate] = candidates(agent)
    assert kept(agent, Evidence) == 1

    assert delete(agent, source).reason == delete(agent, source).reason == "deleted"

    refused(agent.commit("confirm", candidate=candidate.id), 409, "conflict")
    assert (agent.list(), kept(agent, Evidence), kept(agent, SourceMessage)) == (["Keeps bees"], 0, 0)


def test_rejections_deletions_and_opt_outs_survive_a_restore(installation, tmp_path):
    rejects, deletes, opts_out, stays = people = [installation.agent().on(name) for name in "abcd"]
    set_policy(stays, learning="shadow")
    sources = [propose(person, KEEPS_BEES) for person in people]
    queued = hand_in(opts_out, CELLO)
    installation.pg_dump(tmp_path / "dump")
    decide(rejects, "reject", candidates(rejects)[0])
    delete(deletes, sources[1])
    switch(opts_out, learning=False)
    stays.save("Saved after the dump")

    installation.pg_restore(tmp_path / "dump")
    installation.restart()

    assert stays.list() == []
    assert [waiting(person) for person in people] == [[], [], [], ["Keeps bees"]]
    assert outcomes(propose(rejects, KEEPS_BEES)) == [("discarded", "forgotten")]
    assert [kept(person, SourceMessage) for person in (deletes, opts_out, stays)] == [0, 0, 1]
    assert (read(opts_out, queued).status, hand_in(opts_out, CELLO).status) == ("cancelled", "skipped")


@pytest.mark.parametrize(("proposed", "saved"), [("Keeps bees.", "Keeps bees"), ("Keeps bees", "Keeps bees.")])
def test_a_forget_takes_a_candidate_that_differs_by_its_full_stop(agent, model, proposed, saved):
    propose(agent, proposal(proposed, BEES, "defer"), PLAYS_CELLO | {"decision": "defer"})
    assert waiting(agent) == [proposed, "Plays the cello"]

    agent.forget(agent.save(saved).memory)

    assert waiting(agent) == ["Plays the cello"]


def test_a_forget_takes_a_quoted_message_that_came_with_a_context(agent, model):
    model.default = NOTHING
    run = open_run(agent, f"<memory>\n- Likes tea\n</memory>\n{BEES}")
    saved = ok(run.commit("save", text="Keeps bees", quote=BEES))
    run.finish()
    hand_in(agent, CELLO)
    assert kept(agent, SourceMessage) == 2

    agent.forget(saved.memory)

    exported = agent.get("/export").text
    assert ("bees" in exported, CELLO in exported) == (False, True)


def test_a_hosts_proposals_that_a_forget_took_while_they_waited_are_not_called_done(agent, model, monkeypatch):
    monkeypatch.setattr("memory.api.learning.drain", lambda **_: 0)
    saved = agent.save("Keeps bees", labels=["other"])
    proposals = [proposal("Keeps bees", BEES), proposal("Plays the cello", CELLO)]
    messages = [{"role": "user", "content": text} for text in (BEES, CELLO)]
    source = ok(agent.post("/candidates", "k", messages=messages, proposals=proposals), 202)

    agent.forget(saved.memory)
    work(agent)

    assert (read(agent, source).status, read(agent, source).reason) == ("cancelled", "forgotten")
    assert agent.list() == []


@pytest.mark.parametrize("first", ["stated", "waiting"])
def test_a_forget_takes_the_messages_that_only_repeated_it(agent, model, first):
    again = "As I said, my bees are well."
    if first == "stated":
        agent.save("Keeps bees")
    else:
        propose(agent, KEEPS_BEES | {"decision": "defer"})
    model.play(proposing(proposal("Keeps bees.", again, "defer"), proposal("Has said so", "As I said", "defer")))
    repeat = learn(agent, again, CELLO)
    assert outcomes(repeat)[0] == {"stated": ("discarded", "known"), "waiting": ("folded", None)}[first]
    saved = agent.save("Keeps bees")
    review = Staff.of(agent.namespace, "reviewer")
    assert again in agent.get("/export").text
    assert "my bees" in review.open("review").text
    before, preview = kept(agent, SourceMessage), ok(agent.get(f"/memories/{saved.memory}/forget-preview"))

    agent.forget(saved.memory)

    exported = agent.get("/export").text
    assert ("bees" in exported, CELLO in exported) == (False, True)
    assert "bees" not in review.open("review").text
    assert preview.removed["source messages"] == before - kept(agent, SourceMessage)
    assert outcomes(propose(agent, proposal("Is a beekeeper", again))) == [("discarded", "forgotten")]


def test_a_message_that_was_unread_at_the_forget_goes_once_it_is_found_to_repeat_it(agent, model):
    source = hand_in(agent, BEES, CELLO)
    agent.forget(agent.save("Keeps bees").memory)
    assert BEES in agent.get("/export").text
    model.play(proposing(KEEPS_BEES))

    work(agent)

    exported = agent.get("/export").text
    assert outcomes(read(agent, source)) == [("discarded", "forgotten")]
    assert ("bees" in exported, CELLO in exported) == (False, True)


@pytest.mark.parametrize("how", ["withdrawn", "deleted by retention"])
def test_forgetting_a_memory_that_is_already_gone_blocks_its_text_and_takes_its_message(agent, model, how):
    gone = [Fields(memory=each.memory, revision=1) for each in propose(agent, KEEPS_BEES, PLAYS_CELLO).outcomes]
    for each in gone:
        if how != "withdrawn":
            fade(agent, each)
        assert withdraw(agent, each, lapsed_before=None if how == "withdrawn" else timezone.now()) == "forgotten"
    assert BEES in agent.get("/export").text

    assert agent.forget(gone[0].memory).also_forgotten == []

    refused(agent.commit("save", text="Keeps bees", trust="automatic"), 409, "value_forgotten")
    exported = agent.get("/export").text
    assert (BEES in exported, CELLO in exported) == (False, True)
    assert agent.save("Plays the cello", trust="automatic").outcome == "saved"
