"""Searches a whole namespace over HTTP, while it watches the worker's memory and times a neighbour's recalls.

It looks for a word that about one memory in twelve holds, or with --rare for a name that five do.
"""

import argparse
import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing

import django
import numpy as np
import psycopg

from benchmarks import filler, sentences
from benchmarks.fairness import MEMORIES, USUAL_RECALLS, time_recalls
from benchmarks.footprint import pss_megabytes
from benchmarks.harness import Client, print_machine, print_table, require, temporary_folder
from config.embedded.home import Home
from tests.support.servers import Service, processes

NAME, WORD = "Zelda Quill", "kayak"
HOLDERS = 5
POLL_SECONDS = 0.5
AIM = 2


def start_filler(env: dict[str, str]) -> None:
    os.environ.update(env, DJANGO_SETTINGS_MODULE="config.settings")
    django.setup()


def fill(service: Service, accounts: int, each: int) -> None:
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), start_filler, (service.env,)) as pool:
        list(
            pool.map(
                filler.fill, ["bench"] * accounts, map(str, range(accounts)), [sentences.memories(each)] * accounts
            )
        )
    with psycopg.connect(Home(service.home).database_url, autocommit=True) as sql:
        sql.execute("VACUUM ANALYZE")
        sql.execute("CHECKPOINT")


def search(client: Client, text: str, worker: list[int], over: threading.Event) -> tuple[float, list[float], int]:
    """Its seconds, the worker's megabytes as it went on, and its number of results."""
    client.close()
    started, memory = time.perf_counter(), [pss_megabytes(worker)]
    try:
        page = client.ask("POST", "searches", {"text": text})
        while page["status"] == "running":
            time.sleep(POLL_SECONDS)
            memory.append(pss_megabytes(worker))
            page = client.ask("GET", f"searches/{page['id']}?limit=1")
    finally:
        over.set()
    seconds, found = time.perf_counter() - started, len(page["results"])
    require(page["status"] == "done" and not page["not_searched"], "a search did not read every account")
    while page["next"]:
        page = client.ask("GET", f"searches/{page['id']}?limit=500&cursor={page['next']}")
        found += len(page["results"])
    return seconds, memory, found


def measure(service: Service, client: Client, neighbour: Client, text: str, expected: int) -> list[object]:
    usual, errors = time_recalls(neighbour, lambda made: made < 2 * USUAL_RECALLS)
    require(not errors, "a recall failed with nothing beside it")
    over = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(search, client, text, processes(service, "worker"), over)
        beside, errors = time_recalls(neighbour, lambda _: not over.is_set())
        seconds, memory, found = running.result()
    require(found == expected, f"a search had {found:,} results, and not {expected:,}")
    before, during = np.percentile(usual, 95), np.percentile(beside, 95)
    ratio = f"{during / before:.1f}" + (", missed" if errors or during > AIM * before else "")
    peaks = [f"{max(memory[: 1 + len(memory) * quarter // 4]):.0f}" for quarter in range(5)]
    return [text, f"{found:,}", f"{seconds:.1f}", ", ".join(peaks), errors, f"{before:.1f}", f"{during:.1f}", ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=1000)
    parser.add_argument("--memories", type=int, default=100, help="in each account")
    parser.add_argument("--rare", action="store_true", help="search for the name")
    options = parser.parse_args()
    print_machine()
    with (
        temporary_folder() as home,
        Service(home) as service,
        closing(Client(service.port, service.create_key("bench", "read,write,govern"))) as client,
        closing(Client(service.port, service.create_key("other", "read,write,govern"))) as neighbour,
    ):
        fill(service, options.accounts, options.memories)
        for n in range(HOLDERS):
            client.save(str(n % options.accounts), f"Owes {NAME} {n} hens", f"needle-{n}")
        neighbour.load("neighbour", [{"text": text} for text in sentences.memories(MEMORIES)])
        # So that the worker has loaded the search's code before its memory is read.
        search(neighbour, WORD, [], threading.Event())
        common = options.accounts * sum(WORD in text for text in sentences.memories(options.memories))
        text, expected = (NAME, HOLDERS) if options.rare else (WORD, common)
        memory = "The worker's peak PSS in MB: before, and by each quarter"
        heading = ["Search for", "Results", "Seconds", memory, "Errors", "Usual p95 in ms", "p95 in ms", "Ratio"]
        print_table(heading, [measure(service, client, neighbour, text, expected)])


if __name__ == "__main__":
    main()
