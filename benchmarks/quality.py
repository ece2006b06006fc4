"""Measures, through HTTP and for each recall mode, the mean share of a question's evidence among the results."""

import argparse
import statistics
from pathlib import Path

from benchmarks import datasets
from benchmarks.harness import Client, keepwell, print_table

MODES = ("hybrid", "keyword", "vector")


def shares(client: Client, name: str, accounts: list[datasets.Account], limit: int) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {mode: [] for mode in MODES}
    for number, account in enumerate(accounts):
        ids = client.load(f"{name}-{number}", account.memories)
        for question in account.questions:
            wanted = {ids[place] for place in question.evidence}
            for mode in MODES:
                results = client.recall(f"{name}-{number}", question.text, mode=mode, limit=limit)
                found[mode].append(len(wanted & {result["id"] for result in results}) / len(wanted))
    return found


def mean_and_error(values: list[float]) -> str:
    return f"{statistics.mean(values):.3f} ± {statistics.pstdev(values) / len(values) ** 0.5:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="data/locomo10.json of snap-research/LoCoMo, or a part of it")
    parser.add_argument("--prefeval", type=Path, help="explicit_preference of amazon-science/PrefEval, as one list")
    options = parser.parse_args()
    chosen = [("LoCoMo", options.locomo, datasets.locomo, 10), ("PrefEval", options.prefeval, datasets.prefeval, 5)]
    try:
        sets = [(name, read(path), limit) for name, path, read, limit in chosen if path]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read the data ({type(error).__name__}: {error})")
    if not sets:
        parser.error("give --locomo, --prefeval or both")

    rows = []
    with keepwell() as client:
        for name, accounts, limit in sets:
            found = shares(client, name, accounts, limit)
            rows.append((f"{name} recall@{limit}", len(found["hybrid"]), *map(mean_and_error, found.values())))
    print_table(("Mean ± standard error", "Questions", *MODES), rows)


if __name__ == "__main__":
    main()
