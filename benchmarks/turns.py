"""What an agent waits for, in release 0.1.0 and in this checkout, interleaved with each other and with mem0.

Needs the `bench` dependency group. The account and its texts are those of `benchmarks.speed`.

python -m benchmarks.turns [--sizes 1000 10000 --calls 200 --wakings 9]
"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median

import django
import numpy as np

from benchmarks import sentences
from benchmarks.harness import Client, print_machine, print_table, require, temporary_folder
from benchmarks.releases import NEW, OLD, Host, Release, vectors_for
from benchmarks.rivals import USER, Rivals, rivals
from benchmarks.speed import SMALLEST, kind_of, recall
from benchmarks.timing import WARM_UP, Operations, Times, interleave, timed
from tests.support.servers import fresh_database, postgres_server

IDLE_SECONDS = 2
BUSY_ACCOUNT = "busy"
READY, THROUGH_CLIENT, TURN = "Until the model can be called", "Recall through the client", "A whole turn"
FIRST, WARM = "First recall", "Warm recall"


def fill(releases: list[Release], account: str, texts: list[str], held: int = 0) -> None:
    accounts = {account: [(kind_of(n), text) for n, text in enumerate(texts, held)]}
    vectors = vectors_for(accounts)
    for release in releases:
        release.fill(accounts, vectors)


def connect(stack: ExitStack, releases: list[Release]) -> dict[str, Client]:
    """Anew for each step, since a service drops a connection that sits idle."""
    for release in releases:
        release.settle()
    return {release.name: stack.enter_context(closing(release.client())) for release in releases}


def reads(releases: list[Release], peers: Rivals, calls: int) -> Times:
    questions = sentences.questions(WARM_UP + calls)
    # By the host's own clock, which leaves out the pipe to it.
    told: Times = defaultdict(list)

    def ask(host: Host, names: dict[str, str], turn: int, **more: str) -> None:
        host.order(account=USER, message=questions[turn], **more)
        answer = host.answer()
        require("problem" not in answer, f"the client met {answer.get('problem')}")
        for field, name in names.items():
            told[name].append(answer[field])

    with ExitStack() as stack:
        operations: Operations = {"mem0 search": lambda turn: peers.search("mem0", questions[turn])}
        for release, client in zip(releases, connect(stack, releases).values(), strict=True):
            name, host = release.name, stack.enter_context(release.host(1))
            operations |= {
                f"Recall, {name}": lambda turn, client=client: recall(client, questions[turn]),
                f"{THROUGH_CLIENT}, {name}": partial(ask, host, {"whole": f"{THROUGH_CLIENT}, {name}"}),
                f"{TURN}, {name}": partial(
                    ask, host, {"ready": f"{READY}, {name}", "whole": f"{TURN}, {name}"}, reply="I believe so."
                ),
            }
        return interleave(operations, calls) | {name: samples[WARM_UP:] for name, samples in told.items()}


def writes(releases: list[Release], peers: Rivals, new: list[str]) -> Times:
    def save(client: Client, turn: int) -> None:
        require(not client.save(USER, new[turn], new[turn])["replayed"], "a save was a replay")

    with ExitStack() as stack:
        saves = {f"Save, {name}": partial(save, client) for name, client in connect(stack, releases).items()}
        return interleave(saves | {"mem0 add": lambda turn: peers.add("mem0", new[turn])}, len(new) - WARM_UP)


def wakings(homes: dict[str, Path], rounds: int) -> Times:
    """Recalls in another account keep each process warm while it drops the large one, and are the measure."""
    questions, turns, times = sentences.questions(5000), count(), defaultdict(list)
    with ExitStack() as stack:
        settings = {"KEEPWELL_IDLE_SECONDS": str(IDLE_SECONDS)}
        releases = [stack.enter_context(Release(name, home, settings)) for name, home in homes.items()]
        clients = list(connect(stack, releases).items())
        for round in range(rounds + 1):
            dropped_at = time.monotonic() + 1.5 * IDLE_SECONDS
            while time.monotonic() < dropped_at:
                question = questions[next(turns) % len(questions)]
                for name, client in clients:
                    times[f"{WARM}, {name}"].append(timed(client.recall, BUSY_ACCOUNT, question))
            for name, client in clients:
                client.close()
                client.recall(BUSY_ACCOUNT, question)
                times[f"{FIRST}, {name}"].append(timed(recall, client, question))
            for _, client in clients:
                client.close()
            clients.reverse()
            if not round:
                # It loaded what a process loads once.
                times.clear()
    return times


def targets(by_size: dict[int, Times], waking: Times) -> Iterator[list[object]]:
    def row(title: str, times: Times, ours: str, measure: str, target: float) -> list[object]:
        old, new = (median(times[f"{ours}, {name}"]) / median(times[measure.format(name)]) for name in (OLD, NEW))
        return [title, f"{old:.2f}", f"{new:.2f}", f"{target}: {'met' if new <= target else 'missed'}"]

    small, large = by_size
    for size, times in by_size.items():
        yield row(f"{READY}, in recalls, at {size:,}", times, READY, THROUGH_CLIENT + ", {}", 1.4)
    title = f"{FIRST} of an idle account of {large:,}, in warm recalls at {small:,}"
    yield row(title, waking, FIRST, WARM + ", {}", 15)
    for size, target in ((small, 0.7), (large, 0.75)):
        yield row(f"Recall to mem0's search, at {size:,}", by_size[size], "Recall", "mem0 search", target)
    for size, times in by_size.items():
        yield row(f"Save to mem0's add, at {size:,}", times, "Save", "mem0 add", 1.0)


def print_times(title: str, times: Times) -> None:
    rows = [[name, *(f"{each:.1f}" for each in np.percentile(times[name], [50, 95]))] for name in sorted(times)]
    print_table([title, "p50, ms", "p95, ms"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000], help="memories in the account")
    parser.add_argument("--calls", type=int, default=200, help="timed calls of each operation")
    parser.add_argument("--wakings", type=int, default=9, help="timed first recalls")
    options = parser.parse_args()
    (small, large), saves = options.sizes, WARM_UP + options.calls
    if not 1 <= options.calls <= 4000 or options.wakings < 1:
        parser.error("--calls must be from 1 to 4,000, and --wakings at least 1")
    if not SMALLEST <= small < large - saves:
        parser.error(f"the first of --sizes must be at least {SMALLEST}, and the second more than {saves} above it")
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    print_machine()
    texts, by_size, held = iter(sentences.memories(large + saves)), {}, 0
    with temporary_folder() as old, temporary_folder() as new:
        homes = {OLD: old, NEW: new}
        with postgres_server() as server, fresh_database(server) as url, rivals(url) as peers, ExitStack() as stack:
            releases = [stack.enter_context(Release(name, home)) for name, home in homes.items()]
            fill(releases, BUSY_ACCOUNT, sentences.memories(small))
            for size in (small, large):
                stored = list(islice(texts, size - held))
                fill(releases, USER, stored, held)
                peers.fill(stored)
                by_size[size] = reads(releases, peers, options.calls)
                by_size[size] |= writes(releases, peers, list(islice(texts, saves)))
                print_times(f"{size:,} memories", by_size[size])
                held = size + saves
        waking = wakings(homes, options.wakings)
    print_times(f"An idle account of {large:,}, and a busy one of {small:,}", waking)
    print_table(["Ratio of p50s", OLD, NEW, "Target"], targets(by_size, waking))


if __name__ == "__main__":
    main()
