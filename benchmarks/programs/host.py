"""An agent's host, on the Python client of the release that runs it. Its model answers at once.

Takes the service's URL and a number of clients, and the key from KEEPWELL_KEY. Each line of standard input is an order
in JSON, which the next free client carries out. It answers with a line of times in milliseconds, or of a problem.
"""

import json
import os
import sys
import threading
import time
from collections import defaultdict
from typing import Any

import httpx
from keepwell_client import Keepwell, KeepwellError

SYSTEM = {"role": "system", "content": "You are a helpful assistant."}
# A chat ends after this many turns. A reply is marked with all that its chat has shown, so the marks grow until then.
CHAT_TURNS = 4
RESULTS = 10

histories: defaultdict[str, list[Any]] = defaultdict(list)
reading, writing = threading.Lock(), threading.Lock()


def since(started: float) -> float:
    return (time.perf_counter() - started) * 1000


def take_turn(memory: Keepwell, account: str, message: str, reply: str) -> dict[str, Any]:
    history, asked = histories[account], {"role": "user", "content": message}
    started = time.perf_counter()
    with memory.turn(account, message) as turn:
        turn.for_openai([SYSTEM, *history, asked])
        ready = since(started)
        # Release 0.1.0 has only `note`.
        marked = getattr(turn, "mark", turn.note)({"role": "assistant", "content": reply})
    whole = since(started)
    history += [asked, marked]
    if len(history) >= 2 * CHAT_TURNS:
        history.clear()
    if turn.problem:
        raise turn.problem
    if turn.context.degraded or not turn.context.items:
        return {"problem": "a degraded context" if turn.context.degraded else "an empty context"}
    return {"ready": ready, "whole": whole}


def recall(memory: Keepwell, account: str, message: str) -> dict[str, Any]:
    started = time.perf_counter()
    found = memory.recall(account, message, limit=RESULTS)
    return {"whole": since(started)} if found.results and not found.degraded else {"problem": "a poor recall"}


def serve(memory: Keepwell) -> None:
    while True:
        with reading:
            line = sys.stdin.readline()
        if not line:
            return
        order = json.loads(line)
        try:
            answer = (take_turn if "reply" in order else recall)(memory, **order)
        except KeepwellError as error:
            answer = {"problem": type(error).__name__}
        with writing:
            print(json.dumps(answer), flush=True)


def end_at_once(failure: threading.ExceptHookArgs) -> None:
    """Or the benchmark would wait for that client's answer for ever."""
    threading.__excepthook__(failure)
    os._exit(1)


if __name__ == "__main__":
    threading.excepthook = end_at_once
    url, key = sys.argv[1], os.environ["KEEPWELL_KEY"]
    clients = [Keepwell(url, key, http=httpx.Client(trust_env=False)) for _ in range(int(sys.argv[2]))]
    print("{}", flush=True)
    for client in clients:
        threading.Thread(target=serve, args=[client]).start()
