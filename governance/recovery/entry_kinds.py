"""Every kind of ledger entry. Each class stands beside the code that makes its decision."""

from typing import Annotated
from uuid import UUID

from pydantic import Field, TypeAdapter, ValidationError

from governance.access.identities import OwnerRemoval
from governance.access.staff import RoleChange
from governance.recovery.erasure_entries import Fence, SpentKeys, Verified
from governance.recovery.first_format import GivingUp
from governance.recovery.namespace_entries import NamespaceFence, NamespaceVerified
from governance.recovery.retired_leaves import Shredding
from governance.recovery.upgrades import Upgrade
from governance.webhooks.managing import WebhookDeletion
from memory.base.errors import SetupError
from memory.commits.forget import ForgetEntry
from memory.commits.forget_about import ForgetAboutEntry
from memory.commits.mutes import MuteEntry, UnmuteEntry
from memory.commits.review import Rejection
from memory.commits.withdraw import WithdrawEntry
from memory.learning.sources import SourceDeletion
from memory.ledger.entries import Record
from memory.ledger.revocations import Revocation
from memory.runs.switches import SwitchEntry
from memory.upkeep.sharing import SharingEntry

AnyEntry = (
    # About one account, which is fenced while one of these cannot be applied.
    ForgetEntry  # "forget"
    | ForgetAboutEntry  # "forget_about": the commit of a plan, with its mute
    | MuteEntry  # "mute": an import brought one
    | UnmuteEntry  # "unmute"
    | WithdrawEntry  # "withdraw": retention or a rollback of learning removed memories, and blocked no text
    | Rejection  # "reject": a candidate
    | SourceDeletion  # "delete_source"
    | SwitchEntry  # "switch": the person turned memory or learning off, or on again
    | SharingEntry  # "share": an account was marked as shared, or is no longer
    | Fence  # "erase": an erasure begins
    | SpentKeys  # "erase_keys": the idempotency keys of the erased commits
    | Verified  # "erase_report": an erasure ends
    # About no account.
    | Revocation  # "revoke_key"
    | RoleChange  # "change_role"
    | OwnerRemoval  # "remove_owner": an owner left the owners' group
    | WebhookDeletion  # "delete_webhook"
    | NamespaceFence  # "erase_namespace": the erasure of a whole namespace begins
    | NamespaceVerified  # "erase_namespace_report": it ends
    | Upgrade  # "upgrade": no older release runs any more
    | Shredding  # "shred": a job destroys the keys of rows that expired
    | GivingUp  # "give_up_format_1": the keys that open backups in format 1 are destroyed
)
ENTRIES: TypeAdapter[AnyEntry] = TypeAdapter(Annotated[AnyEntry, Field(discriminator="kind")])


class Heading(Record):
    """What can be read of an entry of any kind, from any release."""

    kind: str
    account: UUID | None = None


def heading_of(number: int, data: bytes) -> Heading:
    try:
        return Heading.model_validate_json(data)
    except ValidationError:
        # Nothing says whose it is, so it may be anyone's forget.
        raise SetupError(f"The vault's ledger entry {number} is damaged: put it back from a copy.") from None
