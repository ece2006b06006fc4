"""A context over a person and a large shared account, beside one over the person alone, and what it finds.

python -m benchmarks.shared [--longmemeval FILE] [--memories 100000] [--home FOLDER]
"""

import argparse
import os
import time
from contextlib import closing
from pathlib import Path
from statistics import fmean, median, quantiles

import django
import numpy as np

from benchmarks import shared_texts
from benchmarks.filler import fill
from benchmarks.harness import Client, print_machine, print_table, require, temporary_folder
from benchmarks.timing import WARM_UP, interleave
from tests.support.servers import Service, wait_until

OWN, CALLS, EARLIER, TOP = 1000, 200, 280, 10
PERSON, NOBODY, HANDBOOK = "ada", "nobody", "handbook"


def load(client: Client, texts: shared_texts.Texts, vectors: np.ndarray) -> None:
    """A home that was loaded before is used as it is."""
    from memory.access import accounts
    from memory.access.sharing import find_shared
    from memory.commits.actors import Actor
    from memory.upkeep.sharing import set_shared

    address, started = accounts.Address.named("bench", HANDBOOK), time.monotonic()
    if not accounts.find(address.ref):
        client.load(PERSON, [{"text": text, "kind": "fact"} for text in texts.own])
        set_shared(Actor(address, "benchmark"), True)
        fill("bench", HANDBOOK, texts.shared, vectors)
    print(f"Loaded in {time.monotonic() - started:.0f} s.", flush=True)
    require(accounts.find(address.ref).size == len(texts.shared), "the home holds another number of memories")
    wait_until(lambda: time.sleep(1) or find_shared(address.namespace, [address.ref])[0].approximate_indexes, 3600)


def report_speed(client: Client, questions: list[str]) -> None:
    def context(shared: list[str]):
        run = client.post("runs", {"account": PERSON, "mode": "research", "shared": shared})

        def get(turn: int) -> None:
            answer = client.post(f"runs/{run['id']}/context", {"query": questions[turn]})
            require(not answer["degraded"], f"a context was degraded: {answer['degraded']}")

        return get

    # Other queries first, so that PostgreSQL has the index in its buffers, as one in use would.
    for turn in range(WARM_UP + CALLS, len(questions)):
        client.recall(PERSON, questions[turn], shared=[HANDBOOK])
    times = interleave({"The person alone": context([]), "With the shared account": context([HANDBOOK])}, CALLS)
    alone = median(times["The person alone"])
    rows = [
        [name, f"{median(each):.1f}", f"{quantiles(each, n=20)[-1]:.1f}", f"{median(each) / alone:.2f}"]
        for name, each in times.items()
    ]
    print_table(["A context", "p50, ms", "p95, ms", "Ratio"], rows)


def report_findings(client: Client, texts: shared_texts.Texts, vectors: np.ndarray) -> None:
    """Asked directly, an account is ranked whole, in the process, with no approximate index."""
    from memory.language.embedders import get_embedder

    def top(account: str, question: str, **options: object) -> set[str]:
        return {each["text"] for each in client.recall(account, question, limit=TOP, **options)}

    def by_cosine(question: str) -> set[str]:
        return {texts.shared[n] for n in np.argsort(-np.vecdot(vectors, get_embedder().embed_query(question)))[:TOP]}

    exact = {"vector": by_cosine, "hybrid": lambda question: top(HANDBOOK, question)}
    shares = {
        mode: fmean(
            len(top(NOBODY, each, shared=[HANDBOOK], mode=mode) & truth(each)) / TOP for each in texts.questions
        )
        for mode, truth in exact.items()
    }
    print_table(["Mode", "Of the exact top ten"], [[mode, f"{share:.3f}"] for mode, share in shares.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--longmemeval", type=Path, help="take the texts from these chats, in place of made-up ones")
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--home", type=Path, help="keep what was loaded here, for the next run")
    options = parser.parse_args()
    with temporary_folder() as new, Service(options.home or new) as service:
        os.environ.update(service.env, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        sizes = options.memories, OWN, WARM_UP + CALLS + EARLIER
        texts = (
            shared_texts.from_chats(options.longmemeval, *sizes)
            if options.longmemeval
            else shared_texts.made_up(*sizes)
        )
        vectors = shared_texts.vectors_of(texts.shared, service.home / f"vectors-{options.memories}.npy")
        with closing(Client(service.port, service.create_key("bench"))) as client:
            load(client, texts, vectors)
            client.close()
            print_machine()
            report_speed(client, texts.questions)
            report_findings(client, texts, vectors)


if __name__ == "__main__":
    main()
