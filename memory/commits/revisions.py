"""Appending a revision: the one way in which what a memory says can change."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from memory.access.locking import LockedAccount
from memory.base.errors import Invalid
from memory.commits import catalogue, dependencies
from memory.commits.commands import Part, check_window
from memory.commits.digests import value_digest
from memory.commits.outcomes import Outdated
from memory.commits.states import set_state, touch
from memory.commits.vectors import replace_vectors, store_vectors
from memory.language.normalising import normalise
from memory.language.terms import analyser, terms
from memory.models import Content, Kind, Memory, Revision, State, Trust

# An older release would fade a pinned memory, and drop the pin and the role with its next correction.
PINS_AND_ROLES_SINCE = "0.2.0"


@dataclass(frozen=True)
class Draft:
    """All that a revision will say."""

    text: str
    kind: str
    trust: str
    labels: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    observed_at: datetime | None = None
    thread: str | None = None
    depends_on: list[Part] = field(default_factory=list)
    supported_until: datetime | None = None
    pinned: bool = False
    role: str = ""

    @classmethod
    def of(cls, revision: Revision) -> Self:
        content = revision.content
        columns = ("kind", "trust", "valid_from", "valid_until", "observed_at", "supported_until", "pinned", "role")
        return cls(
            text=content.text,
            labels=content.labels,
            metadata=content.metadata,
            thread=content.thread,
            depends_on=[Part(**part) for part in content.depends_on],
            **{name: getattr(revision, name) for name in columns},
        )

    def but(self, **changes: Any) -> Self:
        """A copy with changes, in which null clears a field."""
        empty: dict[str, Any] = {"labels": [], "metadata": {}, "depends_on": [], "pinned": False, "role": ""}
        changes = {name: empty.get(name) if value is None else value for name, value in changes.items()}
        draft = replace(self, **changes)
        check_window(draft.valid_from, draft.valid_until)
        if draft.role and draft.kind != Kind.EPISODE:
            if changes.get("role"):
                raise Invalid(f"role: only an episode has one, and this is a {draft.kind}. Set kind to episode.")
            return replace(draft, role="")
        return draft

    @property
    def meaning(self) -> tuple[Any, ...]:
        """Equal for two drafts that say the same, whoever said it and when."""
        return normalise(self.text), self.setting

    @property
    def setting(self) -> tuple[Any, ...]:
        """All of its meaning but the words, which takes in all that decides who sees it and when."""
        # As JSON, because Python takes true for 1.
        metadata = json.dumps(self.metadata, sort_keys=True)
        window = (self.valid_from, self.valid_until)
        return self.kind, frozenset(self.labels), metadata, window, self.thread, frozenset(self.depends_on)


def seen_revision(account: LockedAccount, memory: Memory, seen: int) -> Revision:
    """The revision that a change starts from, provided that it is the one which the caller saw."""
    if memory.state in (State.FORGOTTEN, State.MERGED) or memory.revision != seen:
        raise Outdated(memory)
    return account.rows(Revision).get(memory=memory, number=seen)


def check_release(account: LockedAccount, draft: Draft) -> None:
    if draft.pinned or draft.role:
        account.require_release(PINS_AND_ROLES_SINCE)


def raise_trust(account: LockedAccount, memory: Memory, current: Revision, trust: Trust) -> None:
    """In place: the memory says what it said, so no caller's revision is outdated and no dependent goes stale."""
    if trust.outranks(current.trust):
        account.rows(Revision).filter(id=current.id).update(trust=trust)
        touch(account, memory)


def set_pinned(account: LockedAccount, memory: Memory, current: Revision, pinned: bool) -> None:
    """In place, as trust is raised."""
    current.pinned = pinned
    current.save(update_fields=["pinned"])
    catalogue.enter_again(account, memory, current)
    touch(account, memory)


def renew(account: LockedAccount, memory: Memory) -> None:
    """It is wanted still: its time under a retention policy starts afresh, and if it had faded it comes back."""
    memory.renewed_at = account.now
    if memory.state == State.FADED:
        set_state(account, memory, State.STALE if memory.outdated else State.ACTIVE)
        memory.outdated = False
    else:
        # No index needs to hear of this.
        account.rows(Memory).filter(id=memory.id).update(renewed_at=account.now)


def append(
    account: LockedAccount,
    memory: Memory,
    draft: Draft,
    after: Revision | None = None,
    restores: Revision | None = None,
) -> None:
    """Make `draft` the memory's current revision, in place of `after`."""
    key = account.row.key
    digest = value_digest(account, draft.text)
    account.new_values.discard(digest)
    if not draft.role:
        account.revised |= {digest, bytes(after.value_digest)} if after else {digest}
    memory.revision += 1
    # Another host's clock may be behind, and revisions must not overlap in time.
    memory.updated_at = max(account.now, memory.updated_at)
    parts = [part.model_dump(mode="json") for part in draft.depends_on]
    content = Content(draft.text, draft.labels, draft.metadata, draft.thread, parts, terms(draft.text), analyser())
    revision = account.pending.add(
        Revision,
        memory_id=memory.id,
        number=memory.revision,
        previous=restores.previous if restores else after and after.number,
        kind=draft.kind,
        trust=draft.trust,
        pinned=draft.pinned,
        role=draft.role,
        valid_from=draft.valid_from,
        valid_until=draft.valid_until,
        supported_until=draft.supported_until,
        observed_at=draft.observed_at,
        created_at=memory.updated_at,
        value_digest=digest,
        label_digests=[key.digest("label", label) for label in draft.labels],
    )
    revision.content = content
    dependencies.record(account, memory, {part.memory for part in draft.depends_on}, memory.revision)
    if after is None:
        store_vectors(account, memory, revision)
    else:
        replace_vectors(account, memory, after, revision)
        account.rows(Revision).filter(id=after.id).update(replaced_at=memory.updated_at)
        dependencies.mark_dependents_stale(account, memory)
    touch(account, memory)
