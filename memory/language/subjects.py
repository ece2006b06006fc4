"""What a person asks to have forgotten, and whether a text is about it. It offers much, and is sure of little."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from memory.language import topics
from memory.language.embedding import Embedding
from memory.language.identifiers import identifiers
from memory.language.names import holds_name, holds_word, names_among, names_in
from memory.language.partners import FORMER_PARTNER, PARTING, THE_EX
from memory.language.spelling import forms
from memory.language.terms import query_terms, stop_terms
from memory.language.topics import Chances, Topic
from memory.language.wordlists import any_of, pattern, words_of

FRAMING = pattern(
    rf"\A\s*(?:please )?(?:{any_of('forget delete erase remove')} )?"
    rf"(?:{any_of('everything anything all whatever what')} (?:\w+ ){{0,3}}?)?"
    rf"(?:{any_of('about regarding concerning related_to to_do_with')} )?"
)
SPEAKS = pattern(r"\b(?:i|im|ive|we)\b")
OTHER_NAMES = {
    **dict.fromkeys(["medical", "medical history", "illnesses"], Topic.HEALTH),
    **dict.fromkeys(["finances", "financial"], Topic.MONEY),
    **dict.fromkeys(["religion", "politics", "faith"], Topic.BELIEFS),
    **dict.fromkeys(["sex life", "love life", "dating"], Topic.SEXUALITY),
    **dict.fromkeys(["job", "career"], Topic.WORK),
    **dict.fromkeys(["travels", "trips"], Topic.TRAVEL),
    "studies": Topic.EDUCATION,
}
ATTRIBUTES = {
    **dict.fromkeys(["address", "addresses", "home", "flat", "apartment", "house", "town", "city", "place"], "home"),
    **dict.fromkeys(["job", "jobs", "employer", "employers", "work", "workplace", "company", "career"], "job"),
    **dict.fromkeys(["number", "email"], "contact"),
    **dict.fromkeys(["car", "van"], "vehicle"),
    **{name: name for name in ("name", "phone", "diet", "doctor", "bank", "computer")},
}
EARLIER = pattern(
    rf"\b(?:my|our|the) (?:{any_of('old former previous earlier last')}\b|ex\b-?(?= ?(?:{'|'.join(ATTRIBUTES)})\b))"
)
USED_TO = pattern(r"\Awhere (?:i|we) (?:used to (live|work)|(live|work)e?d (?:before|previously))\W*\Z")
OWN = pattern(r"\b(?:my|our)\b")
BESIDE = re.compile(r"\s*,\s*(?:and\s+)?|\s+(?:and|or)\s+")
MOST_SUBJECTS = 4
NO_SUBJECT = {"my", "our", "the", "stuff", "things", "issues", "matters", "information", "data", "details"}
# Of likeness: a cosine, plus up to WORDS for rare words in common.
OFFERED, SURE, WORDS = 0.42, 0.7, 0.2
OFFERED_FOR_A_FEW_WORDS, SURE_WITH_A_WORD = 0.38, 0.6
# The rarity of a word that one text in twenty has.
RARE = 3.0
# What agreement of topics adds for a subject of a few words, whose cosines are low. It never makes a text sure.
TOPIC = 0.3
SURE_OF_A_TOPIC = 80
# Beside the sure items. A text is sure if it is this near to the subject, and its cosines to that and to the nearest of
# them add up to so much. It takes more on another topic, and for an illness or a medicine, which may be another one.
SAME_TOPIC, NEAR_THE_SUBJECT, NEAR_BOTH, NEAR_BOTH_IF_VITAL = 0.4, 0.35, 0.72, 0.88
WORTH_A_GUESS = 0.2
STATEMENT_WORDS = 5
_TELLING = [topics.PLACES[topic] for topic in topics.TOPICS if topic != Topic.IDENTITY]


class Why(StrEnum):
    WORDS = "words"
    LABEL = "label"
    MEANING = "meaning"
    RELATED = "related"
    ALIKE = "alike"
    GOES_ON = "goes_on"
    TOPIC = "topic"
    NAME = "name"
    EARLIER = "earlier"
    CURRENT = "current"
    LEARNED = "learned"
    FOLLOWS = "follows"


class Verdict(NamedTuple):
    is_sure: bool
    why: Why
    likeness: float = 1.0


class Passage(NamedTuple):
    text: str
    terms: Collection[str]
    chances: Chances
    # To the subject. NaN if there is no vector to go by.
    cosine: float


@dataclass(frozen=True)
class Subject:
    text: str
    words: Sequence[str]
    # It asks for what no longer holds, as "my old address" does.
    is_earlier: bool = False
    is_statement: bool = False
    whole_topic: Topic | None = None
    embedding: Embedding | None = None
    chances: Chances | None = None
    rarities: Mapping[str, float] = field(default_factory=dict)
    # The account's texts write it as a name, though the request did not.
    is_a_known_name: bool = False

    @classmethod
    def asked(cls, about: str) -> Self:
        """From a request, such as "everything about my divorce"."""
        text = FRAMING.sub("", about, count=1).strip() or about
        if text.isupper() and OWN.search(text):
            text = text.lower()
        if used_to := USED_TO.match(text):
            text = "my old job" if "work" in used_to[0].lower() else "my old address"
        is_statement = bool(SPEAKS.search(text)) or len(query_terms(text)) >= STATEMENT_WORDS
        if is_earlier := not is_statement and bool(EARLIER.search(text)):
            text = " ".join(EARLIER.sub("my ", text).split())
        bare = " ".join(word for word in words_of(text) if word not in NO_SUBJECT)
        topic = None if is_earlier else Topic(bare) if bare in topics.TOPICS else OTHER_NAMES.get(bare)
        words = list(dict.fromkeys(query_terms(text)))
        # "The" is in everything.
        return cls(text, [] if stop_terms().issuperset(words) else words, is_earlier, is_statement, topic)

    @classmethod
    def each_asked(cls, about: str) -> list[Self]:
        """There are two in "Sam and Mark" and in "my divorce and Sam", and one in "fish and chips"."""
        parts = BESIDE.split(FRAMING.sub("", about, count=1).strip())
        each = [cls.asked(part) for part in parts if part] if len(parts) <= MOST_SUBJECTS else []
        alone = [one for one in each if not one.is_statement and (one.names or one.identifiers or OWN.match(one.text))]
        return each if len(alone) == len(each) > 1 else [cls.asked(about)]

    @classmethod
    def stated(cls, text: str) -> Self:
        return cls(text, list(dict.fromkeys(query_terms(text))), is_statement=True)

    def understood(self, embedding: Embedding | None) -> Self:
        embedding = embedding if topics.is_read(self.text) and not self.is_an_identifier else None
        return replace(self, embedding=embedding, chances=topics.of_text(self.text, embedding))

    def among(self, total: int, holders: Callable[[str], int]) -> Self:
        """A small account says little about which words are rare."""
        rarities = {word: math.log(1 + max(total, 100) / (holders(word) + 0.5)) for word in self.words}
        return replace(self, rarities=rarities)

    @cached_property
    def identifiers(self) -> list[str]:
        return identifiers(self.text)

    @cached_property
    def names(self) -> set[str]:
        """Its first word is one only if no plain word follows, as in "Acme Corp" and not in "Divorce papers"."""
        is_all_names = not any(word.islower() for word in self.text.split())
        return (
            set() if self.is_statement else names_in(f"of {self.text.replace('-', ' ')}" if is_all_names else self.text)
        )

    @property
    def is_an_identifier(self) -> bool:
        """To an embedder, any two addresses or numbers mean much the same."""
        return bool(self.identifiers) and not any(word.isalpha() for word in self.text.split())

    @cached_property
    def required(self) -> Sequence[str]:
        """The terms of any text that names it."""
        if self.identifiers and not self.is_statement:
            return self.identifiers
        return [*query_terms(self.full_name[0]), *self.numbers] if self.names else self.words

    @cached_property
    def numbers(self) -> list[str]:
        """They tell "Ticket 12" from the other tickets, however short they are."""
        return [] if self.is_statement or self.identifiers else [word for word in self.words if word.isdigit()]

    def is_numbered_otherwise(self, terms: Collection[str]) -> bool:
        return any(number not in terms for number in self.numbers) and any(term.isdigit() for term in terms)

    @cached_property
    def full_name(self) -> list[str]:
        return [name for _, name in names_among(self.text) if name in self.names]

    @cached_property
    def attributes(self) -> set[str]:
        """Those that it asks for, as "my old address" does for the home."""
        return {ATTRIBUTES[word] for word in words_of(self.text) if word in ATTRIBUTES}

    @cached_property
    def is_a_former_partner(self) -> bool:
        return bool(FORMER_PARTNER.search(self.text))

    @cached_property
    def is_a_parting(self) -> bool:
        return self.is_a_former_partner or bool(PARTING.search(self.text))

    def is_named_in(self, text: str, terms: Collection[str]) -> bool:
        # In an address, a firm's name is written as one word.
        if len(self.full_name) > 1 and f"@{''.join(self.full_name)}." in text.lower():
            return True
        if self.is_a_former_partner and THE_EX.search(text):
            return True
        if not self.required or not all(any(form in terms for form in forms(word)) for word in self.required):
            return False
        if self.names and not self.identifiers:
            return holds_name(text, self.full_name)
        # The terms of sam.lee@example.org include "sam".
        return "@" not in text or not self.text.isalpha() or holds_word(text, self.text)

    def is_called_earlier_in(self, text: str) -> bool:
        """As "my old house" is in "We sold the old house", and not in "Found my old coat in the house"."""
        follows = (query_terms(" ".join(text[each.end() :].split()[:1])) for each in EARLIER.finditer(text))
        return any(word in self.words for words in follows for word in words)

    @property
    def leads_on(self) -> bool:
        """Whether what is found tells more of it. A statement is about itself alone."""
        return not (self.is_statement or self.whole_topic or self.is_an_identifier)

    @cached_property
    def may_be_a_name(self) -> bool:
        """Also in lower case, where nothing shows it but that the word has no topic."""
        has_topic = self.chances is not None and self.chances[_TELLING].max() >= topics.LIKELY
        is_a_bare_word = len(self.text.split()) == 1 and not has_topic
        return bool(self.names or self.identifiers) or self.is_a_known_name or is_a_bare_word

    def seen_in(self, sure: Sequence[Passage]) -> "Cluster":
        theirs = np.mean([each.chances for each in sure], axis=0).astype(np.uint8)
        return Cluster(self, theirs if self.may_be_a_name or self.chances is None else np.maximum(self.chances, theirs))

    @property
    def least(self) -> float:
        return OFFERED if self.is_statement else OFFERED_FOR_A_FEW_WORDS

    def shared(self, terms: Collection[str]) -> float:
        """What the words in common add to a cosine."""
        rarity = sum(rarity for word, rarity in self.rarities.items() if any(form in terms for form in forms(word)))
        return WORDS * min(rarity / RARE, 1)

    def agreement(self, chances: Chances) -> float:
        if self.chances is None:
            return 0.0
        own, other = ((each[: len(topics.TOPICS)] / 100) ** 0.5 for each in (self.chances, chances))
        own[own**2 < topics.SLIGHT / 100] = 0
        return float(own @ other / max(own.sum(), 1))

    def judge(self, passage: Passage) -> Verdict | None:
        if self.is_named_in(passage.text, passage.terms):
            return Verdict(True, Why.WORDS)
        if self.whole_topic and (chance := int(passage.chances[topics.PLACES[self.whole_topic]])) >= topics.POSSIBLE:
            return Verdict(chance >= SURE_OF_A_TOPIC, Why.TOPIC, chance / 100)
        if self.is_an_identifier:
            return None
        shared = self.shared(passage.terms)
        if math.isnan(passage.cosine):
            return Verdict(False, Why.RELATED, shared) if shared >= WORDS else None
        likeness = passage.cosine + shared
        # A text that names somebody else is not sure, however alike.
        least = SURE if self.is_statement or shared < WORDS else SURE_WITH_A_WORD
        is_particular = self.names or self.identifiers or self.is_numbered_otherwise(passage.terms)
        if likeness >= least and not is_particular and len(self.words) > 1:
            return Verdict(True, Why.MEANING, likeness)
        likeness += 0 if self.is_statement else TOPIC * self.agreement(passage.chances)
        return Verdict(False, Why.RELATED, likeness) if likeness >= self.least else None


class Cluster(NamedTuple):
    """A subject, with the topics of the texts that are surely about it."""

    subject: Subject
    chances: Chances

    def judge(self, passage: Passage, nearest: float) -> Verdict | None:
        """A second look at a text, with its cosine to the nearest sure one."""
        both = passage.cosine + nearest
        is_same_topic, is_essential = self._shared(passage) >= SAME_TOPIC, topics.is_essential(passage.chances)
        is_near = both >= (NEAR_BOTH if is_same_topic and not is_essential else NEAR_BOTH_IF_VITAL)
        may_be_sure = (is_same_topic or not is_essential) and not (
            self.subject.may_be_a_name or self.subject.is_earlier or self.subject.is_numbered_otherwise(passage.terms)
        )
        if may_be_sure and is_near and passage.cosine >= NEAR_THE_SUBJECT:
            return Verdict(True, Why.ALIKE, both / 2)
        likeness = both / 2 + TOPIC * self._shared(passage, topics.SENSITIVE)
        return Verdict(False, Why.RELATED, likeness) if max(likeness, nearest) >= OFFERED else None

    def promise(self, passage: Passage, nearest: float) -> float:
        """Of a text that even the second look passed over. Zero if it is not worth a guess."""
        likeness = nearest if self.subject.may_be_a_name else (passage.cosine + nearest) / 2
        return likeness + TOPIC * self._shared(passage) if likeness >= WORTH_A_GUESS else 0.0

    def _shared(self, passage: Passage, among: Iterable[Topic] = topics.TOPICS) -> float:
        """How likely the topic is that they have most in common."""
        return float(np.minimum(self.chances, passage.chances)[[topics.PLACES[each] for each in among]].max()) / 100
