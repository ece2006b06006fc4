"""The certificate of one forget. It is made when it is asked for, and holds no content, nor the account's name."""

from collections import Counter
from datetime import UTC, datetime
from math import inf
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import BinaryField, Q, QuerySet
from django.db.models.functions import Substr
from django.utils import timezone
from pydantic_core import to_jsonable_python

from governance import signing
from memory.access.shredding import finish_forgets, shred_again
from memory.base.errors import NotFound
from memory.commits.forget import FORGETS
from memory.models import Account, AuditEvent, Memory, Receipt, RetiredLeaf, Revision
from memory.models.accounts import VectorForm
from memory.models.handling import encrypted
from memory.vault.account_keys import AccountKey
from memory.vault.ciphers import DIGEST_BYTES
from memory.vault.keys import get_vault
from memory.vault.leaves import part_of
from memory.vault.stores import for_each

FORMAT = 1
TYPE = "forget"
CHECKED = [
    "The keyring was read from the vault again. It yields no key of any row that the account had lost by this forget.",
    "The vault was asked for old versions and unfinished copies of the keyring's files, and has none.",
]
KEPT = [
    "The ids, times and kinds of what went, and the receipts and audit events of its commits.",
    "Keyed digests of its texts, so that they are not learned again. Whoever has the vault and the master key "
    "can test an exact guess against one.",
]
OUTSIDE = [
    "The application's own logs and copies, exports that were already made, and messages still in a broker.",
    "Text that was already sent to a model provider.",
    "Other memories that say the same in other words.",
    "Copies of the vault from before the forget, until `keepwell vault copy` has updated them.",
    "Rows that the database did not hold at the time: those of a failed transaction, and of a history that a restore "
    "or a failover abandoned. The vault may keep what an earlier forget had left of such a row.",
    "The working memory of Keepwell's processes, which serve none of it and drop it after their idle time.",
]
FIRST_FORMAT = (
    "Backups, replicas and write-ahead logs from when this account's rows were in format 1. They still hold what "
    "was stored by then, and the account's key opens it, until the operator gives up format 1."
)
MASKED = (
    "Its vectors in older backups, replicas and write-ahead logs. They were masked and not encrypted, "
    "so they show what it was like, and a short text may be guessed from them."
)
CATALOGUE = (
    "Its entry in this shared account's catalogue, in older backups, replicas and write-ahead logs. That holds a "
    "masked vector and keyed codes of its words, from which the vault and the master key can yield the text."
)
MUTE = "The words of the mute that was made with this forget, which are kept until it is lifted."


class Keys(NamedTuple):
    # Of this forget's own rows.
    destroyed: int
    # Of any row that the account had lost by then.
    remaining: int
    files_with_old_versions: int


def forgets_of(account: Account) -> QuerySet[Receipt]:
    """Newest first."""
    return account.rows(Receipt).filter(action__in=FORGETS, outcome="forgotten").order_by("-committed_at", "-id")


def id_of(receipt: Receipt) -> UUID:
    """The same after any restore."""
    return UUID(bytes=bytes(receipt.key_hash)[-16:])


def forget_named(account: Account, id: UUID) -> Receipt:
    tail = Substr("key_hash", 2 + DIGEST_BYTES - 16, output_field=BinaryField())
    receipt = forgets_of(account).alias(tail=tail).filter(tail=id.bytes).first()
    if receipt is None:
        raise NotFound("There is no such certificate.")
    return receipt


def summary_of(receipt: Receipt) -> dict[str, Any]:
    """For a list, which asks the vault nothing."""
    counts = {"memories": len(memories_of(receipt)), "by_description": receipt.action == "forget_about"}
    return {"id": id_of(receipt), "at": receipt.committed_at, **counts}


def memories_of(receipt: Receipt) -> list[str]:
    return [*([str(receipt.memory_id)] if receipt.memory_id else []), *receipt.details.get("also_forgotten", [])]


def certificate_of(account: Account, receipt: Receipt) -> dict[str, Any]:
    assert receipt.committed_at
    finish_forgets(account.id, [receipt])
    own = account.rows(RetiredLeaf).filter(decision=receipt.key_hash)
    tables = Counter(own.values_list("table", flat=True))
    key, keys = _read_back(account, receipt)
    since, secrets, until = _oldest(account, receipt, set(tables)), key.secrets, account.masked_until
    in_first_format = bool(secrets.first_format) and (
        secrets.trunk is None or since < secrets.keyring_since or _had_messages(account, secrets.keyring_since)
    )
    was_masked = account.vectors != VectorForm.ENCRYPTED or bool(until and since <= until.timestamp())
    was_shared = account.was_shared_since(since)
    is_verified = not (keys.remaining or keys.files_with_old_versions)
    names = {model._meta.db_table: str(model._meta.verbose_name_plural) for model in encrypted()}
    body = {
        "format": FORMAT,
        "type": TYPE,
        "id": id_of(receipt),
        "status": "verified" if is_verified else "failed",
        "namespace": account.namespace.name,
        "account_ref": account.id,
        "generation": account.generation,
        "action": receipt.action,
        "requested_by": _asker(account, receipt),
        "forgotten_at": receipt.committed_at,
        "checked_at": timezone.now(),
        "memories": memories_of(receipt),
        "shortened": receipt.details.get("shortened", []),
        "rows": [{"name": names.get(table, table), "count": count} for table, count in sorted(tables.items())],
        "keys": keys._asdict(),
        "vectors": "masked" if was_masked or was_shared else "encrypted",
        "in_format_1_backups": in_first_format,
        "checked": CHECKED if is_verified and secrets.trunk else [],
        "kept": KEPT,
        "outside": [
            *[FIRST_FORMAT] * in_first_format,
            *[MASKED] * was_masked,
            *[CATALOGUE] * was_shared,
            *[MUTE] * ("mute" in receipt.details),
            *OUTSIDE,
        ],
    }
    return signing.sign(to_jsonable_python(body))


def _read_back(account: Account, receipt: Receipt) -> tuple[AccountKey, Keys]:
    by_then = account.rows(RetiredLeaf).filter(Q(decision=receipt.key_hash) | Q(retired_at__lte=receipt.committed_at))
    leaves = dict(by_then.values_list("leaf", "decision"))
    key = get_vault().fresh_key(account.id, account.generation)
    if any(map(key.holds, leaves)):
        # The vault has gone back to an older copy.
        shred_again(account)
        key = get_vault().fresh_key(account.id, account.generation)
    held = set(filter(key.holds, leaves))
    files = [key.files.name, *map(key.files.part_name, set(map(part_of, leaves)))]
    destroyed = sum(decision == receipt.key_hash for leaf, decision in leaves.items() if leaf not in held)
    return key, Keys(destroyed, len(held), for_each(get_vault().store.remove_old_copies, files).count(False))


def _oldest(account: Account, receipt: Receipt, tables: set[str]) -> float:
    """When the first of what went was stored. Nothing tells that of messages and candidates, once they have gone."""
    counts = receipt.details.get("counts", {})
    if tables != {Revision._meta.db_table} or any(count for kind, count in counts.items() if kind != "memory"):
        return -inf
    memories = account.rows(Memory).filter(id__in=[*memories_of(receipt), *receipt.details.get("shortened", [])])
    # A stub that catch-up made is younger than its memory, whose id has the millisecond in which that was saved.
    made = (min(at.timestamp(), _made_at(id)) for id, at in memories.values_list("id", "created_at"))
    return min(made, default=-inf)


def _had_messages(account: Account, before: float) -> bool:
    """One in format 1 may have said the same as a later memory, and has no leaf to show that it went."""
    events = AuditEvent.objects.filter(account_ref=account.id, action__in=("open_run", "add_source"))
    since = Q(at__gt=account.erased_at) if account.erased_at else Q()
    return events.filter(since, at__lt=datetime.fromtimestamp(before, UTC)).exists()


def _made_at(id: UUID) -> float:
    return ((id.int >> 80) + 1) / 1000 if id.version == 7 else -inf


def _asker(account: Account, receipt: Receipt) -> str | None:
    when = {"namespace": account.namespace_id, "at": receipt.committed_at, "account_ref": account.id}
    return AuditEvent.objects.filter(**when, action=receipt.action).values_list("actor", flat=True).first()
