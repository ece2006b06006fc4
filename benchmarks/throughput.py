"""Requests a second from many clients at once. Any answer but a 200 ends the benchmark."""

import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from benchmarks import sentences
from benchmarks.harness import Client, print_table
from benchmarks.timing import timed

CLIENTS = 16
SECONDS = 8


def report(like: Client, account: str) -> None:
    questions, texts = sentences.questions(5000), sentences.memories(5000)
    operations: dict[str, Callable[[Client, int, int], object]] = {
        "Recall, all in the one account": lambda client, who, n: client.recall(
            account, questions[(who * 300 + n) % 5000]
        ),
        "Save, each to its own account": lambda client, who, n: client.save(
            f"own-{who}", texts[n % 5000], uuid.uuid4().hex
        ),
    }
    rows = []
    for name, operation in operations.items():
        started = time.monotonic()

        def work(
            who: int, operation: Callable[..., object] = operation, until: float = started + SECONDS
        ) -> list[float]:
            times: list[float] = []
            with closing(like.another()) as client:
                while time.monotonic() < until:
                    times.append(timed(operation, client, who, len(times)))
            return times

        with ThreadPoolExecutor(CLIENTS) as pool:
            times = np.concatenate(list(pool.map(work, range(CLIENTS))))
        p50, p95 = np.percentile(times, [50, 95])
        rows.append((name, f"{len(times) / (time.monotonic() - started):.0f}", f"{p50:.0f}", f"{p95:.0f}"))
    print_table((f"{CLIENTS} clients, no errors", "A second", "p50, ms", "p95, ms"), rows)
