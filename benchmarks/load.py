"""Whole turns with learning on, from many clients in many accounts, in release 0.1.0 and then in this checkout.

python -m benchmarks.load [--accounts 2000 --memories 300 --clients 32 --seconds 600] [--home FOLDER]
"""

import argparse
import os
import shutil
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

import django
import numpy as np

from benchmarks import people
from benchmarks.footprint import cpu_seconds, pss_megabytes
from benchmarks.harness import Json, print_machine, print_table, require, temporary_folder
from benchmarks.idle import parts
from benchmarks.releases import NEW, OLD, Host, Release, vectors_for

SAMPLES = 10
# So many texts are embedded for each of an account's memories, and every account draws on them.
POOL = 20
FEWEST_MEMORIES = 10
CATCHING_UP_SECONDS = 60
TARGET = 2
WAITING = "SELECT count(*) FROM memory_source WHERE status = 'pending'"
LEARNED_FROM = "SELECT count(*) FROM memory_source WHERE status = 'done'"
MEMORIES = "SELECT sum(size) FROM memory_account"
DEAD_JOBS = "SELECT count(*) FROM memory_job WHERE state = 'dead'"


@dataclass
class Sample:
    """The service at one moment. Its counts are from the start."""

    at: float
    answers: int
    waiting: int
    learned_from: int
    megabytes: dict[str, float]
    processor_seconds: dict[str, float]


@dataclass
class Outcome:
    answers: list[Json]
    samples: list[Sample]
    # From the last sample until no source waited.
    catching_up: float
    new_memories: int
    dead_jobs: int

    @property
    def seconds(self) -> float:
        return self.samples[-1].at - self.samples[0].at

    @property
    def turns(self) -> int:
        return len(times(self.answers[: self.samples[-1].answers], "whole"))

    @property
    def rate(self) -> float:
        return self.turns / self.seconds

    @property
    def rate_with_learning(self) -> float:
        return self.turns / (self.seconds + self.catching_up)

    def milliseconds(self, part: str, count: int) -> str:
        used = self.samples[-1].processor_seconds[part] - self.samples[0].processor_seconds[part]
        return f"{1000 * used / count:.1f}" if count else ""


def times(answers: list[Json], name: str) -> list[float]:
    return [answer[name] for answer in answers if "problem" not in answer]


def percentiles(answers: list[Json], name: str) -> str:
    found = times(answers, name)
    return "{:.0f} / {:.0f}".format(*np.percentile(found, [50, 95])) if found else ""


def account_name(number: int) -> str:
    return f"person-{number}"


def fill(homes: dict[str, Path], accounts: int, memories: int) -> None:
    pool, random = people.memories(POOL * memories), Random(0)
    held = {account_name(n): people.account(pool, memories, random) for n in range(accounts)}
    vectors = vectors_for(held)
    for name, home in homes.items():
        started, unfinished = time.monotonic(), home.with_name(f"{home.name}.unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        with Release(name, unfinished) as release:
            release.start_learning()
            release.fill(held, vectors)
        unfinished.rename(home)
        print(f"Filled the home of {name} in {time.monotonic() - started:.0f} s.", flush=True)


def visit(host: Host, answers: list[Json], accounts: int, clients: int, until: float) -> None:
    """Each client begins its next turn as soon as it has ended one. Every release gets the same turns."""
    random, begun = Random(1), 0
    while True:
        while begun - len(answers) < clients and time.monotonic() < until:
            account = account_name(random.randrange(accounts))
            host.order(account=account, message=people.message(random), reply=people.reply(random))
            begun += 1
        if begun == len(answers):
            return
        answers.append(host.answer())


def sample(release: Release, host: Host, answers: list[Json]) -> Sample:
    at, count, pids = time.monotonic(), len(answers), parts(release.service)
    used = {part: cpu_seconds(each) for part, each in (pids | {"clients": {host.process.pid}}).items()}
    waiting, learned_from = release.sql(WAITING), release.sql(LEARNED_FROM)
    return Sample(at, count, waiting, learned_from, {part: pss_megabytes(each) for part, each in pids.items()}, used)


def catch_up(release: Release, last: Sample) -> float:
    """The seconds until no source waits. Past a minute, the rest is reckoned at that minute's pace."""
    started, before = time.monotonic(), release.sql(WAITING)
    while (left := release.sql(WAITING)) and time.monotonic() < started + CATCHING_UP_SECONDS:
        time.sleep(1)
    require(not left or left < before, f"{release.name} does not learn")
    now = time.monotonic()
    return now - last.at + (left and left * (now - started) / (before - left))


def measure(release: Release, accounts: int, clients: int, seconds: int) -> Outcome:
    release.settle()
    memories, answers = release.sql(MEMORIES), []
    with ThreadPoolExecutor(1) as pool, release.host(clients) as host:
        samples, started = [sample(release, host, answers)], time.monotonic()
        visiting = pool.submit(visit, host, answers, accounts, clients, started + seconds)
        for n in range(1, SAMPLES + 1):
            time.sleep(max(started + seconds * n / SAMPLES - time.monotonic(), 0))
            samples.append(sample(release, host, answers))
        visiting.result()
    require(times(answers[: samples[-1].answers], "whole"), f"{release.name} ended no turn well")
    catching_up = catch_up(release, samples[-1])
    return Outcome(answers, samples, catching_up, release.sql(MEMORIES) - memories, release.sql(DEAD_JOBS))


def print_course(name: str, outcome: Outcome) -> None:
    rows = []
    for before, now in zip(outcome.samples, outcome.samples[1:], strict=False):
        answers = outcome.answers[before.answers : now.answers]
        good = len(times(answers, "whole"))
        turns = [f"{good / (now.at - before.at):.1f}", percentiles(answers, "whole"), len(answers) - good]
        megabytes = [f"{each:.0f}" for each in (*now.megabytes.values(), sum(now.megabytes.values()))]
        rows.append([f"{now.at - outcome.samples[0].at:.0f}", *turns, now.waiting, *megabytes])
    held = [f"{part.capitalize()}, MB" for part in (*outcome.samples[0].megabytes, "all")]
    print_table([f"{name}, to second", "Turns a second", "p50 / p95, ms", "Errors", "Sources waiting", *held], rows)


def summary(outcome: Outcome) -> dict[str, object]:
    problems = Counter(answer["problem"] for answer in outcome.answers if "problem" in answer)
    last, middle = outcome.samples[-1], outcome.samples[SAMPLES // 2]
    return {
        "Turns a second": f"{outcome.rate:.1f}",
        "The same, counting the time until learning has caught up": f"{outcome.rate_with_learning:.1f}",
        "A turn, p50 / p95 in ms": percentiles(outcome.answers, "whole"),
        "Until the model can be called, p50 / p95 in ms": percentiles(outcome.answers, "ready"),
        "Errors": ", ".join(f"{count:,} of {problem}" for problem, count in problems.items()) or 0,
        "Dead jobs": outcome.dead_jobs,
        "Sources learned from, and waiting at the end": f"{last.learned_from:,} and {last.waiting:,}",
        "Memories learned": f"{outcome.new_memories:,}",
        "PSS halfway and at the end, MB": " and ".join(f"{sum(s.megabytes.values()):,.0f}" for s in (middle, last)),
        **{
            f"Processor for a turn, ms: {part}": outcome.milliseconds(part, outcome.turns)
            for part in ("web", "database", "clients")
        },
        "Processor for a source, ms: worker": outcome.milliseconds("worker", last.learned_from),
    }


def report(outcomes: dict[str, Outcome]) -> None:
    columns = [summary(outcome) for outcome in outcomes.values()]
    print_table(["Under load", *outcomes], [[name, *(column[name] for column in columns)] for name in columns[0]])
    if outcomes.keys() == {OLD, NEW}:
        old, new = outcomes[OLD], outcomes[NEW]
        ratios = new.rate / old.rate, new.rate_with_learning / old.rate_with_learning
        print(
            f"\n{ratios[0]:.2f} times the release's turns a second, and {ratios[1]:.2f} times with learning caught up "
            f"(target {TARGET}: {'met' if min(ratios) >= TARGET else 'missed'})."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=2000)
    parser.add_argument("--memories", type=int, default=300, help="in each account")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=600, help="for each release; 0 only fills the homes")
    parser.add_argument("--releases", nargs="+", choices=[OLD, NEW], default=[OLD, NEW])
    parser.add_argument("--home", type=Path, help="keep the filled homes in this folder, and use those that are there")
    options = parser.parse_args()
    if min(options.accounts, options.clients) < 1 or options.seconds < 0:
        parser.error("--accounts and --clients must be at least 1, and --seconds at least 0")
    if not FEWEST_MEMORIES <= options.memories <= 10_000:
        parser.error(f"--memories must be from {FEWEST_MEMORIES} to 10,000")
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    print_machine()
    outcomes = {}
    with temporary_folder() as scratch:
        size = f"{options.accounts}x{options.memories}"
        homes = {name: (options.home or scratch) / f"{name}-{size}" for name in options.releases}
        if missing := {name: home for name, home in homes.items() if not home.exists()}:
            fill(missing, options.accounts, options.memories)
        for name, home in homes.items() if options.seconds else ():
            with temporary_folder() as folder:
                # A copy, so that each run starts from the same memories. `cp` keeps the database's owner.
                subprocess.run(["cp", "-a", f"{home}/.", folder], check=True)
                os.sync()
                with Release(name, folder) as release:
                    outcomes[name] = measure(release, options.accounts, options.clients, options.seconds)
            print_course(name, outcomes[name])
    if outcomes:
        report(outcomes)


if __name__ == "__main__":
    main()
