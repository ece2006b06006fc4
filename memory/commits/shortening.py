"""What a forget does to kept episodes: they lose its sentences in every revision, and go if none is left."""

from collections import defaultdict
from collections.abc import Collection, Set
from dataclasses import replace
from uuid import UUID

from memory.access.locking import LockedAccount
from memory.base.idle_transactions import keeping_alive
from memory.commits.digests import value_digest
from memory.commits.remainders import Fate, recover, recover_for_good
from memory.commits.revisions import Draft, append
from memory.commits.sentences import Sentences, key_if_any
from memory.commits.states import touch
from memory.language.terms import analyser, terms
from memory.models import Account, EarlierVector, Revision, Role, Tie, Vector
from memory.recall.eligibility import current_revisions

# The text of a revision that has lost all of its sentences, while another revision has some left.
NOTHING_LEFT = "\N{HORIZONTAL ELLIPSIS}"
# A shorter sentence, such as "Thank you.", stands in many messages that have nothing to do with each other.
TELLING_WORDS = 3


def tied(account: Account, fresh: Collection[bytes], digests: Set[bytes]) -> tuple[set[UUID], dict[UUID, list[str]]]:
    """Of the episodes tied to the `fresh` ones among these digests: those that go, and what each other one loses."""
    ties = list(account.rows(Tie).filter(digest__in=list(fresh)).values_list("memory_id", "whole"))
    going = {id for id, whole in ties if whole}
    others = {id for id, _ in ties} - going
    key = key_if_any(account) if others else None
    if key is None:
        return going | others, {}
    lost: dict[UUID, list[str]] = defaultdict(list)
    staying = set()
    for revision in keeping_alive(account.rows(Revision).filter(memory_id__in=others).order_by("id")):
        if (fate := recover(revision)) is Fate.GONE:
            continue
        sentences = Sentences(key, revision.content.text)
        # In a restored database, what it has lost can no longer be read.
        lost[revision.memory_id] += sentences.among(digests) or [NOTHING_LEFT] * (fate is Fate.CUT)
        if revision.content.text != NOTHING_LEFT and sentences.without(digests):
            staying.add(revision.memory_id)
    return going | (others - staying), dict(lost)


def said_in(account: Account, ids: Collection[UUID]) -> tuple[list[bytes], list[bytes]]:
    """The digests of the person's messages that these memories keep, and of their telling sentences."""
    kept = account.rows(Revision).filter(memory_id__in=ids, role=Role.USER)
    ties = account.rows(Tie).filter(memory_id__in=set(kept.values_list("memory_id", flat=True)), whole=True)
    messages = list(ties.values_list("memory_id", "digest"))
    telling = set()
    for revision in keeping_alive(kept.filter(memory_id__in=[id for id, _ in messages])):
        sentences = Sentences(account.key, revision.content.text)
        pairs = zip(sentences.pieces, sentences.digests, strict=True)
        telling |= {digest for piece, digest in pairs if len(terms(piece)) >= TELLING_WORDS}
    return [bytes(digest) for _, digest in messages], sorted(telling)


def shorten(account: LockedAccount, id: UUID, digests: Set[bytes]) -> None:
    memory, key = account.memory(id), account.row.key
    for revision in account.rows(Revision).filter(memory=memory).order_by("number"):
        if (fate := recover_for_good(revision)) is Fate.GONE:
            continue
        sentences = Sentences(key, revision.content.text)
        if sentences.among(digests):
            text = sentences.without(digests) or NOTHING_LEFT
            left = replace(revision.content, text=text, terms=terms(text), analyser=analyser())
            account.give_leaf(revision)
            revision.content = left
        elif fate is Fate.WHOLE:
            continue
        revision.value_digest = value_digest(account, revision.content.text)
        revision.save(update_fields=["ciphertext", "value_digest"])
        if revision.number == memory.revision:
            # First, or the new revision would take over the vectors of the longer text.
            account.rows(Vector).filter(memory=memory).delete()
            # Under a new number, so that a context or a host's history with the old text is known to be outdated.
            ends = revision.valid_until or (account.now if revision.content.text == NOTHING_LEFT else None)
            append(account, memory, replace(Draft.of(revision), valid_until=ends), after=revision, restores=revision)
    account.pending.flush()
    account.rows(EarlierVector).filter(memory=memory).delete()
    touch(account, memory)


def last_to_say(account: Account, ids: Collection[UUID], digests: Set[bytes]) -> dict[UUID, int]:
    """For each of these episodes, the number of its last revision that has one of these sentences."""
    revisions = keeping_alive(account.rows(Revision).filter(memory_id__in=ids).order_by("number") if ids else ())
    return {
        each.memory_id: each.number for each in revisions if Sentences(account.key, each.content.text).among(digests)
    }


def pass_numbers(account: LockedAccount, spent: dict[UUID, int]) -> None:
    """A restored episode loses several forgets' sentences at once, and a host's history has the numbers between."""
    if not (spent and key_if_any(account.row)):
        return
    for current in list(current_revisions(account=account.row, memory_id__in=list(spent))):
        if current.number <= spent[current.memory_id] and recover_for_good(current) is not Fate.GONE:
            memory = account.memory(current.memory_id)
            memory.revision = spent[memory.id]
            append(account, memory, Draft.of(current), after=current, restores=current)
    account.pending.flush()
