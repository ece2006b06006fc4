"""Long texts are normalised in pieces. That changes no result, and a text that grows eighteenfold costs little room."""

import random
import sys
import tracemalloc
import unicodedata

import pytest

from memory.language import normalising
from memory.language.normalising import normalise
from memory.language.quotes import is_quoted
from memory.language.terms import terms

GROWS = "\ufdfa"
AWKWARD = "ae ßİΣǰ\t\u3000\u00a8\u0301\u0323\u0345\u1100\u1161\u11a8\u314f가ｶ\uff9e\u0b47\u0b3e\u0f73\u1fb7" + GROWS


def as_released(text):
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).split())


def test_a_text_has_the_released_normal_form_wherever_it_is_cut():
    chance = random.Random(0)
    for _ in range(300):
        text = "".join(chance.choices(chance.sample(AWKWARD, 4), k=1300))
        assert normalise(text) == as_released(text)


def test_no_cut_is_made_before_any_character_that_unicode_joins_to_the_one_before():
    everything = [each for each in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(each) not in "Cn Co Cs"]
    composed = (each for each in everything if unicodedata.is_normalized("NFC", each))
    joining = {part for each in composed for part in unicodedata.normalize("NFD", each)[1:]}

    for each in everything:
        if not normalising.may_join_previous(each):
            for form in (each, unicodedata.normalize("NFKC", each).casefold()):
                start = unicodedata.normalize("NFKD", form)[0]
                assert start not in joining, hex(ord(each))
                assert not unicodedata.combining(start), hex(ord(each))


def test_a_long_text_has_the_terms_of_its_sentences():
    assert terms("Keeps 蜜蜂 and node.js " * 500) == terms("Keeps and node.js") * 500 + terms("蜜蜂") * 500


@pytest.mark.parametrize(
    "work", [normalise, lambda text: is_quoted(as_released(GROWS)[4:], text)], ids=["digest", "quote"]
)
def test_a_text_that_grows_takes_a_few_times_the_room_of_its_normal_form(work):
    text = GROWS * 10_000
    tracemalloc.start()
    try:
        assert work(text)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 4 * sys.getsizeof(as_released(text))


def test_a_quote_that_repeats_itself_is_found_after_many_places_where_it_is_not_whole_words():
    quote = "a ba ba ba ba b"

    assert not is_quoted(quote, "ba " * 1000)
    assert is_quoted(quote, "ba " * 1000 + quote)
