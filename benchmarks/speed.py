"""Times save, recall and replay over HTTP, interleaved with mem0 in process and with the floors.

Needs the `bench` dependency group. mem0 and the floors use a second embedded PostgreSQL, with the same
settings and on the same disk. Every save is new and every question is asked once.
"""

import argparse
import random
import time
from collections.abc import Callable
from importlib.metadata import version

import numpy as np
import psycopg

from benchmarks import sentences
from benchmarks.harness import Client, keepwell, print_machine, print_table, require
from benchmarks.peers import FP32, MiniLM, mem0
from config import settings
from tests.support.servers import fresh_database, postgres_server

ACCOUNT = "ada"
WARM_UP = 20
RESULTS = 10
COMPARED_WITH = {"Keepwell save": "mem0 add", "Keepwell recall": "mem0 search", "Keepwell replay": "mem0 search"}

Operations = dict[str, Callable[[int], object]]


def interleave(operations: Operations, calls: int) -> dict[str, list[float]]:
    """Milliseconds for each call. Each round is shuffled, so that a busy moment falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in operations}
    shuffler = random.Random(0)
    for turn in range(WARM_UP + calls):
        for name in shuffler.sample(list(operations), len(operations)):
            started = time.perf_counter()
            operations[name](turn)
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: samples[WARM_UP:] for name, samples in times.items()}


def measure(client: Client, database_url: str, peer_file: str, size: int, calls: int) -> dict[str, list[float]]:
    texts = sentences.memories(size + WARM_UP + calls)
    stored, new, questions = texts[:size], texts[size:], sentences.questions(WARM_UP + calls)
    ours, theirs = MiniLM(settings.EMBEDDING_FILE), MiniLM(peer_file)

    with psycopg.connect(database_url, autocommit=True) as sql, mem0(database_url, theirs) as peer:
        sql.execute("CREATE EXTENSION IF NOT EXISTS vector")
        sql.execute("CREATE TABLE floor (id integer PRIMARY KEY, body text)")
        for text in stored:
            peer.add(text, user_id=ACCOUNT, infer=False)
        sql.execute("VACUUM ANALYZE")
        # The service has dropped the connection if it sat idle for that long.
        client.close()
        client.load(ACCOUNT, [{"text": text} for text in stored])

        def recall(turn: int) -> None:
            require(len(client.recall(ACCOUNT, questions[turn], limit=RESULTS)) == RESULTS, "a recall came back short")

        def search(turn: int) -> None:
            found = peer.search(questions[turn], filters={"user_id": ACCOUNT}, top_k=RESULTS)
            require(found["results"], "mem0 found nothing")

        def save(turn: int) -> None:
            require(not client.save(ACCOUNT, new[turn], f"save-{turn}")["replayed"], "a save was a replay")

        def replay(turn: int) -> None:
            require(client.save(ACCOUNT, new[turn], f"save-{turn}")["replayed"], "a replay was saved again")

        reads: Operations = {
            "Keepwell recall": recall,
            "mem0 search": search,
            "Floor: embed a question, Keepwell's file": lambda turn: ours.embed(questions[turn]),
            "Floor: embed a question, mem0's file": lambda turn: theirs.embed(questions[turn]),
        }
        writes: Operations = {
            "Keepwell save": save,
            "mem0 add": lambda turn: peer.add(new[turn], user_id=ACCOUNT, infer=False),
            "Floor: embed a memory, Keepwell's file": lambda turn: ours.embed(new[turn]),
            "Floor: embed a memory, mem0's file": lambda turn: theirs.embed(new[turn]),
            "Floor: one committed INSERT": lambda turn: sql.execute(
                "INSERT INTO floor VALUES (%s, %s)", (turn, new[turn])
            ),
        }
        replays: Operations = {
            "Keepwell replay": replay,
            "Floor: one SELECT by key": lambda turn: sql.execute(
                "SELECT body FROM floor WHERE id = %s", (turn,)
            ).fetchone(),
        }
        written = interleave(writes, calls)
        return interleave(reads | replays, calls) | written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000], help="memories in the account at the start")
    parser.add_argument("--calls", type=int, default=200, help="timed calls of each operation")
    parser.add_argument("--peer-file", default=FP32, help="the ONNX file that mem0 embeds with")
    options = parser.parse_args()
    if options.calls < 1 or min(options.sizes) < RESULTS:
        parser.error(f"--calls must be at least 1, and each of --sizes at least {RESULTS}")

    print_machine()
    print(f"Keepwell on {settings.EMBEDDING_FILE}, mem0 {version('mem0ai')} on {options.peer_file}")
    with postgres_server() as server:
        for size in options.sizes:
            with keepwell() as client, fresh_database(server) as database_url:
                times = measure(client, database_url, options.peer_file, size, options.calls)
            rows = []
            for name in sorted(times, key=lambda name: (name.startswith("Floor"), name)):
                p50, p95 = np.percentile(times[name], [50, 95])
                peer = COMPARED_WITH.get(name)
                ratio = f"{p50 / np.median(times[peer]):.2f} times {peer}" if peer else ""
                rows.append((name, f"{p50:.2f}", f"{p95:.2f}", ratio))
            print_table((f"{size:,} memories", "p50, ms", "p95, ms", "Ratio of p50"), rows)


if __name__ == "__main__":
    main()
