"""How forget, erasure and export treat a table. Every model that holds account data declares one Handling."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, TypeVar
from uuid import UUID

from django.apps import apps
from django.db import models
from uuid_utils.compat import uuid7

from memory.vault.account_keys import AccountKey
from memory.vault.ciphers import leaf_of
from memory.vault.keys import get_vault
from memory.vault.leaves import Series

# Among a row's digests, it lets every forget reach the row.
ANY_FORGET = b"any forget"
FIRST_RELEASE = "0.1.0"
# An older release reads only format 1.
SHREDDING_SINCE = "0.2.0"


@dataclass(frozen=True, kw_only=True)
class Reach:
    """A forget reaches a row if a column in `by` names a forgotten memory, or one in `digests` holds what it blocks.

    A row with `sentences` has the digests of those that it quotes. If they are null, it stands for all of its message.
    """

    by: tuple[str, ...] = ("memory_id",)
    digests: tuple[str, ...] = ()
    sentences: bool = False
    # Any forget reaches all of the account's rows, since nothing tells what they hold.
    everything: bool = False


@dataclass(frozen=True)
class Delete(Reach):
    """The rows go."""


@dataclass(frozen=True)
class Trim(Delete):
    """The rows lose the `sentences` that are forgotten. They go if none is left, or if anything else reaches them."""


@dataclass(frozen=True)
class Blank(Reach):
    """The rows stay as stubs, with these values in place of what they held."""

    values: Mapping[str, Any]
    leaves: str


@dataclass(frozen=True)
class Keep:
    because: str


@dataclass(frozen=True)
class Export:
    """Each row is written as a record of this type."""

    record: str


@dataclass(frozen=True)
class Omit:
    because: str


@dataclass(frozen=True)
class Handling:
    forget: Delete | Blank | Keep
    erase: Delete | Blank | Keep
    export: Export | Omit
    # The first release that knows the table. An older one's forget and erasure would miss its rows.
    since: str = FIRST_RELEASE


def new_id() -> UUID:
    return uuid7()


class AccountRow(models.Model):
    """A row that belongs to one generation of one account."""

    # Each table has an index of its own that starts with the account.
    account = models.ForeignKey("memory.Account", models.DO_NOTHING, related_name="+", db_index=False)
    generation = models.PositiveIntegerField()

    handling: ClassVar[Handling]
    # Only a person's account has such rows, and never a shared one.
    is_a_persons: ClassVar[bool] = False
    # Set by whoever reads a snapshot, whose rows may be shredded before they are opened.
    snapshot_key: AccountKey | None = None

    class Meta:
        abstract = True

    @property
    def account_key(self) -> AccountKey:
        return self.snapshot_key or get_vault().account_key(self.account_id, self.generation)


Row = TypeVar("Row", bound=AccountRow)


class Encrypted(AccountRow):
    """Content that is one JSON object, under a key of its own, which opens only in the row that it was written for.

    Its table needs the trigger that retires its leaf: see migrations/0019_shredding.py.
    """

    series: ClassVar[Series]
    content_type: ClassVar[Callable[..., Any]] = dict
    ciphertext: Any
    # The leaf that the next write of its content takes in place of the present one.
    new_leaf: int | None = None
    # A ciphertext and its content, so that work which has read a row can finish though a forget shreds its leaf.
    _opened: tuple[Any, Any] = (None, None)

    class Meta:
        abstract = True

    @property
    def place(self) -> str:
        raise NotImplementedError

    @property
    def leaf(self) -> int | None:
        """None in format 1."""
        return self.new_leaf or leaf_of(self.ciphertext or b"")

    @property
    def content(self) -> Any:
        if self._opened[0] is not self.ciphertext:
            value = self.account_key.decrypt(bytes(self.ciphertext), self.place)
            self._opened = self.ciphertext, self.content_type(**value)
        return self._opened[1]

    @content.setter
    def content(self, value: Any) -> None:
        fields = value if isinstance(value, dict) else vars(value)
        self.ciphertext = self.account_key.encrypt(fields, self.place, self.leaf)
        # A dictionary may hold what JSON gives back in another form.
        self._opened = (None, None) if fields is value else (self.ciphertext, value)


class EncryptedRow(Encrypted):
    id = models.UUIDField(primary_key=True, default=new_id)
    ciphertext = models.BinaryField()

    class Meta:
        abstract = True

    @property
    def place(self) -> str:
        return f"{self._meta.model_name}/{self.id}"


class LeafOf(models.Func):
    """Of a ciphertext in format 2, and else null."""

    function = "memory_leaf"
    output_field = models.BigIntegerField()

    def __init__(self) -> None:
        super().__init__("ciphertext")


def encrypted() -> list[type[Encrypted]]:
    """In the order of `declared`."""
    return [model for model, _ in declared() if issubclass(model, Encrypted)]


@cache
def declared() -> tuple[tuple[type[models.Model], Handling], ...]:
    """Every model with a declaration, each before the models that it refers to: a safe order to delete in."""
    handlings = {model: model.handling for model in apps.get_models() if hasattr(model, "handling")}

    def depth(model: type[models.Model]) -> int:
        parents = {field.related_model for field in model._meta.concrete_fields} - {model}
        return 1 + max((depth(parent) for parent in handlings if parent in parents), default=0)

    return tuple(sorted(handlings.items(), key=lambda item: (-depth(item[0]), item[0]._meta.db_table)))
