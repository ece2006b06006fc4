"""Times opening a run and getting its profile over HTTP, interleaved with one mem0 search in process.

Needs the `bench` dependency group. Each run is opened under a new idempotency key with a message, as a host would.
Of the account's memories five are constraints, a fifth are preferences, and the rest are facts.
"""

import argparse
from importlib.metadata import version

import numpy as np
import psycopg

from benchmarks import sentences
from benchmarks.harness import Client, Json, keepwell, print_machine, print_table, require
from benchmarks.peers import FP32, MiniLM, mem0
from benchmarks.speed import ACCOUNT, RESULTS, WARM_UP, interleave
from config import settings
from tests.support.servers import fresh_database, postgres_server

CONSTRAINTS = 5
SMALLEST = 100
PEER = "mem0 search"


def kind_of(position: int) -> str:
    return "response_constraint" if position < CONSTRAINTS else "fact" if position % 5 else "preference"


def measure(client: Client, database_url: str, peer_file: str, size: int, calls: int) -> dict[str, list[float]]:
    stored, questions = sentences.memories(size), sentences.questions(WARM_UP + calls)

    with psycopg.connect(database_url, autocommit=True) as sql, mem0(database_url, MiniLM(peer_file)) as peer:
        for text in stored:
            peer.add(text, user_id=ACCOUNT, infer=False)
        sql.execute("VACUUM ANALYZE")
        # The service has dropped the connection if it sat idle for that long.
        client.close()
        client.load(ACCOUNT, [{"text": text, "kind": kind_of(position)} for position, text in enumerate(stored)])

        def begin(turn: int, name: str, request: Json) -> None:
            opening = {"account": ACCOUNT, "mode": "research", "user_message": questions[turn]}
            run = client.post("runs", opening, f"{name}-{turn}")
            context = client.post(f"runs/{run['id']}/context", request)
            require(not run["replayed"], "a run was a replay")
            require(len(context["items"]) > CONSTRAINTS and not context["degraded"], "a context came back short")

        def search(turn: int) -> None:
            found = peer.search(questions[turn], filters={"user_id": ACCOUNT}, top_k=RESULTS)
            require(found["results"], "mem0 found nothing")

        return interleave(
            {
                "Keepwell: open a run, get its profile": lambda turn: begin(turn, "profile", {}),
                "Keepwell: open a run, get a context for a query": lambda turn: begin(
                    turn, "query", {"query": questions[turn]}
                ),
                PEER: search,
            },
            calls,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000], help="memories in the account")
    parser.add_argument("--calls", type=int, default=200, help="timed calls of each operation")
    parser.add_argument("--peer-file", default=FP32, help="the ONNX file that mem0 embeds with")
    options = parser.parse_args()
    if options.calls < 1 or min(options.sizes) < SMALLEST:
        parser.error(f"--calls must be at least 1, and each of --sizes at least {SMALLEST}")

    print_machine()
    print(f"Keepwell on {settings.EMBEDDING_FILE}, mem0 {version('mem0ai')} on {options.peer_file}")
    with postgres_server() as server:
        for size in options.sizes:
            with keepwell() as client, fresh_database(server) as database_url:
                times = measure(client, database_url, options.peer_file, size, options.calls)
            rows = []
            for name, samples in times.items():
                p50, p95 = np.percentile(samples, [50, 95])
                rows.append((name, f"{p50:.2f}", f"{p95:.2f}", f"{p50 / np.median(times[PEER]):.2f}"))
            print_table((f"{size:,} memories", "p50, ms", "p95, ms", f"p50 against {PEER}"), rows)


if __name__ == "__main__":
    main()
