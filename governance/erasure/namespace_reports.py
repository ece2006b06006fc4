"""The one report of a namespace's erasure. It names no account, not even by its reference."""

from typing import Any

from django.utils import timezone
from pydantic_core import to_jsonable_python

from governance import signing
from governance.erasure import reports
from governance.erasure.namespace_stores import unerased
from governance.models import ErasureStatus, NamespaceErasure
from memory.base import sql
from memory.models.accounts import VectorForm

TYPE = "namespace_erasure"
CHECKED = [
    reports.CAN_DELETE,
    "The namespace was fenced: its keys, its staff and its accounts were refused from the moment of the request.",
    "Each account was erased and sealed by itself, and the vault was asked again for its key of every generation.",
    "Every table that declares account data, or that points to a namespace, was counted again after the last deletion.",
]
KEPT = [
    "The namespace's name, which cannot be used again.",
    "For each account: its reference, generation, seal and opt-outs, and a keyed hash of each commit's key.",
    "The audit log and the reports of the accounts' erasures: ids, actions, times and the staff's usernames.",
    "The sign-ins of its staff, who belong to the deployment and have lost their role here.",
    reports.LEDGER,
]
OUTSIDE = [
    *(line.replace("the account's key", "the accounts' keys") for line in reports.OUTSIDE),
    "The namespace's policy, its keys' names, its staff and its webhooks' addresses in database backups.",
    "An account that exists only in a backup, because an older one was restored before the erasure. "
    "The vault keeps its key until that backup is restored, and it is erased then.",
]
MASKED = "Masked vectors in database backups, which still show how alike an account's memories were."
# From the reports, which a restore brings back whole.
REMOVED = """
    SELECT store ->> 'name', sum((store ->> 'removed')::bigint)::bigint
    FROM governance_erasure, jsonb_array_elements(report -> 'stores') store
    WHERE namespace_id = %s AND reference = %s GROUP BY 1"""


def report_of(erasure: NamespaceErasure) -> dict[str, Any]:
    """The signed report or, while the erasure runs, its progress."""
    progress = _body(erasure) | {"signature": None}
    # After a restore, the signed one waits until it is true of this database too.
    if not erasure.report or erasure.report["status"] != erasure.status:
        return progress
    # The database keeps no order of fields, and a person reads this.
    return dict.fromkeys(progress) | dict(erasure.report)


def signed(erasure: NamespaceErasure, status: ErasureStatus, remaining: dict[str, int]) -> dict[str, Any]:
    removed = dict(sql.query(REMOVED, [erasure.namespace_id, erasure.accounts_reference])) | erasure.removed
    was_masked = erasure.namespace.erasures.filter(report__vectors=VectorForm.MASKED.value).exists()
    found = {
        "status": str(status),
        "finished_at": to_jsonable_python(timezone.now()),
        "stores": [{"name": name, "removed": removed.get(name, 0), "remaining": n} for name, n in remaining.items()],
        "checked": CHECKED,
        "outside": [*OUTSIDE, *[MASKED] * was_masked],
    }
    return signing.sign(_body(erasure) | found)


def _body(erasure: NamespaceErasure) -> dict[str, Any]:
    left = unerased(erasure.namespace).count()
    body: dict[str, Any] = to_jsonable_python(
        {
            "format": reports.FORMAT,
            "type": TYPE,
            "id": erasure.id,
            "status": str(erasure.status),
            "namespace": erasure.namespace.name,
            "reference": erasure.reference or None,
            "requested_by": erasure.requested_by,
            "requested_at": erasure.requested_at,
            "finished_at": None,
            "accounts": {"erased": erasure.namespace.accounts.count() - left, "remaining": left},
            "stores": [],
            "checked": [],
            "kept": KEPT,
            "outside": OUTSIDE,
        }
    )
    return body
