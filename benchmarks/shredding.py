"""What a key for each row costs, beside release 0.1.0 in the same run.

python -m benchmarks.shredding [--memories 100000 --forgets 10000]
"""

import argparse
import random
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median

import psycopg

from benchmarks import sentences
from benchmarks.harness import Client, print_machine, print_table, require, temporary_folder
from benchmarks.timing import WARM_UP, interleave
from config.embedded.home import Home
from tests.support.first_release import first_release
from tests.support.servers import Service

CALLS = 200
SETTINGS = {"KEEPWELL_RATE_LIMIT": "0"}
OLD, NEW = "0.1.0", "now"


class Side:
    def __init__(self, stack: ExitStack, name: str) -> None:
        self.name, self.options = name, first_release() if name == OLD else {}
        self.service = Service(stack.enter_context(temporary_folder()), SETTINGS, **self.options)
        stack.enter_context(self.service)
        self.client = stack.enter_context(closing(Client(self.service.port, self.service.create_key("bench"))))

    def fill(self, account: str, count: int) -> None:
        """Each release has its own filler, which goes through its own write path."""
        python = Path(self.service.command[0]).with_name("python") if self.options else sys.executable
        env = self.service.env | {"DJANGO_SETTINGS_MODULE": "config.settings"}
        command = [python, "-m", "benchmarks.filler", "bench", account, str(count)]
        subprocess.run(command, env=env, cwd=self.service.cwd, check=True)
        self.query("VACUUM ANALYZE")

    def query(self, statement: str, *parameters: object) -> list[str]:
        with psycopg.connect(Home(self.service.home).database_url, autocommit=True, application_name="bench") as direct:
            cursor = direct.execute(statement, parameters or None)
            return [str(value) for (value,) in cursor] if cursor.description else []

    def ids(self, account: str) -> list[str]:
        """In an order that has nothing to do with their leaves'."""
        self.client.close()
        one = self.client.recall(account, "anything")[0]["id"]
        own = "account_id = (SELECT account_id FROM memory_memory WHERE id = %s) AND state = 'active'"
        ids = self.query(f"SELECT id FROM memory_memory WHERE {own} ORDER BY position", one)
        return random.Random(0).sample(ids, len(ids))

    def forget(self, account: str, id: str) -> None:
        answer = self.client.post("commits", {"account": account, "action": "forget", "memory": id}, uuid.uuid4().hex)
        require(answer["outcome"] == "forgotten", "a forget did not forget")

    def vault(self) -> dict[Path, tuple[int, int]]:
        files = (each for each in Home(self.service.home).vault.rglob("*") if each.is_file())
        return {each: (each.stat().st_mtime_ns, each.stat().st_size) for each in files}


def row(name: str, times: dict[str, list[float]], target: str) -> list[str]:
    old, new = median(times[OLD]), median(times[NEW])
    return [name, f"{old:.1f}", f"{new:.1f}", f"{new / old:.2f}", target]


def in_turns(sides: list[Side], call: Callable[[Side, int], object]) -> dict[str, list[float]]:
    # The server has closed a connection that was idle for long.
    for side in sides:
        side.client.close()
    return interleave({side.name: partial(call, side) for side in sides}, CALLS)


def forgets(sides: list[Side], account: str, ids: dict[str, list[str]]) -> dict[str, list[float]]:
    return in_turns(sides, lambda side, _: side.forget(account, ids[side.name].pop()))


def measure(sides: list[Side], memories: int, forgotten: int) -> Iterator[list[str]]:
    texts, queries = sentences.memories(2 * (CALLS + WARM_UP) + 10_000)[10_000:], sentences.questions(CALLS + WARM_UP)
    for size in (1000, 10_000):
        account = f"of-{size}"
        for side in sides:
            side.fill(account, size)
        recalls = in_turns(sides, lambda side, n, account=account: side.client.recall(account, queries[n]))
        yield row(f"Warm recall among {size:,}", recalls, "1.05")
    before = sides[-1].vault()
    saves = in_turns(sides, lambda side, n: side.client.save("of-1000", f"{texts[n]} again", uuid.uuid4().hex))
    yield row("Save", saves, "1.05")
    require(sides[-1].vault() == before, "a save wrote to the vault")
    yield row("Forget among 1,000", forgets(sides, "of-1000", {s.name: s.ids("of-1000") for s in sides}), "1.3")
    if memories:
        for side in sides:
            side.fill("large", memories)
        ids = {side.name: side.ids("large") for side in sides}
        yield row(f"Forget among {memories:,}", forgets(sides, "large", ids), "1.3")
        for side in sides[1:]:
            for _ in range(forgotten):
                side.forget("large", ids[side.name].pop())
            parts = [size for path, (_, size) in side.vault().items() if "parts" in path.parts]
            print(f"{len(parts)} parts of keyrings: {sum(parts):,} bytes, the largest {max(parts):,}.")
        yield row(f"The same, after {forgotten:,} forgets here", forgets(sides, "large", ids), "2.6")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000, help="of the large account; 0 leaves it out")
    parser.add_argument("--forgets", type=int, default=10_000)
    given = parser.parse_args()
    print_machine()
    with ExitStack() as stack:
        rows = measure([Side(stack, OLD), Side(stack, NEW)], given.memories, given.forgets)
        print_table(["p50 in ms", OLD, NEW, "Ratio", "Aim"], rows)


if __name__ == "__main__":
    main()
