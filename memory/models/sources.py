"""Conversation material, kept so that learning can be retried."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from memory.models.handling import AccountRow, Delete, EncryptedRow, Export, Handling, Keep, Omit, Trim
from memory.models.namespaces import Namespace
from memory.vault.leaves import Series


class SourceStatus(models.TextChoices):
    PENDING = "pending"
    DONE = "done"
    SKIPPED = "skipped"
    DEAD = "dead"
    CANCELLED = "cancelled"


class Source(EncryptedRow):
    """Its content is its `thread` and `labels`. The row outlasts its messages, to tell what became of them."""

    status = models.CharField(max_length=10, choices=SourceStatus, default=SourceStatus.PENDING)
    # Why it was skipped, cancelled or lost.
    reason = models.CharField(max_length=24, blank=True)
    run_id = models.UUIDField(null=True)
    job_id = models.UUIDField(null=True)
    proposer = models.CharField(max_length=120, blank=True)
    # How often an operator has had it learned from again.
    round = models.PositiveSmallIntegerField(default=0)
    # The person's messages that were kept, and those left out because they were sent before, withheld or forgotten.
    messages = models.PositiveIntegerField(default=0)
    repeated = models.PositiveIntegerField(default=0)
    # Those of its messages and replies that became episodes.
    episodes = models.PositiveIntegerField(default=0, db_default=0)
    # What became of each proposal of this round, without its text. It is also the job's progress.
    outcomes = models.JSONField(default=list)
    observed_at = models.DateTimeField()
    created_at = models.DateTimeField()
    # When its messages go. Null once they have.
    expires_at = models.DateTimeField(null=True, db_index=True)

    series, is_a_persons = Series.LEARNING, True
    handling = Handling(forget=Keep("A source's row holds no message."), erase=Delete(), export=Export("source"))

    class Meta:
        indexes = [
            models.Index(fields=["account", "id"], name="source_account"),
            models.Index(fields=["account"], name="source_pending", condition=models.Q(status="pending")),
        ]


class SourceMessage(EncryptedRow):
    """One of the person's own messages, as `text`, with its source's `metadata`, and any `name` and `utc_offset`."""

    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+")
    number = models.PositiveIntegerField()
    message_digest = models.BinaryField()
    sentences = ArrayField(models.BinaryField(), null=True)
    # The values of the proposals that quoted it, until an upgrade is finished. From then on they are Mentions.
    stated = ArrayField(models.BinaryField(), default=list, db_default=[])
    # When it was said, and the earliest that it may have been. Both are null in a row of the first release.
    observed_at = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(null=True)
    # The rows of SeenMessage that taking it added.
    marks = ArrayField(models.BinaryField(), default=list, db_default=[])

    series = Series.LEARNING
    handling = Handling(
        forget=Trim(by=(), digests=("message_digest", "stated"), sentences=True),
        erase=Delete(),
        export=Export("source_message"),
    )

    class Meta:
        indexes = [models.Index(fields=["account", "message_digest"], name="source_message_digest")]


class SourceReply(EncryptedRow):
    """One of the assistant's messages, as `text`, with its source's `metadata`. It may repeat any memory."""

    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+")
    number = models.PositiveIntegerField()
    # The number of the source's message that answers it.
    answered_by = models.PositiveIntegerField(null=True)
    # False if an earlier source brought it, and it is here only for that message's sake.
    is_new = models.BooleanField()
    observed_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    # The digests of the messages that it answers, and of the person's sentences that it repeats.
    echoes = ArrayField(models.BinaryField())
    # The row of SeenMessage that taking it added.
    mark = models.BinaryField(null=True)

    series = Series.LEARNING
    handling = Handling(
        forget=Delete(by=(), everything=True), erase=Delete(), export=Export("source_reply"), since="0.2.0"
    )

    class Meta:
        indexes = [models.Index(fields=["account", "id"], name="source_reply_account")]
        verbose_name_plural = "source replies"


class SeenMessage(AccountRow):
    """That a message has been seen, and since when. It outlasts the message, since transcripts are sent again.

    The digest is that of a text, or a mark of one occasion on which it was said: see learning/sayings.py.
    """

    message_digest = models.BinaryField()
    first_seen_at = models.DateTimeField()
    # The first release, which knows no occasions, has taken this text or must take it for a repeat.
    taken = models.BooleanField(default=False)

    handling = Handling(
        forget=Keep("It tells that a message is older than the forget."),
        erase=Delete(),
        export=Omit("It holds only a keyed digest and a time."),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "message_digest"], name="seen_message")]


class CachedChunk(EncryptedRow):
    """The `proposals` that were made for one chunk of a source, so that a retry does not pay for them again."""

    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+")
    chunk_digest = models.BinaryField()
    # Of the chunk's messages, of what was proposed, and of the memories that the proposer was shown.
    # With ANY_FORGET if it was shown a reply.
    digests = ArrayField(models.BinaryField())

    series = Series.LEARNING
    handling = Handling(forget=Delete(by=(), digests=("digests",)), erase=Delete(), export=Export("cached_chunk"))

    class Meta:
        indexes = [models.Index(fields=["account", "chunk_digest"], name="cached_chunk_digest")]


class ModelCalls(models.Model):
    """What a namespace has spent of its budget on one day in UTC."""

    namespace = models.ForeignKey(Namespace, models.PROTECT, related_name="+", db_index=False)
    day = models.DateField()
    count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["namespace", "day"], name="model_calls_day")]
