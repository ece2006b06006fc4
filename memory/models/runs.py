"""One turn of an agent, and what it was allowed, wrote and used."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memory.models.handling import AccountRow, Delete, EncryptedRow, Export, Handling, Keep, Trim
from memory.models.memories import Memory
from memory.vault.leaves import Series


class Mode(models.TextChoices):
    RESEARCH = "research"
    DIRECT = "direct"
    TEMPORARY = "temporary"


class Run(EncryptedRow):
    """Its content is its `thread`, `labels` and `read_labels`, and if it has them `read_unlabelled` and `shared`."""

    mode = models.CharField(max_length=10, choices=Mode)
    granted = models.BooleanField()
    # `answered` or `failed`, once it is finished.
    outcome = models.CharField(max_length=10, blank=True)
    quoted_commits = models.PositiveSmallIntegerField(default=0)
    forgot = models.BooleanField(default=False)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(db_index=True)

    series, is_a_persons = Series.RUNS, True
    handling = Handling(forget=Keep("A run's row holds no memory's text."), erase=Delete(), export=Export("run"))

    class Meta:
        indexes = [models.Index(fields=["account", "id"], name="run_account")]

    @property
    def status(self) -> str:
        return self.outcome or ("expired" if self.expires_at <= timezone.now() else "open")


class RunMessage(EncryptedRow):
    """What the person said in this turn, as `text`. It is kept only while the run is open."""

    run = models.OneToOneField(Run, models.DO_NOTHING, related_name="+")
    message_digest = models.BinaryField()
    sentences = ArrayField(models.BinaryField(), null=True)

    series = Series.TURNS
    handling = Handling(
        forget=Trim(by=(), digests=("message_digest",), sentences=True), erase=Delete(), export=Export("run_message")
    )

    class Meta:
        indexes = [models.Index(fields=["account", "message_digest"], name="run_message_digest")]


class RunCommit(EncryptedRow):
    """The idempotency `key` of a commit that the run's model made, by which its receipt is found."""

    run = models.ForeignKey(Run, models.DO_NOTHING, related_name="+")

    series = Series.RUNS
    handling = Handling(forget=Keep("It leads to a receipt."), erase=Delete(), export=Export("run_commit"))

    class Meta:
        indexes = [models.Index(fields=["account", "id"], name="run_commit_account")]


class Intent(AccountRow):
    id = models.UUIDField(primary_key=True)
    run = models.ForeignKey(Run, models.DO_NOTHING, related_name="+")
    action = models.CharField(max_length=16)
    value_digest = models.BinaryField(null=True)
    memory_id = models.UUIDField(null=True)
    revision = models.PositiveIntegerField(null=True)
    spent = models.BooleanField(default=False)
    created_at = models.DateTimeField()

    handling = Handling(
        forget=Keep("An intent holds a digest, and one that is older than a forget cannot undo it."),
        erase=Delete(),
        export=Export("intent"),
    )

    class Meta:
        indexes = [models.Index(fields=["account", "id"], name="intent_account")]


class Use(AccountRow):
    """A revision that reached a model in a run. It outlasts the run's own row."""

    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="+", db_index=False)
    revision = models.PositiveIntegerField()
    run_id = models.UUIDField(db_index=True)
    at = models.DateTimeField()

    handling = Handling(forget=Delete(), erase=Delete(), export=Export("use"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "revision", "run_id"], name="use_once")]
        indexes = [models.Index(fields=["account", "id"], name="use_account")]


class SharedUse(AccountRow):
    """The same for a memory of a shared account. It lies in the person's: a foreign key would lock the other's row."""

    shared_ref = models.UUIDField()
    shared_memory = models.UUIDField()
    revision = models.PositiveIntegerField()
    run_id = models.UUIDField(db_index=True)
    at = models.DateTimeField()

    handling = Handling(
        forget=Keep("It holds only the ids of another account's memory."),
        erase=Delete(),
        export=Export("shared_use"),
        since="0.2.0",
    )

    class Meta:
        indexes = [models.Index(fields=["account", "id"], name="shared_use_account")]
