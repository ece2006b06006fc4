"""Times erasures over HTTP, against a save and against a bare SQL delete of the same rows.

Each size gets a new service with two equal accounts. One is erased while the service is otherwise idle, and the other
while a neighbour saves without a break. The floor deletes the first one's rows, checks the foreign keys and rolls back.
"""

import argparse
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psycopg

from benchmarks import sentences
from benchmarks.footprint import pss_megabytes
from benchmarks.harness import Client, print_machine, print_table, require, temporary_folder
from benchmarks.timing import timed
from config.embedded.home import Home
from tests.support.servers import Service, processes

TABLES = ("memory_vector", "memory_revision", "memory_memory", "memory_receipt")
SAVES = 200
POLL_SECONDS = 0.05
# A smaller account is erased within its request, so its fence cannot be timed from outside.
SMALLEST = 501


def bare_delete(sql: psycopg.Connection, account: str) -> None:
    with sql.transaction(force_rollback=True):
        for table in TABLES:
            require(sql.execute(f"DELETE FROM {table} WHERE account_id = %s", [account]).rowcount, f"{table} was empty")
        sql.execute("SET CONSTRAINTS ALL IMMEDIATE")


def erase(client: Client, account: str, size: int, while_waiting: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds until it is fenced, and until it is verified."""
    started = time.perf_counter()
    report = client.ask("POST", "erasures", {"account": account, "sealed": True}, "erase")
    fenced = time.perf_counter()
    while report["status"] == "running":
        while_waiting()
        time.sleep(POLL_SECONDS)
        report = client.ask("GET", f"erasures/{report['id']}")
    verified = time.perf_counter()
    require(report["status"] == "verified", f"an erasure was not verified: {report}")
    require({"name": "memories", "removed": size, "remaining": 0} in report["stores"], "an erasure missed memories")
    return (fenced - started) * 1000, (verified - started) * 1000


def measure(service: Service, size: int, texts: Iterator[str]) -> dict[str, float]:
    key = service.create_key("bench", "read,write,govern")
    env = service.env | {"DJANGO_SETTINGS_MODULE": "config.settings"}
    filler = [sys.executable, "-m", "benchmarks.filler", "bench"]
    fillers = [subprocess.Popen([*filler, account, str(size)], env=env) for account in ("alone", "beside")]
    require(not any([each.wait() for each in fillers]), "the accounts could not be filled")  # noqa: C419
    worker = processes(service, "worker")

    with (
        closing(Client(service.port, key)) as client,
        closing(Client(service.port, key)) as neighbour,
        psycopg.connect(Home(service.home).database_url, autocommit=True) as sql,
        ThreadPoolExecutor(1) as pool,
    ):

        def save() -> float:
            return timed(lambda: neighbour.save("neighbour", next(texts), uuid.uuid4().hex))

        ref = client.post("erasures", {"account": "alone", "sealed": True, "dry_run": True})["account_ref"]
        floors = []
        for _ in range(3):
            sql.execute("VACUUM ANALYZE")
            floors.append(timed(lambda: bare_delete(sql, ref)))
        sql.execute("VACUUM ANALYZE")
        sql.execute("CHECKPOINT")
        client.close()
        client.post("erasures", {"account": "warm-up", "sealed": True}, "erase")
        quiet = [save() for _ in range(SAVES + 20)][20:]

        client.close()
        memory = [pss_megabytes(worker)]
        fence, verified = erase(client, "alone", size, lambda: memory.append(pss_megabytes(worker)))

        neighbour.close()
        erasing = pool.submit(erase, client, "beside", size, lambda: None)
        busy = [save()]
        while not erasing.done():
            busy.append(save())
        erasing.result()

    floor, p95_quiet, p95_busy = statistics.median(floors), np.percentile(quiet, 95), np.percentile(busy, 95)
    return {
        "Save, p50, ms": statistics.median(quiet),
        "Fenced after, ms": fence,
        "The same, in saves": fence / statistics.median(quiet),
        "Floor: bare SQL delete, ms": floor,
        "Verified after, ms": verified,
        "The same, in bare deletes": verified / floor,
        "A neighbour's save, p95, ms": p95_quiet,
        "The same during an erasure, ms": p95_busy,
        "Ratio of those": p95_busy / p95_quiet,
        "The worker's PSS before, MB": memory[0],
        "Its peak during an erasure, MB": max(memory),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="memories in the account")
    options = parser.parse_args()
    if min(options.sizes) < SMALLEST:
        parser.error(f"each of --sizes must be at least {SMALLEST}")

    print_machine()
    columns = []
    for size in options.sizes:
        with temporary_folder() as home, Service(home) as service:
            columns.append(measure(service, size, iter(sentences.memories(50_000))))
    for column in columns:
        column["Time to verify, as a multiple of the first size's"] = (
            column["Verified after, ms"] / columns[0]["Verified after, ms"]
        )
    rows = [(name, *(f"{column[name]:,.1f}" for column in columns)) for name in columns[0]]
    print_table(("Memories", *(f"{size:,}" for size in options.sizes)), rows)


if __name__ == "__main__":
    main()
