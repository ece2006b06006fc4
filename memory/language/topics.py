"""What a text is about, which topics are sensitive, and which facts a request must not be answered without."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from memory.language import classifiers
from memory.language.classifiers.linear import Numbers
from memory.language.classifiers.questions import BASIC_MARKS, GENERAL, QUESTIONS, VITAL_MARKS
from memory.language.classifiers.questions import Topic as Topic
from memory.language.classifiers.reach import main_script
from memory.language.embedding import Embedding, embed_texts
from memory.language.readability import is_readable
from memory.language.spelling import forms
from memory.language.terms import query_terms, terms

# The topics, and then the marks. A text has a chance of each, in per cent.
LABELS = QUESTIONS["topics"].labels
PLACES = {label: place for place, label in enumerate(LABELS)}
TOPICS = list(Topic)
Chances = NDArray[np.uint8]

LIKELY = 50
# Enough where a miss costs more than a false alarm, and for a text's likeliest topic.
POSSIBLE = 20
# Less is noise.
SLIGHT = 8
SENSITIVE = (Topic.HEALTH, Topic.MONEY, Topic.BELIEFS, Topic.SEXUALITY, Topic.LEGAL)
# For each mark of a vital fact, the topics of the requests that it bears on.
BEARS_ON = {
    "allergy": ("food", "health", "travel", "friends", "pets", "appearance", "fitness"),
    "diet": ("food", "health", "travel", "friends"),
    "medicine": ("food", "health", "travel", "fitness"),
    "condition": ("food", "health", "travel", "fitness", "transport"),
    "access": ("food", "health", "travel", "fitness", "transport", "friends", "hobbies", "entertainment", "home"),
}
# A hint of these is enough, since that is where a miss does harm.
GRAVITY = {Topic.FOOD: 2, Topic.HEALTH: 2}
# With the default model, "Has diabetes" lies this near to "health".
RELATED = 0.25
# Characters. An index asks this of every memory.
LANGUAGE_SHOWN_BY = 120


def classify(words: Sequence[Sequence[str]], vectors: Sequence[Numbers | None]) -> Chances:
    """A row for each text, from its terms and its chunks' vectors, if it has any."""
    fitted, features = classifiers.current(), [dict.fromkeys(each) for each in words]
    usable = {n: each for n, each in enumerate(vectors) if each is not None and each.shape[-1] == fitted.dimension}
    chances = np.zeros((len(features), len(LABELS)), np.float32)
    if usable:
        starts = np.cumsum([0, *map(len, usable.values())])[:-1]
        meanings = np.maximum.reduceat(fitted.topics.meanings(np.concatenate(list(usable.values()))), starts)
        chances[list(usable)] = fitted.topics.chances([features[n] for n in usable], meanings)
    if others := [n for n in range(len(features)) if n not in usable]:
        chances[others] = classifiers.by_words().topics.chances([features[n] for n in others])
    return (chances * 100).astype(np.uint8)


def of_text(text: str, embedding: Embedding | None) -> Chances:
    vectors = np.atleast_2d(embedding.vectors) if embedding and is_read(text) else None
    chances: Chances = classify([terms(text)], [vectors])[0]
    return chances


def is_read(text: str) -> bool:
    """Whether the embedder's vector for it means anything. Until the embedder has been tried, it is trusted."""
    fitted, script = classifiers.current(), main_script(text)
    return fitted.reach.reads(script) if fitted.dimension else bool(script)


def is_understood(text: str) -> bool:
    """Whether its topics can be trusted. The default embedder tells German texts apart, but not what they are about."""
    return is_readable(text[:LANGUAGE_SHOWN_BY], classifiers.current().reach)


def has_a_known_word(query: str) -> bool:
    """The classifier's examples serve as a dictionary of everyday words."""
    return any(term in classifiers.by_words().topics.rows for term in query_terms(query))


def has_any(chances: Chances, wanted: Iterable[str]) -> NDArray[np.bool_]:
    """For each row. A text has the topics that are likely, or else its likeliest one, if that is possible."""
    least = np.clip(chances[:, : len(TOPICS)].max(axis=1), POSSIBLE, LIKELY)
    found: NDArray[np.bool_] = chances[:, [PLACES[topic] for topic in wanted]].max(axis=1) >= least
    return found


def named(chances: Chances) -> list[Topic]:
    """As `has_any` decides, for one text, the likeliest first."""
    each = chances.tolist()[: len(TOPICS)]
    least = min(max(*each, POSSIBLE), LIKELY)
    return sorted((topic for topic in TOPICS if each[PLACES[topic]] >= least), key=lambda topic: -each[PLACES[topic]])


def is_essential(chances: Chances) -> bool:
    """Whether a text is a vital fact, or one of the few that any request may need."""
    return any(chances[PLACES[mark]] >= LIKELY for mark in (*VITAL_MARKS, *BASIC_MARKS))


def touched(chances: Chances, least: int = POSSIBLE) -> list[Topic]:
    """Those that a request may well be about, the likeliest first. A question about the world touches few."""
    each = dict(zip(LABELS, chances.tolist(), strict=True))
    least = max(least, each[GENERAL])
    return sorted((topic for topic in TOPICS if each[topic] >= least), key=lambda topic: -each[topic])


def marks_needed(chances: Chances, is_personal: bool) -> list[str]:
    """The marks of the vital facts that bear on a request. `is_personal` if the person speaks of themself in it."""
    each = dict(zip(LABELS, chances.tolist(), strict=True))
    is_unclear = max(each[topic] for topic in TOPICS) < LIKELY and each[GENERAL] < SLIGHT
    if not chances.any() or (is_personal and is_unclear):
        return list(BEARS_ON)
    least = POSSIBLE + 2 * each[GENERAL]
    bearing = {topic: each[topic] * GRAVITY.get(topic, 1) * (each[topic] >= SLIGHT) for topic in TOPICS}
    return [mark for mark, topics in BEARS_ON.items() if sum(bearing[Topic(topic)] for topic in topics) >= least]


def touches_a_topic(topics: list[str], text: str, embedding: Embedding | None) -> bool:
    """For `review_topics`, which may be any words. Without the embedder that cannot be ruled out."""
    if not topics:
        return False
    words = set(terms(text))
    if any(all(not words.isdisjoint(forms(term)) for term in query_terms(topic)) for topic in topics):
        return True
    embedded = embed_texts(topics)
    if embedding is None or not embedded:
        return True
    chances = of_text(text, embedding)
    if any(chances[PLACES[topic.lower()]] >= POSSIBLE for topic in topics if topic.lower() in PLACES):
        return True
    return any((embedding.vectors @ topic.vectors.T).max() >= RELATED for topic in embedded.values())
