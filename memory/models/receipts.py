"""What commits and forgets leave behind. None of it holds text, and nothing prunes it."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.models.handling import AccountRow, Blank, Delete, Export, Handling, Keep, Omit


class Receipt(AccountRow):
    key_hash = models.BinaryField()
    request_format = models.PositiveSmallIntegerField(null=True)
    request_digest = models.BinaryField(null=True)
    action = models.CharField(max_length=16, blank=True)
    outcome = models.CharField(max_length=16, blank=True)
    memory_id = models.UUIDField(null=True)
    revision = models.PositiveIntegerField(null=True)
    # Further ids that the answer names.
    details = models.JSONField(default=dict)
    committed_at = models.DateTimeField(null=True)

    handling = Handling(
        forget=Keep("A redelivered commit must find its receipt."),
        erase=Blank(
            {
                "request_format": None,
                "request_digest": None,
                "action": "",
                "outcome": "",
                "memory_id": None,
                "revision": None,
                "details": {},
                "committed_at": None,
            },
            leaves="The keyed hash of each commit's idempotency key, so that a redelivery is refused.",
        ),
        export=Export("receipt"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "key_hash"], name="receipt_key")]
        indexes = [
            models.Index(fields=["memory_id"], name="receipt_memory", condition=models.Q(memory_id__isnull=False))
        ]


class Tombstone(AccountRow):
    """One keyed digest that a forgotten memory blocks."""

    memory_id = models.UUIDField()
    digest = models.BinaryField()
    created_at = models.DateTimeField()

    handling = Handling(forget=Keep("It is what a forget leaves."), erase=Delete(), export=Export("tombstone"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "digest", "memory_id"], name="tombstone_digest")]


class Trace(AccountRow):
    """What a forget would block of a withdrawn memory, or of an imported note. It blocks nothing until one comes."""

    memory_id = models.UUIDField()
    digests = ArrayField(models.BinaryField())

    handling = Handling(
        forget=Keep("It holds only what a tombstone does."),
        erase=Delete(),
        export=Omit("It holds only an id and keyed digests."),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "memory_id"], name="trace_memory")]
