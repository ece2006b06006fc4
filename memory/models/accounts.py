"""The account: the unit of locking, encryption, search and erasure."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memory.base import sql
from memory.models.handling import Blank, Export, Handling, Keep, Row
from memory.models.namespaces import Namespace
from memory.vault.account_keys import AccountKey
from memory.vault.keys import get_vault
from memory.vault.leaves import OWN_LEAF


class VectorForm(models.TextChoices):
    ENCRYPTED = "encrypted"
    MASKED = "masked"
    # On the way from one to the other.
    MIXED = "mixed"


class Account(models.Model):
    # The account_ref: a keyed hash of the namespace and the name, and so the same after any restore or erasure.
    id = models.UUIDField(primary_key=True)
    namespace = models.ForeignKey(Namespace, models.PROTECT, related_name="accounts")
    created_at = models.DateTimeField(default=timezone.now)

    generation = models.PositiveIntegerField(default=1)
    # Set once this generation's key is made, so that a key which goes missing is never made again.
    has_key = models.BooleanField(default=False)
    ciphertext = models.BinaryField(null=True)
    # Set once that key has a keyring, and from then on rows are written in format 2.
    has_keyring = models.BooleanField(default=False, db_default=False)
    # Set once none is left in format 1.
    in_format_2 = models.BooleanField(default=False, db_default=False)
    # The epoch of the next leaves, and how many each series has had in it.
    epoch = models.BigIntegerField(default=0, db_default=0)
    leaves = ArrayField(models.IntegerField(), default=list, db_default=[])
    vectors = models.TextField(choices=VectorForm, default=VectorForm.MASKED.value, db_default=VectorForm.MASKED.value)
    # When the last of its masked vectors was encrypted. Backups from before then hold some.
    masked_until = models.DateTimeField(null=True)

    # It holds knowledge and no person's memory, and may be read beside other accounts.
    shared = models.BooleanField(default=False, db_default=False)
    # The analyser by which all of its catalogue has been made, if it has.
    catalogued = models.TextField(blank=True, default="", db_default="")
    # When it last stopped being shared. Backups from before then hold its catalogue.
    unshared_at = models.DateTimeField(null=True)

    sealed = models.BooleanField(default=False)
    erasing = models.BooleanField(default=False)
    erased_at = models.DateTimeField(null=True)
    forgot_at = models.DateTimeField(null=True)

    # The person's own switches. Null follows the namespace's default.
    memory_on = models.BooleanField(null=True)
    learning_on = models.BooleanField(null=True)
    switched_at = models.DateTimeField(null=True)
    # When either was off: see access/pauses.py.
    pauses = ArrayField(models.DateTimeField(), default=list, db_default=[])

    # The ids of its mutes, so that an account without any never asks for them.
    mutes = ArrayField(models.UUIDField(), default=list, db_default=[])

    # Counted here so that a recall can report it without a query of its own.
    pending_sources = models.PositiveIntegerField(default=0)

    # How many positions its memories have taken.
    size = models.PositiveIntegerField(default=0)
    # The change stamp. The token is the XOR of its memories' random tokens: see recall/index.py.
    changes = models.BigIntegerField(default=0)
    token = models.BigIntegerField(default=0)

    # Not a column: false once the statement that read this row has found no stuck ledger entry for it.
    may_be_stuck = True
    # Nor is this. It closes the account at once, though the namespace's erasure has yet to reach it.
    in_erased_namespace = False

    handling = Handling(
        forget=Keep("The account's row says nothing about any memory."),
        erase=Blank(
            {
                "ciphertext": None,
                "has_key": False,
                "has_keyring": False,
                "in_format_2": False,
                "forgot_at": None,
                "size": 0,
                "token": 0,
                "pending_sources": 0,
                "mutes": [],
            },
            leaves="The account's reference, generation, seal and the person's opt-outs, without its name.",
        ),
        export=Export("account"),
    )

    class Meta:
        indexes = [models.Index(fields=["namespace", "created_at", "id"], name="account_newest")]

    @property
    def key(self) -> AccountKey:
        return get_vault().account_key(self.id, self.generation)

    @property
    def content(self) -> dict[str, Any]:
        """Its name, once a write has given it, and the person's time zone."""
        return dict(self.key.decrypt(bytes(self.ciphertext), self._place)) if self.ciphertext else {}

    @content.setter
    def content(self, value: dict[str, Any]) -> None:
        self.ciphertext = self.key.encrypt(value, self._place, OWN_LEAF if self.has_keyring else None)

    @property
    def time_zone(self) -> str | None:
        """None follows the namespace's policy. A zone tells where a person lives, so it is kept encrypted."""
        return self.content.get("time_zone")

    @time_zone.setter
    def time_zone(self, name: str | None) -> None:
        others = {key: value for key, value in self.content.items() if key != "time_zone"}
        self.content = others | ({"time_zone": name} if name else {})

    @cached_property
    def namespace_time_zone(self) -> str | None:
        """The policy's, if it names one. `accounts.read` fills it in, which spares a recall a statement."""
        name: str | None = self.namespace.policy.get("time_zone")
        return name

    def was_shared_since(self, at: float = 0) -> bool:
        return self.shared or bool(self.unshared_at and self.unshared_at.timestamp() >= at)

    def rows(self, model: type[Row]) -> models.QuerySet[Row]:
        """Those of its present generation."""
        return model._default_manager.filter(account_id=self.id, generation=self.generation)

    def held_in(self, model: type[Row], column: str, digests: Collection[bytes]) -> set[bytes]:
        """Those of a few digests that its rows have. Mostly none, and a queryset takes longer to build than to run."""
        statement = f"""
            SELECT DISTINCT {column} FROM {model._meta.db_table}
            WHERE account_id = %s AND generation = %s AND {column} = ANY(%s::bytea[])"""
        wanted = sql.array(rf"\\x{digest.hex()}" for digest in digests)
        return {bytes(digest) for (digest,) in sql.query(statement, [self.id, self.generation, wanted])}

    @property
    def _place(self) -> str:
        return f"account/{self.id}"
