"""Measures what checking a conversation's history adds to each call to a model, by the conversation's length."""

import argparse
import json
from statistics import median

from keepwell_client import Keepwell

from benchmarks.harness import Json, keepwell, print_machine, print_table, require
from benchmarks.timing import timed

MEMORIES, CALLS = 40, 9


def conversation(kw: Keepwell, turns: int) -> list[Json]:
    """Each reply depends on a full context."""
    with kw.turn("ada", "Hello") as turn:
        turn.for_responses([])
        reply = turn.mark({"role": "assistant", "content": "Here is a short answer. " * 10})
    asked = [f"Here is question {n}. It has a second sentence about item {n}. Can you help?" for n in range(turns)]
    return [item for text in asked for item in ({"role": "user", "content": text}, reply)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[0, 10, 100, 1000])
    options, rows = parser.parse_args(), []
    with keepwell() as client:
        key = client.headers["Authorization"].removeprefix("Bearer ")
        with Keepwell(f"http://127.0.0.1:{client.connection.port}", key) as kw:
            client.load("ada", [{"text": f"Likes album number {n}"} for n in range(MEMORIES)])
            # The person's messages are looked at only in an account that has forgotten something.
            kw.forget("ada", str(kw.save("ada", "Keeps bees").memory))
            for turns in options.turns:
                history = [*conversation(kw, turns), {"role": "user", "content": "Hello"}]
                with kw.turn("ada", "Hello", required=True) as turn:
                    require("Removed" not in str(turn.for_responses(history)), "The history was blanked.")
                    took = median(timed(turn.for_responses, history) for _ in range(CALLS))
                rows.append((turns, len(json.dumps(history)) // 1000, f"{took:.0f}"))
    print_machine()
    print_table(("Earlier turns", "Stored history, kB", "for_responses, ms"), rows)


if __name__ == "__main__":
    main()
