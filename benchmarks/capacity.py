"""What a memory and a receipt take in PostgreSQL, and what an account's index takes in a process.

python -m benchmarks.capacity [--memories 2000]
"""

import argparse
import gc
import tracemalloc

from benchmarks import sentences
from benchmarks.harness import print_machine, print_table, require
from benchmarks.in_process import new_installation

AT_ONCE = 100
SIZES = """
    SELECT relname::text, pg_table_size(oid), pg_indexes_size(oid) FROM pg_class
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"""


def sizes() -> dict[str, tuple[int, int]]:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute(SIZES)
        return {name: (table, indexes) for name, table, indexes in cursor.fetchall()}


def save_and_report(account: str, texts: list[str], keys: str, unit: str) -> None:
    """Through the write path and the real embedder, so the rows are those that the API leaves."""
    from memory.access.accounts import Address
    from memory.commits.actors import Actor
    from memory.commits.commands import Save
    from memory.commits.transaction import Item, commit_batch
    from memory.models import Memory

    actor, before = Actor(Address.named("bench", account), "key:kw_01234567"), sizes()
    items = [Item(f"{keys}-{n}", Save(action="save", text=text)) for n, text in enumerate(texts)]
    for start in range(0, len(items), AT_ONCE):
        answers = commit_batch(actor, items[start : start + AT_ONCE])
        require(all(answer.receipt.outcome == "saved" for answer in answers), "a save failed")
    require(not Memory.objects.filter(space="").exists(), "some memories have no vector")
    grown = {
        name: [(now - then) / len(texts) for now, then in zip(pair, before[name], strict=True)]
        for name, pair in sorted(sizes().items())
    }
    grown["All"] = [sum(column) for column in zip(*grown.values(), strict=True)]
    rows = [[name, *(f"{each:,.0f}" for each in (*pair, sum(pair)))] for name, pair in grown.items() if sum(pair) >= 10]
    print_table([f"Bytes for {unit}", "Table", "Indexes", "Both"], rows)


def report_index(name: str, count: int) -> None:
    from memory.access import accounts
    from memory.recall import snapshots
    from memory.recall.eligibility import Selection
    from memory.recall.index import index_for, indexes
    from memory.recall.search import recall

    account = accounts.find(accounts.Address.named("bench", name).ref)
    questions = sentences.questions(8)
    # What the first recalls load for good is no part of an index.
    for question in questions:
        recall(Selection(account), question)
    indexes.drop(account.id)
    gc.collect()
    tracemalloc.start()
    for question in questions:
        recall(Selection(account), question)
    gc.collect()
    allocated = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    index = index_for(account)
    require(index.matrix is not None, "the vectors were not in the index")
    sizes = {"Allocated": allocated, "Counted against the limit": index.bytes, "Of that, vectors": index.matrix.nbytes}
    sizes["Its snapshot, on disk"] = len(snapshots.written(index.arrays()))
    print_table(["Index", "MB for 1,000 memories"], [[name, f"{n / count / 1000:.2f}"] for name, n in sizes.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=2_000)
    count = parser.parse_args().memories
    with new_installation():
        from memory.access.credentials import create_key

        create_key("bench", actor="benchmark")
        texts = sentences.memories(count)
        print_machine()
        print(f"{count:,} memories of {sum(map(len, texts)) / count:.0f} characters on average")
        save_and_report("ada", texts, "first", "a memory, with its commit")
        report_index("ada", count)
        save_and_report("ada", texts, "again", "a commit that adds no memory")


if __name__ == "__main__":
    main()
