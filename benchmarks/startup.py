"""Times `keepwell serve` until it is ready, and until it has answered a first save and recall.

The first start has an empty home and empty caches, so it downloads PostgreSQL and the embedding model.
Installing the Python packages is not included.
"""

import argparse
import statistics
import time
import uuid
from contextlib import closing

from benchmarks.harness import Client, print_machine, print_table, require, temporary_folder
from tests.support.servers import Service


def start(service: Service) -> tuple[float, float]:
    """Seconds until it is ready, and then for the first save and recall."""
    started = time.perf_counter()
    with service:
        ready = time.perf_counter() - started
        with closing(Client(service.port, service.create_key("bench"))) as client:
            started = time.perf_counter()
            client.save("ada", f"Keeps bees in hive {uuid.uuid4().hex[:4]}", uuid.uuid4().hex)
            require(client.recall("ada", "bees"), "the first recall found nothing")
            return ready, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--later", type=int, default=3, help="later starts to take the median of")
    options = parser.parse_args()
    if options.later < 1:
        parser.error("--later must be at least 1")

    print_machine()
    with temporary_folder() as home, temporary_folder() as caches:
        # Under root, PostgreSQL runs as another user, who has to reach its programs.
        caches.chmod(0o755)
        empty = {name: str(caches / name.lower()) for name in ("KEEPWELL_CACHE", "HF_HUB_CACHE", "HF_XET_CACHE")}
        service = Service(home, empty)
        first = start(service)
        later = [
            statistics.median(column) for column in zip(*(start(service) for _ in range(options.later)), strict=True)
        ]
    print_table(
        ("Start", "Until ready, s", "First save and recall, s"),
        [(name, f"{ready:.1f}", f"{used:.2f}") for name, (ready, used) in (("First", first), ("Later", later))],
    )


if __name__ == "__main__":
    main()
