"""Each of the person's pages beside a recall, in one large account: python -m benchmarks.persons_page [MEMORIES]"""

import os
import statistics
import subprocess
import sys
from functools import partial

import django

from benchmarks import sentences
from benchmarks.harness import print_machine, print_table, require, temporary_folder
from benchmarks.timing import WARM_UP, interleave
from tests.support.servers import Service

CALLS = 20


def measure(service: Service, size: int) -> None:
    from tests.governance.portal.people import Person, preview
    from tests.support.agents import Agent, ok, over_http

    agent = Agent(over_http(service.url), service.create_key("bench"), "bench")
    filler = [sys.executable, "-m", "benchmarks.filler", "bench", agent.account, str(size)]
    subprocess.run(filler, env=service.env | {"DJANGO_SETTINGS_MODULE": "config.settings"}, check=True)
    person, questions = Person.of(agent, over_http(service.url)), sentences.questions(WARM_UP + CALLS)
    memory, form = ok(agent.get("/memories", limit=1)).results[0].id, person.form("/me/add")

    def get(path: str, turn: int) -> None:
        require(person.get(path).status_code == 200, f"{path} was refused")

    def search(turn: int) -> None:
        require(person.post("/me/search", form, words=questions[turn]).status_code == 200, "a search was refused")

    pages = {name: f"/me/{name}" for name in ("questions", "remembered", "past", "add", "settings", "erase")}
    pages |= {"home": "/me/", "change": f"/me/items/{memory}", "forget": preview(memory)}
    operations = {name: partial(get, path) for name, path in pages.items()}
    times = interleave({"recall": lambda turn: agent.recall(questions[turn]), "search": search, **operations}, CALLS)
    p50 = {name: statistics.median(samples) for name, samples in times.items()}
    rows = [(name, f"{ms:.1f}", f"{ms / p50['recall']:.1f}") for name, ms in p50.items()]
    print_table([f"With {size:,} memories", "p50, ms", "Times a recall"], rows)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    print_machine()
    with temporary_folder() as home, Service(home) as running:
        measure(running, int(sys.argv[1]) if sys.argv[1:] else 10_000)
