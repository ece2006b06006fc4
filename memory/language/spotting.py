"""Spotting a name or an identifier in texts, however they write it. It goes by letters, never by meaning."""

import re
from collections.abc import Sequence
from urllib.parse import unquote_plus

from memory.language import identifiers
from memory.language.identifiers import ADDRESS, ALNUM, AROUND_DIGITS, DASH, LETTER, PHONE_DIGITS, Identifier
from memory.language.spelling import forms, plain_stretches, unaccented
from memory.language.terms import CLITIC, RUNS, query_terms, terms

# Latin words are not stemmed, or Ann would find Anne, and Mark "marked".
LATIN_WORD = re.compile(r"[a-z\u00e0-\u00f6\u00f8-\u024f]+(?:'[a-z\u00e0-\u00f6\u00f8-\u024f]+)*")
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Keepwell's own ids stand in many records, and their groups would pass for short numbers.
UUIDS = re.compile("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
GAP = f"[ ._/:,()#{DASH}]{{0,3}}"
TRUNK_PREFIX = re.compile(r"\(0\)(?=\W*[0-9])")
COUNTRY_CODE = r"(?:(?:\+|00)[0-9]{1,3})?0?"


class Sought:
    """Texts hold it if each of its words, numbers and addresses stands in one of them."""

    def __init__(self, text: str) -> None:
        self._readings = [_Reading(each) for each in _spellings(text) if each.strip()]
        self._has_a_uuid = bool(UUIDS.search(text.lower()))

    def __bool__(self) -> bool:
        """False if it is all spaces and invisible marks."""
        return bool(self._readings)

    def is_in(self, texts: Sequence[str]) -> bool:
        # A link escapes the spaces and accents of a name.
        texts = [*texts, *(unquote_plus(text) for text in texts if "%" in text)]
        plain = "\n".join(spelling for text in texts for spelling in _spellings(text))
        plain = plain if self._has_a_uuid else UUIDS.sub(";", plain)
        return any(reading.is_in(plain, texts) for reading in self._readings)


def _spellings(text: str) -> list[str]:
    """Müller is Muller, and Mueller too."""
    if text.isascii():
        return [" ".join(text.lower().split())]
    plain = "".join(plain_stretches(text))
    return list(dict.fromkeys([unaccented(plain), unaccented(plain.translate(UMLAUTS))]))


class _Reading:
    """One spelling of what is sought, taken apart."""

    def __init__(self, plain: str) -> None:
        pieces = [_address(each) for match in ADDRESS.finditer(plain) for each in identifiers.find(match[0])]
        rest = ADDRESS.sub(" ; ", plain)
        # Without spaces between words, only a dictionary could tell where a name ends.
        pieces += [" ?".join(map(re.escape, run[0])) for run in RUNS.finditer(rest)]
        rest = RUNS.sub(" ; ", rest)
        pieces += map(_code, AROUND_DIGITS.findall(rest))
        rest = AROUND_DIGITS.sub(";", rest)
        words = [CLITIC.sub("", word) for word in LATIN_WORD.findall(rest)]
        # Other alphabets inflect a name or put prefixes on it, so their words go by recall's terms.
        self.terms = query_terms(LATIN_WORD.sub(" ", rest))
        wholes = [rf"(?<!\S){re.escape(plain)}(?!\S)"]
        if len(words) > 1 and not (pieces or self.terms):
            wholes.append(_word("".join(words)))
        self.whole = re.compile("|".join(wholes))
        self.pieces = [re.compile(piece) for piece in (*pieces, *map(_word, words))]

    def is_in(self, plain: str, texts: Sequence[str]) -> bool:
        if self.whole.search(plain):
            return True
        if not all(piece.search(plain) for piece in self.pieces):
            return False
        if not self.terms:
            return bool(self.pieces)
        held = {term for text in texts if not text.isascii() for term in terms(text)}
        return all(not held.isdisjoint(forms(term)) for term in self.terms)


def _word(word: str) -> str:
    """With or without the marks of O'Brien and Anne-Marie, and with a possessive that lacks its apostrophe."""
    first, others = word[0], word[1:].removeprefix("'")
    rest = "".join("[' ]?" if letter == "'" else f"-?{letter}" for letter in others)
    after_first = "[' ]?" if word[1:2] == "'" else "'?" if len(others) > 2 else ""
    plural = "s?" if len(others) > 1 else ""
    return rf"(?<![{LETTER}]){first}{after_first}{rest}{plural}(?![{LETTER}]|'t\b)"


def _address(address: Identifier) -> str:
    """A site is also found in its pages and in its people's addresses, but no address in a longer one."""
    before = "._+-" if "@" in address.whole else "-"
    return rf"(?<![{ALNUM}{before}]){re.escape(address.whole)}(?![{ALNUM}]|\.[{ALNUM}])"


def _code(written: str) -> str:
    """A number or a code, however it is spaced and punctuated."""
    found = list(identifiers.find(written))
    if len(found) == 1 and "." in found[0].whole:
        return _address(found[0])
    groups = re.findall(r"[0-9]+|[^\W\d_]+", CLITIC.sub("", TRUNK_PREFIX.sub("", written)))
    bare = "".join(groups)
    if bare.isdigit() and len(bare) >= PHONE_DIGITS:
        national = [variant for each in found if each.whole == bare for variant in each.variants]
        # One that was written for dialling may stand behind any country's code, with or without a plus.
        prefix = "[0-9]{0,5}" if national else COUNTRY_CODE
        return f"(?<![0-9]){prefix}{GAP.join(national[0] if national else bare)}(?![0-9])"
    is_long = sum(map(str.isdigit, bare)) >= PHONE_DIGITS
    # A short one is not cut anywhere else, or 123 would be found in 1.23.
    body = GAP.join(bare if is_long else (",?".join(group) if group.isdigit() else group for group in groups))
    start, end = ("0-9" if each.isdigit() else LETTER for each in (bare[0], bare[-1]))
    return f"(?<![{start}]){body}(?![{end}])"
