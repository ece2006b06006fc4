"""The account that an import writes to, and what it has forgotten or corrected, which a file must not bring back."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from integrations.imports.report import CHANGED, ERASED, FORGOTTEN, Result, Verdict
from memory.access import accounts
from memory.access.accounts import Address
from memory.base.errors import Refusal
from memory.commits.actors import Actor, Permit
from memory.commits.commands import Save
from memory.commits.digests import forms_of, value_of
from memory.commits.revisions import Draft
from memory.commits.save import OPTIONAL
from memory.commits.screening import Screen
from memory.language.secrets import find_secret
from memory.models import Account, AuditEvent, Kind, Memory, Receipt, Revision, Tombstone, Trust
from memory.models.handling import Row
from memory.recall.eligibility import is_current

ACTOR = "import"
BATCH = 100


class Target:
    """It reads without the lock, so that a dry run can ask too. The write path has the last word."""

    def __init__(self, address: Address, row: Account | None = None) -> None:
        self.address = address
        self.row = row or accounts.find(address.ref) or Account(id=address.ref)

    def actor(self, trust: Trust, permit: Permit | None = None) -> Actor:
        return Actor(self.address, ACTOR, trust, self.row.generation, permit=permit)

    def rows(self, model: type[Row]) -> QuerySet[Row]:
        rows = self.row.rows(model)
        return rows if self.row.has_key else rows.none()

    def bars(self, texts: Collection[str], said_at: datetime | None) -> Verdict | None:
        """Why a memory that has said these things may not come in."""
        if verdict := self.erased_since(said_at):
            return verdict
        if secret := next(filter(None, map(find_secret, texts)), None):
            return Verdict(Result.REJECTED, f"text: it holds {secret}, and credentials are not stored.")
        if self.blocks(texts):
            return FORGOTTEN
        return self._muted(texts) if self.row.mutes else None

    def erased_since(self, said_at: datetime | None) -> Verdict | None:
        erased_at = self.row.erased_at
        return ERASED if self.row.sealed or (erased_at and (said_at is None or said_at < erased_at)) else None

    def blocks(self, texts: Collection[str]) -> bool:
        forms = (form for text in texts for form in forms_of(text))
        return self.row.has_key and self.rows(Tombstone).filter(digest__in=[*map(self._digest, forms)]).exists()

    def _muted(self, texts: Collection[str]) -> Verdict | None:
        """Whatever trust a file claims: the person who muted a subject did not ask for it again."""
        screen = Screen.of(self.row).read(texts)
        try:
            for text in texts:
                screen.check(self.row, text)
        except Refusal as refusal:
            return Verdict.of(refusal)
        return None

    def saying(self, text: str) -> list[Revision]:
        """The revisions, past and current, that have this text."""
        revisions = self.rows(Revision).select_related("memory")
        return list(revisions.filter(value_digest=self._digest(text))) if self.row.has_key else []

    def corrected_away(self, saying: list[Revision]) -> Verdict | None:
        """A correction that an import carried over is the file's own history, and not a decision made here."""
        if not saying or any(map(is_current, saying)):
            return None
        return None if all(self._wrote(each.memory_id, each.replaced_at) for each in saying) else CHANGED

    def imported(self, revision: Revision) -> bool:
        return self._wrote(revision.memory_id, revision.created_at)

    def _wrote(self, memory: UUID, at: datetime | None) -> bool:
        events = AuditEvent.objects.filter(namespace_id=self.row.namespace_id, account_ref=self.row.id)
        return at is not None and events.filter(actor=ACTOR, subject=memory, at=at).exists()

    def _digest(self, text: str) -> bytes:
        return value_of(self.row.key, text)


def says_the_same(revision: Revision, save: Save) -> bool:
    draft = Draft(save.text, save.kind, revision.trust).but(**{name: getattr(save, name) for name in OPTIONAL})
    same_occasion = save.kind != Kind.EPISODE or revision.observed_at == save.observed_at
    return same_occasion and Draft.of(revision).meaning == draft.meaning


def made(receipt: Receipt, memory: Memory) -> bool:
    """Whether the commit wrote this memory. A save may have answered with one that said the same already."""
    return receipt.outcome == "updated" or memory.created_at == receipt.committed_at
