import io
import os
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from memory.jobs.running import drain
from tests.client.chats import change, commit, search, seen_in
from tests.memory.helpers import ref_of
from tests.support.model_server import ModelServer, Reply
from tests.support.providers import ProviderServer

ROOT = Path(__file__).parents[2]
FRAMEWORKS = ["openai_agents", "pydantic_ai", "langchain", "claude"]


def python(*arguments, input="", **env):
    env = {"PATH": os.environ["PATH"], **env}
    done = subprocess.run(
        [sys.executable, *arguments], input=input, env=env, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_tutorial_prints_what_it_shows(service, agent, model):
    page = (ROOT / "docs/start/tutorial.md").read_text()
    program, shown = ("".join(re.findall(rf"```{kind}\n(.*?)```", page, re.S)) for kind in ("python", "text"))
    model.play(
        commit("save", text="Wants distances in miles", quote="give me distances in miles"),
        "I will.",
        "About 170 miles from Lisbon.",
        search("home"),
        change("forget", "Lisbon", quote="forget where I live"),
        "It is forgotten.",
        "I do not know.",
    )
    addresses = {"KEEPWELL_URL": service.url, "OPENAI_BASE_URL": model.url}

    key = agent.with_key(scopes=["read", "write", "govern"]).key

    with ThreadPoolExecutor(1) as pool:
        printed = pool.submit(python, "-c", program, KEEPWELL_KEY=key, OPENAI_API_KEY="k", MODEL="gpt", **addresses)
        # This service has no worker.
        while not wait([printed], timeout=0.05).done:
            drain(account_id=ref_of(agent.on("noor")), handler="learn")

    assert printed.result() == shown

    assert all(word in str(model.requests[2]["input"][0]) for word in ("Lisbon", "miles"))
    assert ["Lisbon" in str(request) for request in model.requests[3:]] == [True, True, False, False]


@pytest.mark.parametrize(
    "server", [ProviderServer, pytest.param(ModelServer, id="no responses", marks=pytest.mark.long)]
)
def test_the_chat_example_remembers_and_outlives_a_failing_model(service, agent, server):
    with server() as model:
        model.play(commit("save", text="Likes oolong", quote="I love oolong."), Reply(status=400), "Oolong, of course.")
        options = ["--base-url", model.url, "--model", "m", "--account", "ada", "--keepwell", service.url]

        said = python(ROOT / "examples/chat.py", *options, input="I love oolong.\n\nTea?\n", KEEPWELL_KEY=agent.key)

    assert said.splitlines() == ["[The model failed: BadRequestError]", "[memory: saved]", "Oolong, of course."]
    assert '\\"Likes oolong\\"\\n</memory>' in seen_in(model.requests[-1])


def test_the_guide_shows_each_frameworks_example_whole():
    page = (ROOT / "docs/guides/frameworks.md").read_text()
    programs = [(ROOT / f"examples/with_{name}.py").read_text() for name in FRAMEWORKS]

    assert [(f"```python\n{each}```" in page, each.count("\n") < 20) for each in programs] == [(True, True)] * 4


@pytest.mark.parametrize("name", FRAMEWORKS)
@pytest.mark.parametrize("way", ["here", pytest.param("as a program", marks=pytest.mark.long)])
def test_a_frameworks_example_remembers_and_forgets(service, agent, model, monkeypatch, capsys, name, way):
    """Importing a framework takes seconds, so by default the example runs in this process."""
    path, lines = ROOT / f"examples/with_{name}.py", "I love oolong.\nTea?\nForget my tea.\nTea?\n"
    env = {"KEEPWELL_URL": service.url, "KEEPWELL_KEY": agent.with_key().key, "MODEL": "scripted"}
    env |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "k", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    env |= {"ANTHROPIC_BASE_URL": model.origin, "ANTHROPIC_API_KEY": "k", "LANGSMITH_TRACING": "false"}
    save, forget = (
        commit("save", text="Likes oolong", quote="I love oolong."),
        change("forget", "oolong", quote="Forget my tea."),
    )
    model.play(save, "Noted.", "Have oolong.", search("tea"), forget, "Done.", "Any tea.")

    if way == "here":
        for setting, value in env.items():
            monkeypatch.setenv(setting, value)
        monkeypatch.setattr(sys, "stdin", io.StringIO(lines))
        runpy.run_path(str(path))
    said = capsys.readouterr().out if way == "here" else python(path, input=lines, **env)

    assert said.splitlines() == ["Noted.", "Have oolong.", "Done.", "Any tea."]
    assert ["Likes oolong" in seen_in(model.requests[2]), "oolong" in seen_in(model.requests[-1])] == [True, False]
