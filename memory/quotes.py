"""Whether a quote really comes from a message."""

from itertools import accumulate

from icu4py.breakers import SentenceBreaker, WordBreaker

from memory.recall.terms import normalise

FEWEST_WORDS = 3
# Models straighten a person's quotation marks, and add or drop the last full stop.
STRAIGHT = str.maketrans("\u2018\u2019\u02bc\u201c\u201d", "'''\"\"")
CLOSING = " .!?。,;:\u3001\u0964\u061f\u060c\u06d4"


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in SentenceBreaker(text, "en") if sentence.strip()]


def is_quoted(quote: str, message: str) -> bool:
    """A whole sentence of the message, or at least three of its words in a row."""
    wanted, text = _plain(quote), _plain(message)
    words = sum(any(map(str.isalnum, word)) for word in WordBreaker(wanted, "en"))
    if words < FEWEST_WORDS:
        # In capitals, because a full stop before a small letter ends no sentence for ICU, and people type like that.
        return words > 0 and _plain(quote.upper()) in map(_plain, sentences(message.upper()))
    if wanted not in text:
        return False
    edges = {0, *accumulate(map(len, WordBreaker(text, "en")))}
    return any(start + len(wanted) in edges and text.startswith(wanted, start) for start in edges)


def _plain(text: str) -> str:
    return normalise(text).translate(STRAIGHT).rstrip(CLOSING)
