"""Times Keepwell as shipped over HTTP, interleaved with mem0 and LangGraph in process and with the floors.

Needs the `bench` dependency group. The peers and the floors use a second embedded PostgreSQL, with the same settings
and on the same disk. One account grows through the sizes. Of its memories five are constraints, a fifth preferences,
and the rest facts. Every save is new, and each operation asks each question once.
"""

import argparse
import os
import time
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import django
import numpy as np

from benchmarks import chart, sentences, throughput
from benchmarks.harness import Client, Json, keepwell, print_machine, print_table, require
from benchmarks.rivals import RESULTS, USER, Rivals, rivals
from benchmarks.timing import WARM_UP, Operations, Times, interleave, timed
from memory.language.embedders import get_embedder
from tests.support.servers import fresh_database, postgres_server

CONSTRAINTS = 5
SMALLEST = 100
# Each of ours, what it is compared with, and the ratio of p50 that it aims to stay under.
TARGETS = {
    "Recall": ("mem0 search", 0.7),
    "Save": ("mem0 add", 1.0),
    "Replay": ("mem0 search", 0.3),
    "Context without a query": ("mem0 search", 0.3),
    "Context with a query": ("Recall", 1.3),
    "Open a run and get its profile": ("mem0 search", 1.0),
    "Recall after a write": ("Recall, between those", 1.2),
}


def kind_of(number: int) -> str:
    return "response_constraint" if number < CONSTRAINTS else "fact" if number % 5 else "preference"


def reads(client: Client, peers: Rivals, size: int, calls: int) -> Times:
    questions = sentences.questions(WARM_UP + calls)
    opening = {"account": USER, "mode": "research"}
    run = client.post("runs", opening)["id"]
    client.save(USER, "Keeps bees", "replayed")

    def profile(id: str) -> None:
        require(len(client.post(f"runs/{id}/context", {})["items"]) > CONSTRAINTS, "a profile came back short")

    def open_run(turn: int) -> None:
        profile(client.post("runs", opening | {"user_message": questions[turn]}, f"run-{size}-{turn}")["id"])

    operations: Operations = {
        "Recall": lambda turn: recall(client, questions[turn]),
        "Replay": lambda _: require(
            client.save(USER, "Keeps bees", "replayed")["replayed"], "a replay was saved again"
        ),
        "Context without a query": lambda _: profile(run),
        "Context with a query": lambda turn: require(
            not client.post(f"runs/{run}/context", {"query": questions[turn]})["degraded"], "a context was degraded"
        ),
        "Open a run and get its profile": open_run,
        "mem0 search": lambda turn: peers.search("mem0", questions[turn]),
        "mem0 search, on Keepwell's file": lambda turn: peers.search("mem0", questions[turn], same_file=True),
        "LangGraph search": lambda turn: peers.search("LangGraph", questions[turn]),
        "LangGraph search, on Keepwell's file": lambda turn: peers.search("LangGraph", questions[turn], same_file=True),
        "Floor: embed a question, int8": lambda turn: peers.embedders.ours.embed(questions[turn]),
        "Floor: embed a question, fp32": lambda turn: peers.embedders.theirs.embed(questions[turn]),
        "Floor: a request without a key": lambda _: client.knock(),
        "Floor: one SELECT by key": lambda turn: peers.sql.execute(
            "SELECT * FROM floor WHERE id = %s", [turn]
        ).fetchone(),
    }
    return interleave(operations, calls)


def writes(client: Client, peers: Rivals, texts: Iterator[str], calls: int) -> Times:
    new, more = (list(islice(texts, WARM_UP + calls)) for _ in range(2))
    questions = sentences.questions(WARM_UP + calls)

    def save(text: str) -> None:
        require(not client.save(USER, text, text)["replayed"], "a save was a replay")

    operations: Operations = {
        "Save": lambda turn: save(new[turn]),
        "mem0 add": lambda turn: peers.add("mem0", new[turn]),
        "mem0 add, on Keepwell's file": lambda turn: peers.add("mem0", more[turn], same_file=True),
        "LangGraph put": lambda turn: peers.add("LangGraph", new[turn]),
        "LangGraph put, on Keepwell's file": lambda turn: peers.add("LangGraph", more[turn], same_file=True),
        "Floor: embed a memory, int8": lambda turn: peers.embedders.ours.embed(new[turn]),
        "Floor: embed a memory, fp32": lambda turn: peers.embedders.theirs.embed(new[turn]),
        "Floor: one committed INSERT": lambda turn: peers.sql.execute(
            "INSERT INTO floor (body) VALUES (%s)", [new[turn]]
        ),
    }
    times = interleave(operations, calls)
    both: Operations = dict.fromkeys(
        ["Recall after a write", "Recall, between those"], lambda turn: recall(client, questions[turn])
    )
    return times | interleave(both, calls, before={"Recall after a write": lambda turn: save(more[turn])})


def recall(client: Client, query: str) -> None:
    require(len(client.recall(USER, query, limit=RESULTS)) == RESULTS, "a recall came back short")


def load(client: Client, memories: list[Json]) -> float:
    """Returns batch loading's share of the embedder's own throughput, taken in turns on the same texts."""
    embedding = loading = 0.0
    for start in range(0, len(memories), 500):
        some = memories[start : start + 500]
        embedding += timed(get_embedder().embed_texts, [each["text"] for each in some])
        loading += timed(client.load, USER, some)
    loaded, embedded = (1000 * len(memories) / milliseconds for milliseconds in (loading, embedding))
    print(f"Loaded {loaded:.0f} a second; the embedder alone does {embedded:.0f}.")
    return embedding / loading


def report(size: int, times: Times, share: float) -> None:
    rows = []
    for name, samples in times.items():
        p50, p95 = np.percentile(samples, [50, 95])
        verdict = ""
        if name in TARGETS:
            peer, target = TARGETS[name]
            ratio = p50 / np.median(times[peer])
            verdict = f"{ratio:.2f} of {peer} (target {target}: {'met' if ratio <= target else 'missed'})"
        rows.append((name, f"{p50:.2f}", f"{p95:.2f}", verdict))
    rows.append(
        (
            "Batch load",
            "",
            "",
            f"{share:.2f} of the embedder's throughput (target 0.6: {'met' if share >= 0.6 else 'missed'})",
        )
    )
    print_table((f"{size:,} memories", "p50, ms", "p95, ms", "Ratio"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000], help="memories in the account")
    parser.add_argument("--calls", type=int, default=200, help="timed calls of each operation")
    parser.add_argument("--chart", type=Path, help="draw the p50s into this SVG or PNG file")
    options = parser.parse_args()
    if not 1 <= options.calls <= 5000 or min(options.sizes) < SMALLEST:
        parser.error(f"--calls must be from 1 to 5,000, and each of --sizes at least {SMALLEST}")
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    print_machine()
    print(f"mem0 {version('mem0ai')}, LangGraph's PostgreSQL store {version('langgraph-checkpoint-postgres')}")
    texts = iter(sentences.memories(max(options.sizes) + 2 * len(options.sizes) * (WARM_UP + options.calls)))
    results, held = {}, 0
    with postgres_server() as server, fresh_database(server) as url, rivals(url) as peers, keepwell() as client:
        peers.sql.execute("CREATE TABLE floor (id serial PRIMARY KEY, body text)")
        for size in sorted(options.sizes):
            stored = list(islice(texts, max(size - held, 1)))
            peers.fill(stored)
            # The service has dropped a connection that sat idle for that long.
            client.close()
            share = load(client, [{"text": text, "kind": kind_of(n)} for n, text in enumerate(stored, held)])
            # Let the databases finish what the loading left them to do.
            time.sleep(3)
            results[size] = reads(client, peers, size, options.calls) | writes(client, peers, texts, options.calls)
            report(size, results[size], share)
            held += len(stored) + 2 * (WARM_UP + options.calls)
        throughput.report(client, USER)
    if options.chart:
        chart.draw(results, options.chart)


if __name__ == "__main__":
    main()
