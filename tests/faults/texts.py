"""The fictional texts. Each ends in a mark, a word that is in no other, so whatever is read names its request."""

import itertools
import re

WORDS = """bees chess tea Lisbon cello tulips rowing maps bread comets wool jazz ferns kites opera clay
    lanterns otters marble saffron canoes puzzles quilts radios figs glaciers harps ink juggling kelp lighthouses moths
    nutmeg oars pebbles quinces ravens sleds trains umbrellas violets walnuts yarn zebras anvils barrels candles drums
    easels flutes geese hammocks igloos jade kettles ladders mosaics nests olives pianos ribbons stamps tents vases
""".split()  # noqa: SIM905
# What plans are made about. Each is in some of the texts.
SUBJECTS = ("divorce", "asthma", "Samuel", "4471-0093")
SUBJECT_SHARE = 0.4
LONG_SHARE = 0.03
# Nearly the longest text that a memory or a query may have.
MOST_WORDS = 3900
# Learning never takes a statement of more than nine words for a sure change of mind, and so ends none by itself.
SAID_WORDS = 10
LETTERS = "bcfghjkmpv"
MARK = re.compile(rf"\bz[{LETTERS}]+\b")
# How each of a conversation's texts begins: the person's sentences, what is learned from them, and the replies.
STATED, CHANGED, ASIDE, LEARNED, REPLY = "I keep", "Instead of", "Also", "Keeps", "Noted"
# The namespace whose policy keeps conversations.
KEEPING = "east"


def keeps_conversations(account):
    return account.startswith(f"{KEEPING}/")


def draw_size(random, largest):
    """As likely in the tens as in the thousands."""
    return round(largest ** random.random())


def marks(text):
    return MARK.findall(text or "")


def alias(mark):
    """Refers to a sentence without repeating its mark."""
    return f"x{mark[1:]}"


def lengthened(query, size):
    return " ".join([*itertools.islice(itertools.cycle(WORDS), size or 0), query])


class Texts:
    def __init__(self, largest):
        self.largest = largest
        self.numbers = itertools.count()

    def mark(self):
        return "z" + "".join(LETTERS[int(digit)] for digit in str(next(self.numbers)))

    def size(self, random, most, usual, share=LONG_SHARE):
        return max(draw_size(random, min(self.largest, most)), usual) if random.random() < share else usual

    def statement(self, random, words=None):
        words = words or self.size(random, MOST_WORDS, 3)
        subject = [random.choice(SUBJECTS)] if random.random() < SUBJECT_SHARE else []
        return " ".join([*random.choices(WORDS, k=words), *subject, self.mark()])

    def sentence(self, random, opening):
        return f"{opening} {' '.join(random.sample(WORDS, SAID_WORDS))} {self.mark()}."

    def change_of(self, fact):
        """In the fact's own words, so that the model is shown that fact."""
        *words, last = fact.split()[1:]
        return f"{CHANGED} {alias(last)} {STATED} {' '.join(words)} {self.mark()}."

    def reply_to(self, message):
        """It repeats the first sentence."""
        return f"{REPLY} {' '.join(message.partition('.')[0].split()[-4:])} {self.mark()}."
