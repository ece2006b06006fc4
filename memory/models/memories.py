"""Memories, their revisions, and what hangs on them."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.models.handling import AccountRow, Blank, Delete, Encrypted, Export, Handling, new_id
from memory.vault.leaves import Series


class Kind(models.TextChoices):
    PREFERENCE = "preference"
    RESPONSE_CONSTRAINT = "response_constraint"
    FACT = "fact"
    EPISODE = "episode"
    SUMMARY = "summary"


class Role(models.TextChoices):
    """Who said an episode."""

    USER = "user"
    ASSISTANT = "assistant"


class Trust(models.TextChoices):
    """From lowest to highest."""

    AUTOMATIC = "automatic"
    REVIEWED = "reviewed"
    CONFIRMED = "confirmed"
    EXPLICIT = "explicit"

    def outranks(self, other: str) -> bool:
        return Trust.values.index(self) > Trust.values.index(other)


class State(models.TextChoices):
    """What commits have made of a memory. Its status also depends on the time: see recall/eligibility.py."""

    ACTIVE = "active"
    FADED = "faded"
    STALE = "stale"
    MERGED = "merged"
    FORGOTTEN = "forgotten"


# The origin of the summaries that upkeep writes.
SUMMARISER = "summariser"


class Memory(AccountRow):
    id = models.UUIDField(primary_key=True, default=new_id)
    # Its place in the account, given under the account's lock: the order of lists and its slot in the index.
    position = models.PositiveIntegerField()
    revision = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE)
    state_since = models.DateTimeField()
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    # The space that its vectors are in; empty while they are owed.
    space = models.CharField(max_length=24, blank=True)
    # The account's count of changes when it last changed, and the token drawn then.
    changed = models.BigIntegerField(default=0)
    token = models.BigIntegerField(default=0)
    # The proposer that activated it, if one did. Or `mem0`: see commits/twins.py.
    origin = models.CharField(max_length=120, blank=True, default="")
    # The runs in which it reached a model.
    uses = models.PositiveIntegerField(default=0)
    last_used_at = models.DateTimeField(null=True)
    # When it was last said again, confirmed or revived, none of which makes a revision.
    renewed_at = models.DateTimeField(null=True)
    # The survivor. A stub keeps it, so that a forget still finds what was derived from a member that retention deleted.
    merged_into = models.UUIDField(null=True)
    # Faded or merged, and stale beneath that: a part of it, or its survivor, has been corrected.
    outdated = models.BooleanField(default=False)

    handling = Handling(
        forget=Blank(
            {"state": State.FORGOTTEN, "space": "", "uses": 0, "last_used_at": None, "renewed_at": None, "origin": ""},
            leaves="The id, so that it stays taken.",
            by=("id",),
        ),
        erase=Delete(),
        export=Export("memory"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "position"], name="memory_position")]
        indexes = [
            models.Index(fields=["account", "changed"], name="memory_changes"),
            models.Index(
                fields=["account", "merged_into"], name="memory_members", condition=models.Q(merged_into__isnull=False)
            ),
        ]
        verbose_name_plural = "memories"

    @property
    def is_forgotten(self) -> bool:
        return self.state == State.FORGOTTEN


@dataclass(frozen=True)
class Content:
    """What a revision keeps in its ciphertext."""

    text: str
    labels: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    thread: str | None = None
    depends_on: list[dict[str, Any]] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    analyser: str = ""


def revision_place(memory: UUID, number: int) -> str:
    return f"revision/{memory}/{number}"


class Revision(Encrypted):
    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    # The revision that a retract goes back to. A retract inherits it, so that retracting twice goes back twice.
    previous = models.PositiveIntegerField(null=True)
    kind = models.CharField(max_length=20, choices=Kind)
    trust = models.CharField(max_length=10, choices=Trust)
    pinned = models.BooleanField(default=False, db_default=False)
    # Empty unless it is an episode whose speaker was named.
    role = models.TextField(choices=Role, blank=True, default="", db_default="")
    valid_from = models.DateTimeField(null=True)
    valid_until = models.DateTimeField(null=True)
    # When the first of its dependencies expires, at any depth, so that it goes stale with no job having run.
    supported_until = models.DateTimeField(null=True)
    observed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField()
    replaced_at = models.DateTimeField(null=True)
    value_digest = models.BinaryField()
    label_digests = ArrayField(models.BinaryField(), default=list)
    ciphertext = models.BinaryField()

    series, content_type = Series.LASTING, Content
    content: Content
    handling = Handling(forget=Delete(), erase=Delete(), export=Export("revision"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "number"], name="revision_number")]
        indexes = [models.Index(fields=["account", "value_digest"], name="revision_value")]

    @property
    def place(self) -> str:
        return revision_place(self.memory_id, self.number)


class Dependency(AccountRow):
    """Revision `revision` of `memory` was derived from `part`. Earlier revisions count too when a part is forgotten."""

    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="+")
    revision = models.PositiveIntegerField()
    part = models.ForeignKey(Memory, models.DO_NOTHING, related_name="+")

    handling = Handling(forget=Delete(), erase=Delete(), export=Export("dependency"))

    class Meta:
        indexes = [models.Index(fields=["account", "part"], name="dependency_account")]
        verbose_name_plural = "dependencies"
