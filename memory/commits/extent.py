"""All that a forget takes. The forget, its preview and catch-up each work it out here."""

from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self
from uuid import UUID

from django.db.models import Model

from memory.base.idle_transactions import keeping_alive
from memory.commits import dependencies
from memory.commits.digests import form_digests, sentence_digest
from memory.commits.reached_rows import kept_messages, tables_in_use
from memory.commits.sentences import sentences_of
from memory.commits.shortening import TELLING_WORDS, said_in, tied
from memory.language.sentences import split
from memory.language.terms import terms
from memory.ledger.entries import Record
from memory.models import Account, Evidence, Mention, Revision, Role, SourceMessage, Tie, Trace
from memory.models.memories import revision_place
from memory.vault.account_keys import AccountKey


class Forgotten(Record):
    id: UUID
    revision: int
    digests: list[bytes]


@dataclass
class Extent:
    account: Account
    # False for an entry that is applied: it has its forms and traces, and the account's key may be destroyed.
    is_deciding: bool = True
    # In the order in which they were reached, with those that are gone already.
    ids: dict[UUID, None] = field(default_factory=dict)
    held: list[Forgotten] = field(default_factory=list)
    # Of those that Keepwell withdrew.
    traces: list[Forgotten] = field(default_factory=list)
    forms: set[bytes] = field(default_factory=set)
    # The digests of further sentences and messages, in which one of the values was found.
    said: set[bytes] = field(default_factory=set)
    # All of the digests above.
    digests: set[bytes] = field(default_factory=set)
    # The sentences that kept episodes lose, whether those go or stay.
    lost: dict[UUID, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, account: Account, chosen: Collection[UUID], said: Collection[bytes] = ()) -> Self:
        """A kept message that is chosen itself takes its sentences, and what was learned from it."""
        extent = cls(account)
        messages, sentences = said_in(account, chosen) if Tie in extent.in_use else ([], [])
        quotes = account.rows(Evidence).filter(message_digest__in=messages).exclude(source_id=None)
        learned = quotes.order_by("memory_id").values_list("memory_id", flat=True) if messages else []
        extent.said = {*messages, *sentences, *said}
        extent.take([*chosen, *learned], set(extent.said))
        if whole := _undivided(account, extent.digests, extent.in_use) - extent.digests:
            extent.said |= whole
            extent.take([], whole)
        return extent

    @cached_property
    def in_use(self) -> set[type[Model]]:
        return tables_in_use(self.account)

    @property
    def shortened(self) -> list[UUID]:
        return [id for id, sentences in self.lost.items() if sentences and id not in self.ids]

    def take(self, memories: Collection[UUID], digests: Iterable[bytes]) -> None:
        """Memories lead to sentences, those to kept episodes, and those to what was derived from them, and so on."""
        fresh = set(digests)
        while memories or fresh:
            fresh = (fresh | self._add(memories)) - self.digests
            repeated = repeats(self.account, list(fresh)) if self.in_use & {SourceMessage, Mention} else ()
            found = set(repeated) - self.digests - fresh
            self.said |= found
            fresh |= found
            self.digests |= fresh
            going, lost = tied(self.account, fresh, self.digests) if Tie in self.in_use else (set(), {})
            self.lost |= lost
            derived = dependencies.dependents(self.account.id, [id for id in lost if lost[id]], ever=True)
            memories, fresh = [id for id in [*sorted(going), *derived] if id not in self.ids], set()

    def _add(self, memories: Collection[UUID]) -> set[bytes]:
        ids = [id for id in dict.fromkeys(reach(self.account.id, memories)) if id not in self.ids]
        self.ids |= dict.fromkeys(ids)
        held, traces, forms, own = describe(self.account, ids), [], list[bytes](), list[bytes]()
        if self.is_deciding:
            for text, is_own in _texts(self.account, ids):
                forms += form_digests(self.account.key, text)
                own += own_sentences(self.account.key, text) if is_own else ()
            rows = self.account.rows(Trace).filter(memory_id__in=ids)
            traces = [Forgotten(id=row.memory_id, revision=0, digests=[*row.digests]) for row in rows]
            # An imported note has one while it is held.
            traced = {each.id: each.digests for each in traces}
            for each in held:
                each.digests.extend(set(traced.get(each.id, ())) - set(each.digests))
        self.held += held
        self.traces += traces
        self.forms.update(forms)
        self.said.update(own)
        return {*digests_of([*held, *traces], forms), *own}


def reach(account: UUID, memories: Collection[UUID]) -> list[UUID]:
    """These memories and all that would be forgotten with them: what was derived from any, or merged with any."""
    return [*memories, *dependencies.dependents(account, memories, ever=True, survivors=True)]


def describe(account: Account, ids: Collection[UUID]) -> list[Forgotten]:
    """Each memory with its tombstones' digests: of every text that it had, and of every sentence that it cited."""
    held, cited = account.rows(Revision).filter(memory_id__in=ids), account.rows(Evidence).filter(memory_id__in=ids)
    revisions: dict[UUID, int] = {}
    digests: dict[UUID, set[bytes]] = {}
    for id, number, digest in held.values_list("memory_id", "number", "value_digest"):
        revisions[id] = max(number, revisions.get(id, 0))
        digests.setdefault(id, set()).add(bytes(digest))
    for id, message, sentences in cited.values_list("memory_id", "message_digest", "sentences"):
        digests.setdefault(id, set()).update(map(bytes, sentences or [message]))
    return [Forgotten(id=id, revision=revision, digests=sorted(digests[id])) for id, revision in revisions.items()]


def forms_in(account: Account, ids: Collection[UUID]) -> list[bytes]:
    """The digests of every text that these memories had, give or take a full stop."""
    return sorted({digest for text, _ in _texts(account, ids) for digest in form_digests(account.key, text)})


def digests_in(account: Account, text: str) -> list[bytes]:
    """All that forgetting this text blocks."""
    return [*form_digests(account.key, text), *own_sentences(account.key, text)]


def own_sentences(key: AccountKey, text: str) -> list[bytes]:
    """A kept message may have them word for word, though no proposer cited it."""
    pieces = split(text)
    telling = [piece for piece in pieces if len(terms(piece)) >= (2 if len(pieces) == 1 else TELLING_WORDS)]
    return [sentence_digest(key, piece) for piece in telling]


def _texts(account: Account, ids: Collection[UUID]) -> Iterator[tuple[str, bool]]:
    """Of all their revisions, and whether each could be the person's own words."""
    revisions = (
        account.rows(Revision).filter(memory_id__in=ids).values_list("memory_id", "number", "ciphertext", "role")
    )
    for id, number, ciphertext, role in keeping_alive(revisions):
        yield account.key.decrypt(bytes(ciphertext), revision_place(id, number))["text"], role != Role.ASSISTANT


def _undivided(account: Account, sentences: Set[bytes], in_use: Set[type[Model]]) -> set[bytes]:
    """The messages that have one of these sentences, and must go whole, since the first release kept them."""
    rows = (row for each in kept_messages(account, in_use) for row in keeping_alive(each.filter(sentences=None)))
    said = ((row, sentences_of(account, row)) for row in (rows if sentences else ()))
    return {bytes(row.message_digest) for row, its in said if not sentences.isdisjoint(its.digests)}


def repeats(account: Account, values: list[bytes]) -> list[bytes]:
    """The digests of the sentences, or else of the kept messages, in which a proposer found one of these values."""
    messages = account.rows(SourceMessage).filter(stated__holds_any=values)
    mentions = account.rows(Mention).filter(value_digest__in=values)
    found = {*messages.values_list("message_digest", flat=True), *mentions.values_list("sentence_digest", flat=True)}
    return list(map(bytes, found))


def messages_quoted(account: Account, ids: Collection[UUID]) -> list[bytes]:
    quotes = account.rows(Evidence).filter(memory_id__in=ids)
    return sorted({*map(bytes, quotes.values_list("message_digest", flat=True))})


def digests_of(memories: Iterable[Forgotten], forms: list[bytes]) -> list[bytes]:
    return list({digest for each in memories for digest in each.digests}.union(forms))
