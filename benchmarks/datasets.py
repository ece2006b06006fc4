"""Reads the public data sets as accounts to load and questions to ask. Both are under CC BY-NC 4.0."""

import argparse
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.harness import Json


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[int]
    """Places in the account's list of memories."""


@dataclass(frozen=True)
class Account:
    memories: list[Json]
    questions: list[Question]


def locomo(path: Path) -> list[Account]:
    """One account for each conversation, and one episode for each turn."""
    return [conversation(sample["conversation"], sample["qa"]) for sample in json.loads(path.read_bytes())]


def conversation(parts: Json, asked: list[Json]) -> Account:
    memories: list[Json] = []
    places = {}
    for part in filter(re.compile(r"session_\d+").fullmatch, parts):
        said = datetime.strptime(parts[f"{part}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in parts[part]:
            text = f"{turn['speaker']}: {turn['text']}"
            if caption := turn.get("blip_caption"):
                text += f" [image: {caption}]"
            places[turn["dia_id"]] = len(memories)
            memories.append({"text": text, "kind": "episode", "thread": part, "observed_at": said.isoformat()})

    questions = []
    for item in asked:
        named = re.findall(r"D\d+:\d+", " ".join(item["evidence"]))
        evidence = frozenset(places[turn] for turn in named if turn in places)
        # The fifth category's questions are made to have no answer.
        if evidence and item["category"] <= 4:
            questions.append(Question(item["question"], evidence))
    return Account(memories, questions)


def prefeval(path: Path) -> list[Account]:
    """One account with every preference, from a JSON list of objects with `preference` and `question`."""
    items = json.loads(path.read_bytes())
    memories = [{"text": item["preference"], "kind": "preference"} for item in items]
    return [Account(memories, [Question(item["question"], frozenset({place})) for place, item in enumerate(items)])]


def from_arguments(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, list[tuple[str, list[Account], int]]]:
    """The options, and for each set that they name its name, its accounts and how many results count."""
    parser.add_argument("--locomo", type=Path, help="data/locomo10.json of snap-research/LoCoMo, or a part of it")
    parser.add_argument("--prefeval", type=Path, help="explicit_preference of amazon-science/PrefEval, as one list")
    options = parser.parse_args()
    chosen = [("LoCoMo", options.locomo, locomo, 10), ("PrefEval", options.prefeval, prefeval, 5)]
    try:
        sets = [(name, read(path), limit) for name, path, read, limit in chosen if path]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read the data ({type(error).__name__}: {error})")
    if not sets:
        parser.error("give --locomo, --prefeval or both")
    return options, sets
