"""How many short messages one worker thread learns from in a second, with the built-in proposer.

python -m benchmarks.learning_rate
"""

import time
import tomllib
import uuid

from benchmarks.harness import print_machine, print_table, require
from benchmarks.in_process import new_installation
from benchmarks.learning import ACCOUNTS

ROUNDS = 4


def measure(texts: list[list[str]], at_once: int) -> tuple[object, ...]:
    """Each list is one person's messages. They are handed in through the API, and the clock runs for the jobs alone."""
    from memory.access.accounts import namespace_named
    from memory.access.policy import change_policy
    from memory.jobs.running import drain
    from memory.models import Source, SourceStatus
    from operations.client import Client, in_process, temporary_key

    with temporary_key("bench", "benchmark") as secret, in_process() as http:
        change_policy(namespace_named("bench"), {"learning": "automatic"}, "benchmark")
        for said in texts:
            client = Client(http, secret, uuid.uuid4().hex)
            for start in range(0, len(said), at_once):
                messages = [{"role": "user", "content": text} for text in said[start : start + at_once]]
                require(client.post("sources", messages=messages).status_code == 202, "a source was refused")
    started, used = time.perf_counter(), time.process_time()
    drain(handler="learn")
    seconds = time.perf_counter() - started, time.process_time() - used
    require(not Source.objects.exclude(status=SourceStatus.DONE).exists(), "a source was not learned from")
    return at_once, *(f"{sum(map(len, texts)) / each:.0f}" for each in seconds)


def main() -> None:
    stories = [tomllib.loads(path.read_text("utf-8")) for path in sorted(ACCOUNTS.glob("tuning*.toml"))]
    texts = [[message["text"] for message in story["chat"]] for story in stories]
    with new_installation():
        print_machine()
        # The model is loaded by then.
        measure(texts[:1], 60)
        heading = ("Messages in a source", "Messages a second", "A second of the worker's processor")
        print_table(heading, (measure(texts * ROUNDS, at_once) for at_once in (1, 10)))


if __name__ == "__main__":
    main()
