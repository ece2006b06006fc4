"""Whether the classifiers, whose examples are English, can read a text with a given embedder."""

from functools import cache

from memory.language.classifiers import by_words
from memory.language.classifiers.phrasing import SPELLED_OUT
from memory.language.classifiers.reach import Reach, main_script, sentences
from memory.language.languages import LATIN, other_languages
from memory.language.normalising import normalise
from memory.language.wordlists import WORD, words_of

CHARACTERS_READ = 600
# An embedder that knows this share of the languages tried is taken to know those that were not tried.
MOST = 0.75
# The share of its words that the examples have.
PLAINLY_ENGLISH = 0.6
ENGLISH = frozenset({"english"})


def languages_of(text: str) -> frozenset[str]:
    """Those that it may be in. Empty if it is in none that is known."""
    start = text[:CHARACTERS_READ]
    script = main_script(start)
    if script not in ("latin", ""):
        return _written_in(script)
    # The examples know how people type English, such as "im", which is also German.
    words = [word for word in words_of(start) if word.isalpha()]
    known = sum(map(_typed_in_english().__contains__, words)) / (len(words) or 1)
    if known > PLAINLY_ENGLISH or (known >= 0.5 and words[0] in SPELLED_OUT):
        return ENGLISH
    if others := other_languages(start, WORD.findall(normalise(start)), LATIN["english"]):
        return frozenset(each.name for each in others)
    return frozenset() if len(words) >= 4 and not known else ENGLISH


def is_english(text: str) -> bool:
    return "english" in languages_of(text)


def is_readable(text: str, reach: Reach) -> bool:
    languages = languages_of(text)
    if "english" in languages or not languages.isdisjoint(reach.languages):
        return True
    return languages.isdisjoint(sentences()) and len(reach.languages) >= MOST * len(sentences())


@cache
def _typed_in_english() -> frozenset[str]:
    return frozenset({*by_words().lasting.rows, *SPELLED_OUT})


@cache
def _written_in(script: str) -> frozenset[str]:
    return frozenset(name for name, said in sentences().items() if main_script(said[0]) == script)
