"""Where a memory came from."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.models.handling import AccountRow, Delete, EncryptedRow, Export, Handling, Omit
from memory.models.memories import Memory
from memory.vault.leaves import Series


class Evidence(EncryptedRow):
    """The person's own words behind one revision. Its content is the `quote`."""

    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="evidence")
    revision = models.PositiveIntegerField()
    message_digest = models.BinaryField()
    sentences = ArrayField(models.BinaryField(), null=True)
    run_id = models.UUIDField(null=True)
    source_id = models.UUIDField(null=True)
    created_at = models.DateTimeField()

    series = Series.LASTING
    handling = Handling(
        forget=Delete(digests=("message_digest",), sentences=True), erase=Delete(), export=Export("evidence")
    )

    class Meta:
        indexes = [models.Index(fields=["account", "message_digest"], name="evidence_message")]
        verbose_name_plural = "quotes"


class Mention(AccountRow):
    """That a sentence states a value, by a quote or a proposer's word. It outlasts the message and the quote."""

    value_digest = models.BinaryField()
    sentence_digest = models.BinaryField()

    handling = Handling(
        forget=Delete(by=(), digests=("value_digest", "sentence_digest")),
        erase=Delete(),
        export=Omit("It holds only keyed digests."),
        since="0.2.0",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "value_digest", "sentence_digest"], name="mention")]
        indexes = [models.Index(fields=["account", "sentence_digest"], name="mention_sentence")]
