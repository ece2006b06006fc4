"""Proposed memories, corrections and merges. No read that serves a model touches this table."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memory.models.handling import Blank, Delete, EncryptedRow, Export, Handling
from memory.models.memories import Kind
from memory.vault.leaves import Series


class Candidate(EncryptedRow):
    """Its content is `text`, `quote`, `labels` and the ids of its `look_alikes`. It is blanked once it is decided."""

    kind = models.CharField(max_length=20, choices=Kind)
    valid_from = models.DateTimeField(null=True)
    valid_until = models.DateTimeField(null=True)
    observed_at = models.DateTimeField(null=True)
    # The revision that it would replace, as its proposer saw it.
    replaces_id = models.UUIDField(null=True)
    replaces_revision = models.PositiveIntegerField(null=True)
    # In a proposal to merge, the revision that would stand for the one replaced. Its `value_digest` names the pair.
    survivor_id = models.UUIDField(null=True)
    survivor_revision = models.PositiveIntegerField(null=True)

    source_id = models.UUIDField(null=True)
    proposer = models.CharField(max_length=120)
    # Why it waits for a person.
    reason = models.CharField(max_length=24)
    repeats = models.PositiveIntegerField(default=0)
    value_digest = models.BinaryField(null=True)
    quote_digest = models.BinaryField(null=True)
    message_digest = models.BinaryField(null=True)
    sentences = ArrayField(models.BinaryField(), null=True)

    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    # `accepted` or `rejected`.
    decision = models.CharField(max_length=10, blank=True)
    waiting = models.BooleanField(default=True)

    BLANKED = {
        "waiting": False,
        "ciphertext": b"",
        "value_digest": None,
        "quote_digest": None,
        "message_digest": None,
        "sentences": None,
    }
    series = Series.LEARNING
    handling = Handling(
        forget=Blank(
            BLANKED,
            leaves="The id, so that a late decision is told that the candidate is gone.",
            by=("replaces_id", "survivor_id"),
            digests=("value_digest", "message_digest"),
            sentences=True,
        ),
        erase=Delete(),
        export=Export("candidate"),
    )

    class Meta:
        indexes = [
            models.Index(fields=["account", "id"], name="candidate_account"),
            models.Index(fields=["expires_at"], name="candidate_waiting", condition=models.Q(waiting=True)),
        ]

    @property
    def status(self) -> str:
        if self.decision:
            return self.decision
        if self.expires_at <= timezone.now():
            return "expired"
        return "waiting" if self.waiting else "cancelled"


def still_waiting() -> models.Q:
    """Selects the candidates whose status is `waiting`."""
    return models.Q(waiting=True, expires_at__gt=timezone.now())
