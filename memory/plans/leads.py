"""Where a plan's sure items lead: to what means much the same, has the same names, or goes on from them."""

import heapq
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import chain

import numpy as np

from memory.commits.takings import Thing
from memory.language import topics
from memory.language.classifiers.linear import Numbers
from memory.language.names import holds_word, is_a_place_in, is_a_plain_word_in, is_a_town_in, is_kin_in
from memory.language.partners import leavers_in, partners_in
from memory.language.subjects import NEAR_THE_SUBJECT, Verdict, Why
from memory.language.terms import query_terms
from memory.plans.findings import NAMES_WITHIN, Findings, Found
from memory.plans.holdings import Holding, beyond_the_index, of_memories
from memory.recall.nominees import holders_of

# So many of the nearest texts that nothing else offers are offered all the same.
GUESSES = 8
MOST_NAMES = 20
# The best that are not sure lend their names too, since "Sam and I have separated" is no sure match for "my divorce".
LENDERS = 3
# A cosine to the subject that counts as a sign.
NEAR = 0.3
# A name that more of the account's memories have is that of the person, or of their town.
COMMON_NAME, FEW = 0.25, 20
# A name in only one sure item, or in two near ones, makes others sure if this share of them all is sure or near.
FOUND_ANYWAY = 0.33
BY_A_NAME = 0.4


def centre(findings: Findings) -> Numbers | None:
    """Of the sure items' meanings."""
    surest = findings.surest()
    return np.mean([each.vectors[0] for each in surest], axis=0) if surest else None


def follow_meanings(findings: Findings) -> None:
    """The sure items tell what the subject's few words cannot: that "Lachlan" was a romance, or "AA" is about drink."""
    if not (surest := findings.surest()):
        return
    cluster = findings.subject.seen_in([each.passage for each in surest])
    vectors = np.array([each.vectors[0] for each in surest])
    memories = np.array([each.holding.thing.memory_id for each in surest])
    guesses = []
    for each in findings.compared.values():
        thing = each.holding.thing
        if not findings.is_sure(thing) and thing not in findings.present:
            # What corrected a sure item is put much like it, and says something else.
            others = vectors[memories != thing.memory_id]
            nearest = float((each.vectors @ others.T).max(initial=0))
            if verdict := cluster.judge(each.passage, nearest):
                findings.note(each.holding, verdict)
            elif thing not in findings.found and (promise := cluster.promise(each.passage, nearest)):
                guesses.append((promise, thing))
    # A text is shown wherever it is held, or whoever adds it would take it for gone.
    texts = {findings.compared[thing].holding.text for _, thing in heapq.nlargest(GUESSES, guesses)}
    for likeness, thing in guesses:
        if (holding := findings.compared[thing].holding).text in texts:
            findings.note(holding, Verdict(False, Why.RELATED, likeness))


def follow_names(findings: Findings, now: datetime) -> None:
    account, subject, names = findings.account, findings.subject, _lent(findings)
    partners = _partners(findings) if subject.is_a_parting else set()
    names = list(dict.fromkeys([*sorted(partners)[:MOST_NAMES], *names]))
    ids, total = holders_of(account, {name: query_terms(name) for name in names})
    names = [name for name in names if name in partners or len(ids[name]) <= max(FEW, COMMON_NAME * total)]
    holders: dict[str, dict[Thing, Holding]] = {name: {} for name in names}
    wanted = {word for name in names for word in query_terms(name)}
    named = of_memories(account, {id for name in names for id in ids[name]}, now)
    for holding in chain(named, beyond_the_index(account, now)) if names else ():
        if holding.beside or not wanted.isdisjoint(holding.terms):
            for name in names:
                if holds_word(f"{holding.text}\n{holding.beside}", name):
                    holders[name].setdefault(holding.thing, holding)
    names = [name for name in names if not any(is_a_plain_word_in(each.text, name) for each in holders[name].values())]
    # Whoever asks for one person to be forgotten does not mean all whom that person knows.
    may_be_sure = not subject.may_be_a_name or any(
        is_a_place_in(each.holding.text, (subject.full_name or [subject.text])[0]) for each in findings.surest()
    )
    # Each is weighed before any is followed, so that their order does not matter.
    sure = {name for name in names if may_be_sure and _belongs(findings, name, list(holders[name].values()))}
    sure |= {name for name in partners.intersection(names) if _has_left(name, holders[name].values())}
    for name in names:
        for thing, holding in holders[name].items():
            if thing not in findings.present:
                findings.note(holding, Verdict(name in sure, Why.NAME, BY_A_NAME), name)


def follow_pronouns(findings: Findings) -> None:
    """In "Sam rang. He wants the house.", the second sentence goes as the first does."""
    for thing, before in findings.sequels.items():
        if findings.is_sure(before) and not findings.is_sure(thing):
            findings.found[thing] = Found(Verdict(True, Why.GOES_ON, 0))


def _belongs(findings: Findings, name: str, holders: list[Holding]) -> bool:
    """Whether a name is part of the subject, as a former partner's is, or of the rest of life, as a child's is."""
    others = [each for each in holders if not findings.is_sure(each.thing)]
    if sum(is_a_town_in(each.text, name) for each in others) > FEW:
        return False
    standing = [each for each in others if each.is_standing]
    chances = topics.classify([list(each.terms) for each in standing], [None] * len(standing))
    if any(map(topics.is_essential, chances)) or any(is_kin_in(each.text, name) for each in holders):
        return False
    sure, near = len(holders) - len(others), {each.thing for each in others if _cosine(findings, each.thing) >= NEAR}
    if sure > 1 or findings.subject.is_earlier:
        return sure > 0
    if not sure and sum(_cosine(findings, thing) >= NEAR_THE_SUBJECT for thing in near) < 2:
        return False
    return all(each.thing in near for each in standing) and sure + len(near) >= FOUND_ANYWAY * len(holders)


def _partners(findings: Findings) -> set[str]:
    return {name for each in findings.compared.values() for name in partners_in(each.holding.text[:NAMES_WITHIN])}


def _has_left(partner: str, holders: Iterable[Holding]) -> bool:
    """Whoever has married again does not mean their present partner."""
    told = [(each.text[:NAMES_WITHIN], each) for each in holders]
    holds = {each.holds_now for text, each in told if each.position is not None and partner in partners_in(text)}
    return holds == {False} or any(partner in leavers_in(text) for text, _ in told)


def _lent(findings: Findings) -> list[str]:
    subject = findings.subject
    sure = [thing for thing in findings.names if findings.is_sure(thing)]
    near = (t for t in findings.names if findings.why(t) == Why.RELATED and _cosine(findings, t) >= NEAR)
    best = heapq.nlargest(0 if subject.is_earlier else LENDERS, near, key=lambda thing: _cosine(findings, thing))
    lent = _counted(findings, [*sure, *best])
    # The town may be the same as before.
    for name in _counted(findings, findings.present & findings.names.keys()):
        del lent[name]
    return [name for name, _ in lent.most_common(MOST_NAMES) if name not in subject.names]


def _cosine(findings: Findings, thing: Thing) -> float:
    return findings.compared[thing].passage.cosine if thing in findings.compared else 0.0


def _counted(findings: Findings, things: Iterable[Thing]) -> Counter[str]:
    return Counter(name for thing in things for name in findings.names[thing])
