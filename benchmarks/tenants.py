"""Times the erasure of a namespace of many accounts over HTTP, and what another namespace notices of it.

The other namespace saves without a break, and has a worker erase an account of its own.
"""

import argparse
import statistics
import subprocess
import sys
import time
import uuid
from contextlib import closing

import numpy as np

from benchmarks import sentences
from benchmarks.erasure import SMALLEST, erase
from benchmarks.footprint import pss_megabytes
from benchmarks.harness import Client, Json, print_machine, print_table, require, temporary_folder
from benchmarks.timing import timed
from tests.support.servers import Service, processes

SAVES = 200
FILL = f"""
import sys, django
django.setup()
from benchmarks.filler import fill
from benchmarks.sentences import memories
for number in range(int(sys.argv[1])):
    fill("leaving", f"person {{number}}", memories(int(sys.argv[2])))
for name in ("alone", "beside"):
    fill("staying", name, memories({SMALLEST}))"""


def ask(client: Client, method: str) -> Json:
    client.close()
    return client.ask(method, "namespaces/leaving/erasure")


def measure(service: Service, accounts: int, memories: int) -> dict[str, float]:
    service.create_key("leaving")
    key = service.create_key("staying", "read,write,govern")
    spanning = service.run("key", "create", "--all-namespaces").stdout.strip()
    env = service.env | {"DJANGO_SETTINGS_MODULE": "config.settings"}
    subprocess.run([sys.executable, "-c", FILL, str(accounts), str(memories)], env=env, check=True)
    worker, texts = processes(service, "worker"), iter(sentences.memories(50_000))

    with closing(Client(service.port, spanning)) as operator, closing(Client(service.port, key)) as other:

        def save() -> float:
            return timed(lambda: other.save("neighbour", next(texts), uuid.uuid4().hex))

        quiet = [save() for _ in range(SAVES + 20)][20:]
        _, alone = erase(other, "alone", SMALLEST, lambda: None)

        memory, busy, started = [pss_megabytes(worker)], [], time.perf_counter()
        report = ask(operator, "POST")
        fenced = time.perf_counter() - started
        _, beside = erase(other, "beside", SMALLEST, lambda: None)
        while report["status"] == "running":
            busy += [save() for _ in range(20)]
            memory.append(pss_megabytes(worker))
            report = ask(operator, "GET")
        verified = time.perf_counter() - started

    require(report["status"] == "verified", f"the erasure was not verified: {report}")
    removed = {"name": "memories", "removed": accounts * memories, "remaining": 0}
    require(removed in report["stores"], "the erasure missed memories")
    return {
        "Fenced after, ms": fenced * 1000,
        "Verified after, s": verified,
        "The same for each account, ms": verified * 1000 / accounts,
        "Another namespace's save, p50, ms": statistics.median(quiet),
        "Its p95, ms": float(np.percentile(quiet, 95)),
        "Its p95 during the erasure, ms": float(np.percentile(busy, 95)),
        f"Its erasure of an account of {SMALLEST} memories, ms": alone,
        "The same during the erasure, ms": beside,
        "The worker's PSS before, MB": memory[0],
        "Its peak during the erasure, MB": max(memory),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=300)
    parser.add_argument("--memories", type=int, default=10, help="in each account")
    options = parser.parse_args()
    if options.accounts < 10 or options.memories < 1:
        parser.error("--accounts must be at least 10, and --memories at least 1")

    print_machine()
    with temporary_folder() as home, Service(home) as service:
        figures = measure(service, options.accounts, options.memories)
    heading = f"{options.accounts:,} accounts of {options.memories:,} memories"
    print_table(("Erasing a namespace", heading), ((name, f"{value:,.1f}") for name, value in figures.items()))


if __name__ == "__main__":
    main()
