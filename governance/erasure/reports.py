"""The report of an erasure. It holds no content, and not the account's name."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from pydantic_core import to_jsonable_python

from governance import signing, stores
from governance.models import Erasure
from memory.models import Account, Namespace
from memory.models.accounts import VectorForm
from memory.models.handling import Blank, Keep, declared

FORMAT = 1
CAN_DELETE = "Before anything changed, the database and the vault each showed that they can delete."
CHECKED = [
    CAN_DELETE,
    "The account was fenced: it took no read, write or background work while it was being erased.",
    "The vault was asked again for the account's key of every generation, old versions of it included.",
    "Every table that declares account data was counted again after the last deletion.",
]
OUTSIDE = [
    "The application's own logs and copies.",
    "Exports that were already made.",
    "Messages that are still in a broker.",
    "Text that was already sent to a model provider.",
    "Copies of the vault from before the erasure, which still hold the account's key.",
    "Ciphertext in database backups, replicas and write-ahead logs, which no key in the vault now opens. "
    "Its times, sizes and kinds still show how many memories there were.",
    "The working memory of other Keepwell processes, which serve none of it and drop it after their idle time.",
]
LEDGER = (
    "The ledger's entries, which hold ids, times and keyed digests, so that no restore undoes this erasure. "
    "A mute's entry also holds its words, which no key in the vault now opens."
)
MASKED = "The account's masked vectors in those copies, which still show how alike its memories were."


def erasures_in(namespace: Namespace, account: UUID | None = None) -> QuerySet[Erasure]:
    """Oldest first."""
    erasures = namespace.erasures.order_by("requested_at", "id")
    return erasures.filter(account_ref=account) if account else erasures


def report_of(erasure: Erasure) -> dict[str, Any]:
    """The signed report or, while the erasure runs, its progress."""
    progress: dict[str, Any] = _body(erasure, {}) | {"finished_at": None, "checked": [], "signature": None}
    if not erasure.report:
        return progress
    # The database keeps no order of fields, and a person reads this.
    return {name: None for name in progress if name in erasure.report} | dict(erasure.report)


def signed(erasure: Erasure, remaining: dict[str, int]) -> dict[str, Any]:
    return signing.sign(_body(erasure, remaining))


def _body(erasure: Erasure, remaining: dict[str, int]) -> dict[str, Any]:
    removed = dict(erasure.removed)
    # A key that the vault still holds was not removed, whatever the vault said when it was told to.
    removed[stores.KEYS] = max(removed.get(stores.KEYS, 0) - remaining.get(stores.KEYS, 0), 0)
    names = [stores.KEYS, stores.NAME, *(table.name for table in stores.tables())]
    vectors = _vectors(erasure)
    body: dict[str, Any] = to_jsonable_python(
        {
            "format": FORMAT,
            "id": erasure.id,
            "status": str(erasure.status),
            "namespace": erasure.namespace.name,
            "account_ref": erasure.account_ref,
            "generation": erasure.generation,
            "sealed": erasure.sealed,
            "reference": erasure.reference or None,
            "requested_by": erasure.requested_by,
            "requested_at": erasure.requested_at,
            "finished_at": timezone.now(),
            "stores": [{"name": n, "removed": removed.get(n, 0), "remaining": remaining.get(n)} for n in names],
            "vectors": vectors,
            "checked": CHECKED,
            "kept": kept(),
            "outside": [*OUTSIDE, *[MASKED] * (vectors == VectorForm.MASKED)],
        }
    )
    return body


def _vectors(erasure: Erasure) -> str | None:
    """The account's row still tells, since it takes no write until this is signed. None if it held nothing."""
    if not any(erasure.removed.values()):
        return None
    never_masked = Account.objects.filter(id=erasure.account_ref, vectors=VectorForm.ENCRYPTED, masked_until=None)
    # A shared account's catalogue has them masked too.
    never_masked = never_masked.filter(shared=False, unshared_at=None)
    return (VectorForm.ENCRYPTED if never_masked.exists() else VectorForm.MASKED).value


def kept() -> list[str]:
    rules = [handling.erase for _, handling in declared()]
    return [
        *(rule.leaves for rule in rules if isinstance(rule, Blank)),
        *(rule.because for rule in rules if isinstance(rule, Keep)),
        LEDGER,
    ]
