"""What holds in every framework."""

import asyncio
import json
import pickle
import subprocess
import sys
import threading
from dataclasses import replace

import httpx
import pytest
from keepwell_client import AsyncKeepwell, Unauthenticated

from memory.jobs.running import drain
from memory.models import Run
from tests.client.chats import change, commit, results_in, search, seen_in
from tests.client.frameworks import AgentsApp, AgentsSessionApp, ClaudeApp, LangChainApp, PydanticApp, run
from tests.client.proxy import answer
from tests.client.test_examples import ROOT
from tests.memory.helpers import ref_of
from tests.support.model_server import Reply, calls, tool_call

APPS = [AgentsApp, PydanticApp, LangChainApp, ClaudeApp]
each_app = pytest.mark.parametrize("kind", APPS)


def seen(model):
    return seen_in(model.requests[-1])


def among(words, model):
    return [word for word in words.split() if word in seen(model)]


def thinking(reply, thought):
    return replace(reply, thinking=thought)


def outcomes(agent):
    return list(Run.objects.filter(account_id=ref_of(agent)).order_by("created_at").values_list("outcome", flat=True))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("kind", "api", "how"),
    [
        *((kind, "responses", "ask") for kind in APPS),
        *(slow(kind, "responses", "stream") for kind in [AgentsSessionApp, *APPS[1:]]),
        *(slow(kind, "responses", "aask") for kind in [AgentsSessionApp, *APPS]),
        *(slow(AgentsApp, api, how) for api, how in [("responses", "stream"), ("deepseek", "ask")]),
        *(slow(PydanticApp, api, "ask") for api in ("claude", "deepseek")),
        *(slow(LangChainApp, api, how) for api in ("claude", "chat") for how in ("ask", "stream")),
    ],
)
def test_remember_use_correct_forget(kw, model, agent, tmp_path, kind, api, how):
    stored = {"path": tmp_path / "sessions.db"}
    kw.save("ada", "Likes jazz")

    def say(text, *replies):
        # All that a new process would have.
        return kind(kw, model, api, stored).say(text, *replies, how=how)

    say("Good morning.", "A fine morning for jazz.")
    wish = "Remember that I live in Berlin."
    save = commit("save", text="Lives in Berlin", kind="fact", quote=wish)
    assert say(wish, thinking(save, "So Berlin it is."), "Berlin, noted.") == "Berlin, noted."
    assert "So Berlin it is." in seen(model) or api == "chat"

    say("How is the weather?", thinking(calls("weather", city="Berlin"), "Berlin again."), "Berlin is sunny.")
    assert '\\"Lives in Berlin\\"\\n' in seen(model)
    assert results_in(model.requests[-1])[-1] == "Sunny in Berlin"

    wish = "That is wrong, I live in Lisbon."
    say(wish, search("home"), change("replace", "Berlin", text="Lives in Lisbon", quote=wish), "Lisbon, then.")
    assert among("Berlin Lisbon", model) == ["Lisbon"]
    say("And the weather there?", thinking(calls("weather", city="Lisbon"), "Lisbon now."), "Lisbon is sunny.")
    assert among("Berlin Lisbon", model) == ["Lisbon"]

    wish = "Forget that I live in Lisbon."
    say(wish, search("Lisbon"), change("forget", "Lisbon", "Lisbon must go.", quote=wish), "Lisbon is forgotten.")
    assert seen(model).count("Lisbon") == 1
    say("Where do I live?")

    assert among("Berlin Lisbon jazz fine #keepwell", model) == ["jazz", "fine"]
    assert [memory.text for memory in kw.list_memories("ada")] == ["Likes jazz"]
    assert (outcomes(agent), model.refusals) == (["answered"] * 7, [])


@each_app
def test_it_learns_only_from_the_person_and_a_forget_from_outside_reaches_the_history(kw, model, agent, kind):
    kw.change_namespace(learning="automatic")
    app = kind(kw, model)
    app.say("I am allergic to peanuts.", "I am a vegan.")
    app.say("I live in Leeds.", calls("weather", city="Leeds"), "Leeds is sunny.")
    drain(account_id=ref_of(agent), handler="learn")
    learned = {memory.text: memory for memory in kw.list_memories("ada")}
    assert {text: memory.trust for text, memory in learned.items()} == {
        "I am allergic to peanuts.": "automatic",
        "I live in Leeds.": "automatic",
    }
    app.say("Where is my home?", search("home"), "In Leeds.")
    assert "Leeds" in results_in(model.requests[-1])[-1]

    kw.forget("ada", learned["I live in Leeds."].id)
    app.say("And now?")

    assert among("Leeds peanuts vegan", model) == ["peanuts", "vegan"]


@each_app
def test_one_agent_serves_several_people_at_once(kw, service, model, agent, kind):
    people, together = ["ada", "bob", "eve"], threading.Barrier(3, timeout=60)
    for name in people:
        kw.save(name, f"Is called {name}")

    def reply(request):
        together.wait()
        (name,) = [name for name in people if f"Is called {name}" in seen_in(request)]
        return name if results_in(request) else commit("save", text=f"Owns {name}.org", quote=f"I own {name}.org")

    async def talk():
        async with httpx.AsyncClient(trust_env=False, verify=False) as http:
            app = kind(AsyncKeepwell(service.url, agent.key, http=http), model)
            return await asyncio.gather(*(app.aask(f"I own {name}.org", name) for name in people))

    model.default = reply

    assert run(talk()) == people
    for name in people:
        assert [memory.text for memory in kw.list_memories(name)] == [f"Is called {name}", f"Owns {name}.org"]


@pytest.mark.parametrize("kind", [APPS[0], *map(slow, APPS[1:])])
def test_a_correction_spares_the_work_of_its_own_turn(kw, model, kind):
    kw.save("ada", "Lives in Berlin", kind="fact")
    wish = "I have moved to Porto. How is the weather?"

    def both(request):
        moving = change("supersede", "Berlin", text="Lives in Porto", quote="I have moved to Porto.")(request)
        return Reply(calls=[*moving.calls, tool_call("weather", {"city": "Porto"})])

    kind(kw, model).say(wish, search("home"), both)

    assert ("Sunny in Porto" in results_in(model.requests[-1]), "Berlin" in seen(model)) == (True, False)


@each_app
def test_a_turn_makes_one_request_before_the_model_is_called(kw, flaky, proxy, model, kind):
    app = kind(flaky, model)
    kw.save("ada", "Likes oolong")
    app.say("Hello")
    proxy.seen.clear()

    app.say("Hello again")

    # That SDK asks which tools there are before it shows the history.
    before = ["turns", "model-calls"] if kind is AgentsApp else ["turns"]
    assert [each.path.rpartition("/")[2] for each in proxy.seen] == [*before, "finish"]
    assert ("oolong" in seen(model), "search_memory" in str(model.requests[-1]["tools"])) == (True, True)
    kw.change_account("ada", memory=False)
    app.say("Hello")
    assert ("oolong" in seen(model), "search_memory" in str(model.requests[-1]["tools"])) == (False, False)


@pytest.mark.long
@each_app
def test_options_reach_the_turn_and_failures_reach_the_host(kw, flaky, proxy, connect, model, agent, kind):
    app = kind(flaky, model, labels=["chat"], context_in="system", tool_schemas="strict")
    app.say("I like oolong.", commit("save", text="Likes oolong", quote="I like oolong."), "Oolong, yes.")
    app.say("Hello")
    request = model.requests[-1]
    assert [memory.labels for memory in kw.list_memories("ada")] == [["chat"]]
    assert "<memory>" in json.dumps(request.get("system") or request.get("instructions") or request["input"][0])

    proxy.on("/turns", answer(502))
    app.say("Hello")
    assert among("olong search_memory", model) == []
    assert ("cannot be read" in seen(model), "search_memory" in str(model.requests[-1]["tools"])) == (True, False)

    with pytest.raises(Exception, match="400"):
        app.say("Hello", Reply(status=400))
    with pytest.raises(Unauthenticated):
        kind(connect(key="wrong"), model).say("Hello")
    assert outcomes(agent) == ["answered", "answered", "failed"]


@pytest.mark.long
@pytest.mark.parametrize("kind", [AgentsSessionApp, *APPS])
def test_another_process_blanks_a_stored_history(kw, service, model, agent, tmp_path, kind):
    app = kind(kw, model, stored={"path": tmp_path / "sessions.db"})
    app.say("Good morning.", "A fine one.")
    app.say("I keep bees.", commit("save", text="Keeps bees", quote="I keep bees."), search("bees"), "Bees!")
    kw.forget("ada", next(kw.list_memories("ada")).id)
    program = """if True:
        import pickle, sys, types, keepwell_client
        kind, stored, service, key, origin = pickle.load(sys.stdin.buffer)
        model = types.SimpleNamespace(origin=origin, url=f"{origin}/v1")
        kind(keepwell_client.Keepwell(service, key), model, stored=stored).ask("What do I keep?", "ada")"""
    handed = pickle.dumps((kind, app.stored, service.url, agent.key, model.origin))

    subprocess.run([sys.executable, "-c", program], input=handed, cwd=ROOT, env={}, check=True, timeout=300)

    assert among("bees Bees fine keep?", model) == ["fine", "keep?"]
