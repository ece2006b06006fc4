"""Turns text into the terms that keyword recall matches. No text is cached: a cache would outlive an erasure.

A word has the same first term in every text, so a wrong guess at a language never hides it. A text that shows a
language other than the assumed one also has that language's stems, such as "german:katz". A query is often too short
to show any, so its terms carry the stems of them all: see `Term`.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache

import Stemmer  # type: ignore[import-not-found]
from django.conf import settings
from icu4py import icu_version_info
from icu4py.breakers import WordBreaker

from memory.base.errors import SetupError
from memory.language import identifiers
from memory.language.languages import LATIN, SCRIPT_STOP_WORDS, Language, assumed_language, is_plainly, other_languages
from memory.language.scripts import Script, script_of
from memory.language.spelling import Term, plain_stretches, unaccented

# Raise it whenever `terms` would answer differently, so that stored terms are recomputed.
VERSION = 2
# Each such word of a query goes through every language's stemmer.
MOST_GUESSED = 100

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
HANGUL = "\uac00-\ud7a3"
RUNS = re.compile(
    f"(?P<chinese_japanese>[{HAN}{KANA}]+)"
    f"|(?P<korean>[{HANGUL}]+)"
    "|(?P<thai_lao_burmese_khmer>[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]+)"
    r"|(?P<symbolic>(?<![a-z0-9])[a-z](?:\+\+|#))"
)
IDEOGRAPH = re.compile(f"[{HAN}]")
CLITIC = re.compile(r"'(?:s|m|d|re|ve|ll)$")
JOINERS = re.compile(r"[._:]+|'(?!t$)")


class Stemmers(threading.local):
    """A Snowball stemmer holds state, so each thread has its own."""

    def __init__(self) -> None:
        self.known: dict[str, Stemmer.Stemmer] = {}

    def get(self, language: str) -> Stemmer.Stemmer:
        if language not in self.known:
            try:
                self.known[language] = Stemmer.Stemmer(language, 0)
            except (KeyError, UnicodeError):
                raise SetupError(f"KEEPWELL_LANGUAGE must be one of {', '.join(Stemmer.algorithms())}.") from None
        return self.known[language]


stemmers = Stemmers()


def analyser() -> str:
    """Names all that decides what `terms` answers. Raises SetupError for a language that has no stemmer."""
    stemmers.get(settings.LANGUAGE)
    return f"{VERSION}:{settings.LANGUAGE}:{Stemmer.version()}:{icu_version_info[0]}"


def terms(text: str) -> list[str]:
    """Every term of a text, with repeats."""
    assumed = assumed_language(settings.LANGUAGE)
    stemmer = stemmers.get(assumed.name)
    plain, all_words, of_runs = split(text)
    # Most texts are all ASCII, and one call for their words saves more than the rest of this function costs.
    if plain.isascii():
        found = [stem or word for stem, word in zip(stemmer.stemWords(all_words), all_words, strict=True)]
    else:
        found = [term for word in all_words for term in stems(word, stemmer)]
    found += of_runs
    for language in other_languages(text, all_words, assumed):
        inflected = (word for word in all_words if word not in language.stop_words)
        found += (term for word in inflected for term in stems_in(language, word))
    if named := [term for each in identifiers.find(plain) for term in (each.whole, *each.variants, *each.parts)]:
        known = set(found)
        found += (term for term in dict.fromkeys(named) if term not in known)
    return found


def query_terms(query: str) -> list[str]:
    """A query's terms without its stop words, unless it has no others. Memories keep theirs, for "The Who"."""
    assumed = assumed_language(settings.LANGUAGE)
    plain, all_words, of_runs = split(query)
    shown = other_languages(query, all_words, assumed)
    skipped = assumed.stop_words.union(*(language.stop_words for language in shown)) if shown else assumed.stop_words
    kept = [word for word in all_words if word not in skipped and not is_stop_word_of_its_script(word)]
    # Not only those that it shows: the memory may have been taken for another, such as Portuguese for Spanish.
    is_open = shown or not is_plainly(assumed, all_words)
    possible = [language for language in LATIN.values() if language is not assumed] if is_open else []
    stemmer, searched = stemmers.get(assumed.name), kept if kept or of_runs else all_words
    found = [*(asked(word, stemmer, possible if n < MOST_GUESSED else []) for n, word in enumerate(searched)), *of_runs]
    named: dict[str, str] = {}
    for each in identifiers.find(plain):
        named |= {part: part for part in each.parts if part.isdigit() and part not in named}
        named[each.whole] = Term(each.whole, each.variants)
    known = set(found)
    return [named.get(term, term) for term in found] + [term for term in named.values() if term not in known]


def stop_terms() -> frozenset[str]:
    """Of every language, but for those that mean something in English."""
    return _stop_terms(settings.LANGUAGE)


@cache
def _stop_terms(setting: str) -> frozenset[str]:
    assumed = assumed_language(setting)
    foreign = (language.stop_words & language.telling for language in LATIN.values())
    listed = assumed.stop_words.union(*foreign, *SCRIPT_STOP_WORDS.values())
    return frozenset(term for word in listed for term in stems(word, stemmers.get(assumed.name)))


def split(text: str) -> tuple[str, list[str], list[str]]:
    """The text in its plain spelling, its words, and the terms of those parts that have no spaces to cut at."""
    stretches = list(plain_stretches(text))
    all_words = [word for plain in stretches for word in words(RUNS.sub(" ", plain))]
    of_runs = [piece for plain in stretches for run in RUNS.finditer(plain) for piece in pieces(run)]
    return "".join(stretches), all_words, of_runs


def words(text: str) -> Iterator[str]:
    for word in WordBreaker(text, "en"):
        if word.isalnum():
            yield word
        elif any(character.isalpha() for character in word):
            word = CLITIC.sub("", word)
            yield word
            # Unicode's rules keep "node.js", "user_id" and "l'école" whole, yet people search for their parts.
            yield from (part for part in JOINERS.split(word) if len(part) > 1 and part != word)
        elif word[0].isdigit() or unicodedata.category(word[0]) == "So":
            yield word


def stems(word: str, stemmer: Stemmer.Stemmer) -> list[str]:
    if word.isascii():
        return [stemmer.stemWord(word) or word]
    if script := script_of(word):
        return stems_by_script(word, script)
    # A stemmer needs the accents to know an ending, but a query may be typed without them.
    return sorted({unaccented(stemmer.stemWord(word) or word), stemmer.stemWord(unaccented(word)) or word})


def stems_by_script(word: str, script: Script) -> list[str]:
    word = script.spelled(word) or word
    if word in SCRIPT_STOP_WORDS[script.name]:
        return [word]
    language = settings.LANGUAGE if settings.LANGUAGE in script.languages else script.languages[0]
    readings = script.readings(word)
    # Snowball has no stemmer for Hebrew.
    if language != "hebrew":
        readings = [stemmers.get(language).stemWord(reading) or reading for reading in readings]
    return list(dict.fromkeys(readings))


def stems_in(language: Language, word: str) -> list[str]:
    """Under the language's name, or the Spanish stem of "Carla" would find Carl."""
    if not word.isalpha() or script_of(word):
        return []
    return [f"{language.name}:{stem}" for stem in stems(word, stemmers.get(language.name))]


def is_stop_word_of_its_script(word: str) -> bool:
    script = None if word.isascii() else script_of(word)
    return script is not None and script.spelled(word) in SCRIPT_STOP_WORDS[script.name]


def asked(word: str, stemmer: Stemmer.Stemmer, possible: list[Language]) -> str:
    """One term for one word of a query."""
    first, *others = stems(word, stemmer)
    for language in possible:
        others += stems_in(language, word)
    # A terse German note such as "Zeichnet Briefmarken" shows no language, and English stemming leaves its plural.
    if possible and len(word) > 4 and word.endswith("e"):
        others += stems(f"{word}n", stemmer)
    # The Russian stemmer takes the end of Иван for a verb's, and leaves it in Ивану.
    if not word.isascii() and (script := script_of(word)) and script.name == "cyrillic":
        others += [script.spelled(word), *stems(first, stemmer)]
    return Term(first, others) if others else first


def pieces(run: re.Match[str]) -> list[str]:
    """Overlapping pieces find a short word inside a longer one, wherever a dictionary would have cut."""
    text = run[0]
    match run.lastgroup:
        case "chinese_japanese" if len(text) > 1:
            return [*grams(text, 2), *IDEOGRAPH.findall(text)]
        case "korean":
            # Particles and endings follow the stem, which may be a single syllable.
            return [text[0], *grams(text, 2)]
        case "thai_lao_burmese_khmer":
            # NFKC takes the vowel AM apart, and ICU's dictionaries know it only whole.
            text = text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
            found = [word for word in WordBreaker(text, "th") if word[0].isalnum()]
            return [*found, *(gram for word in found if len(word) > 3 for gram in grams(word, 3))]
        case _:
            return [text]


def grams(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(len(text) - size + 1)]
