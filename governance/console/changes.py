"""A commit from a form, and its result in words."""

from typing import Any
from uuid import UUID

from governance.console.latest_events import by_whom, latest_event
from governance.console.visits import StaffVisit
from memory.base.errors import (
    Invalid,
    KeyReused,
    NotFound,
    PartitionErased,
    SecretRefused,
    UpgradeUnfinished,
    ValueForgotten,
)
from memory.commits.commands import parse_command
from memory.commits.transaction import commit
from memory.models import AuditEvent, Memory, Receipt

GONE = "It is gone: its account may have been erased."
NOT_WHOLE = "Nothing changed. The form was not whole: try again."
UPGRADING = "This has to wait until an operator has finished the upgrade."
CANDIDATE_IS = {
    "accepted": "It was approved in the meantime{by}.",
    "rejected": "It was rejected in the meantime{by}.",
    "expired": "It has expired.",
    "cancelled": "It was withdrawn in the meantime, by a forget or because its source was deleted.",
}
DECISIONS = ("candidate_accepted", "candidate_rejected", "merge_accepted", "merge_rejected")


def attempt(visit: StaffVisit, account: UUID, key: str, **fields: Any) -> str:
    """Make the commit. Returns why nothing changed, or an empty string if this form made the change, now or before."""
    try:
        answer = commit(visit.actor(account), key, parse_command(fields))
    except KeyReused:
        return "This form was sent before with other values. Look at how things stand now, and try again."
    except (NotFound, PartitionErased):
        return GONE
    except UpgradeUnfinished:
        return UPGRADING
    except (Invalid, SecretRefused, ValueForgotten) as refusal:
        cause = refusal.detail.partition(": ")[2] or refusal.detail
        return cause[:1].upper() + cause[1:].replace("valid_from", "the start")
    receipt = answer.receipt
    if receipt.outcome != "conflict":
        return _done_already(visit, receipt)
    if status := receipt.details.get("candidate_status"):
        return CANDIDATE_IS[status].format(by=by_whom(visit, _decision(visit, receipt)))
    if answer.status in ("forgotten", "merged"):
        return f"The memory was {answer.status} in the meantime."
    if receipt.details.get("field") == "preview":
        return "More would go now than was shown. Look at it again."
    if fields.get("candidate"):
        return "A memory that it is about changed in the meantime."
    if receipt.details.get("field") == "depends_on":
        return "What that revision was derived from has changed since."
    change = latest_event(visit, account_ref=account, subject=receipt.memory_id, outcome="updated")
    return f"The memory was changed in the meantime{by_whom(visit, change)}, and is now at revision {answer.revision}."


def _done_already(visit: StaffVisit, receipt: Receipt) -> str:
    """To reject or forget a second time succeeds too. Only the time tells whether this commit was the one."""
    if receipt.action == "reject":
        decision = _decision(visit, receipt)
        if decision is None or decision.at != receipt.committed_at:
            return CANDIDATE_IS["rejected"].format(by=by_whom(visit, decision))
    if receipt.action == "forget" and receipt.memory_id:
        earlier = Memory.objects.filter(id=receipt.memory_id, state_since__lt=receipt.committed_at).first()
        if earlier:
            removal = latest_event(visit, account_ref=receipt.account_id, at=earlier.state_since, outcome="forgotten")
            return f"The memory was forgotten in the meantime{by_whom(visit, removal)}."
    return ""


def _decision(visit: StaffVisit, receipt: Receipt) -> AuditEvent | None:
    """The event that names the candidate is its proposer's. The one of the same instant names who decided."""
    own = {"account_ref": receipt.account_id}
    counted = latest_event(visit, **own, subject=receipt.details["candidate"], action__in=DECISIONS)
    return counted and latest_event(visit, **own, at=counted.at, action__in=("confirm", "reject"))
