"""A shared account's catalogue: what the database searches in place of an index in each process.

It is a table of its own, so that its indexes cost a person's saves nothing. It only nominates.
"""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from pgvector.django import VectorField

from memory.models.accounts import Account
from memory.models.handling import AccountRow, Delete, Handling, Omit
from memory.models.memories import Memory
from memory.vault.ciphers import derive
from memory.vault.masking import Mask

# Beside those of its words, an entry has the codes of its kind and its labels, and of these if they are true of it.
PINNED, UNLABELLED = "pinned", "unlabelled"
# Words can bring it into a ranking by themselves: it is an episode, or has no vector that means anything.
BY_WORDS = "by words"
# It also has a code for each of its topics, with the square root of that topic's chance in this many steps.
TOPIC_STEPS = 4


def code(account: Account, family: str, text: str = "") -> int:
    """Four bytes of a keyed digest. Two words with one code only bring a nominee too many."""
    return int.from_bytes(account.key.digest(f"catalogue {family}", text)[-4:], signed=True)


def mask_of(account: Account) -> Mask:
    """Not the account's usual one, which giving up format 1 may replace."""
    return Mask(derive(account.key.secrets.digests, "catalogue"))


class CatalogueEntry(AccountRow):
    """One for each chunk of a memory's current text, or one without a vector while that is owed."""

    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="+")
    position = models.PositiveIntegerField()
    space = models.CharField(max_length=24, blank=True)
    vector = VectorField(null=True)
    # Only the first chunk's has the words.
    codes = ArrayField(models.IntegerField())

    handling = Handling(
        forget=Delete(), erase=Delete(), export=Omit("A catalogue is computed from the text."), since="0.2.0"
    )

    class Meta:
        indexes = [
            models.Index(fields=["account", "position"], name="catalogue_position"),
            # Every search would read the list of recent writes from end to end.
            GinIndex(fields=["codes"], name="catalogue_codes", fastupdate=False),
        ]
        verbose_name_plural = "catalogue entries"
