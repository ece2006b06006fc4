"""What the fictional people of `people.toml` are remembered by and what they say. One seed gives the same texts."""

import re
import tomllib
from pathlib import Path
from random import Random

TEXTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
WORDS = {name: re.split(r",\s+", listed) for name, listed in TEXTS["words"].items()}
PREFERENCES = 0.2
# The parts of a message, and the share of the messages that have them.
MIX = {("requests",): 0.7, ("statements", "requests"): 0.2, ("statements",): 0.1}

# Its kind and its text.
Memory = tuple[str, str]


def filled_in(template: str, random: Random) -> str:
    return re.sub(r"{(\w+)}", lambda slot: random.choice(WORDS[slot[1]]), template)


def memories(count: int) -> list[Memory]:
    """Facts and preferences of which one person may have any number. No two are alike."""
    random, made = Random(0), {}
    while len(made) < count:
        kind, group = ("preference", "preferences") if random.random() < PREFERENCES else ("fact", "facts")
        made[filled_in(random.choice(TEXTS[group]), random)] = kind
    return [(kind, text) for text, kind in made.items()]


def account(pool: list[Memory], size: int, random: Random) -> list[Memory]:
    """A name, a home and the like, and the rest from the pool."""
    own = [(kind, filled_in(template, random)) for kind, template in TEXTS["once"]]
    return own + random.sample(pool, size - len(own))


def message(random: Random) -> str:
    (parts,) = random.choices(list(MIX), list(MIX.values()))
    return " ".join(filled_in(random.choice(TEXTS[part]), random) for part in parts)


def reply(random: Random) -> str:
    return filled_in(random.choice(TEXTS["replies"]), random)
