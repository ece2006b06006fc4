"""A search of a whole namespace, and where it found its words."""

from django.db import models

from memory.models import Namespace
from memory.models.handling import AccountRow, Delete, Handling, Keep, Omit, new_id
from memory.vault.ciphers import Cipher
from memory.vault.keys import get_vault
from memory.vault.search_keys import search_key_name

SINCE = "0.2.0"


class Search(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id)
    namespace = models.ForeignKey(Namespace, models.PROTECT, related_name="searches")
    # Of its idempotency key, if it had one.
    key_hash = models.BinaryField(null=True)
    sealed_words = models.BinaryField()
    requested_by = models.CharField(max_length=200)
    job_id = models.UUIDField()
    # How many accounts the namespace had at the start, and how many the job has passed.
    total = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()
    deleted = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "searches"

    @property
    def key_name(self) -> str:
        return search_key_name(self.id, self.expires_at)

    def seal(self, words: str) -> None:
        get_vault().create_secret(self.key_name)
        cipher = self._cipher()
        assert cipher
        self.sealed_words = cipher.encrypt(words.encode(), str(self.id))

    def words(self) -> str | None:
        """None once its key is destroyed, which a restored row does not show."""
        cipher = self._cipher()
        return cipher.decrypt(bytes(self.sealed_words), str(self.id)).decode() if cipher else None

    def _cipher(self) -> Cipher | None:
        secret = get_vault().secret(self.key_name)
        return Cipher(secret) if secret else None


class SearchResult(AccountRow):
    """A record that held the words. It is shown only after the record has been read again: see searches/results.py."""

    id = models.UUIDField(primary_key=True, default=new_id)
    search = models.ForeignKey(Search, models.DO_NOTHING, related_name="results", db_index=False)
    # The record's type and id, as an export has them.
    record = models.CharField(max_length=32)
    row = models.CharField(max_length=64)
    memory_id = models.UUIDField(null=True)
    # The account's, from before the record was last read.
    forgot_at = models.DateTimeField(null=True)

    handling = Handling(forget=Delete(), erase=Delete(), export=Omit("It holds only ids, for a day."), since=SINCE)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["search", "account", "record", "row"], name="search_result")]
        indexes = [
            models.Index(fields=["account", "id"], name="search_result_account"),
            models.Index(fields=["search", "id"], name="search_result_order"),
        ]


class SkipReason(models.TextChoices):
    FENCED = "fenced"
    ERASING = "erasing"
    UNREADABLE = "unreadable"


class SkippedAccount(AccountRow):
    """An account that a search could not read, or not all of."""

    id = models.UUIDField(primary_key=True, default=new_id)
    search = models.ForeignKey(Search, models.DO_NOTHING, related_name="skipped", db_index=False)
    reason = models.CharField(max_length=16, choices=SkipReason)

    handling = Handling(
        forget=Keep("It says nothing about any memory."),
        erase=Delete(),
        export=Omit("It holds only ids, for a day."),
        since=SINCE,
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["search", "account"], name="skipped_once")]
        indexes = [models.Index(fields=["account", "id"], name="skipped_account")]
