"""What the tools and the resource do, in Keepwell's own terms."""

import uuid
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from governance.access.links import create_link
from integrations.mcp.grants import Grant
from memory.access import accounts
from memory.access.locking import LockedAccount, lock_for_writing
from memory.access.sharing import SharedAccount, find_shared
from memory.base import account_queues
from memory.base.errors import Forbidden, NotFound, ValueForgotten
from memory.commits import receipts
from memory.commits.actors import Actor, Permit
from memory.commits.commands import Command, ForgetAbout, Replace, Retract, Supersede, parse_command
from memory.commits.requests import receipt_or_conflict
from memory.commits.transaction import commit
from memory.models import Account, Receipt, Revision, Scope, Trust
from memory.plans.planning import make_plan
from memory.recall.eligibility import Selection
from memory.runs import forgetting, tools
from memory.runs.context import build_context
from memory.runs.handles import Handles

UNKNOWN_TARGET = "target: search_memory did not give it to this connection. Search again, and copy it exactly."


def search_memory(grant: Grant, request: tools.Search) -> dict[str, Any]:
    visible = _visible(grant)
    if visible is None:
        return {"status": "nothing_found", "results": []}
    handles = Handles(visible.account, grant.caller.key.id)
    found = tools.search(visible, handles, grant.policy, request.query, shared=_shared(grant))
    return {"status": found["status"], "results": found["results"]}


def profile(grant: Grant) -> str:
    context = build_context(_visible(grant), grant.policy, shared=_shared(grant))
    rest = f"\n{context.omitted} more did not fit: search_memory finds them." if context.omitted else ""
    return (context.text + rest).strip() or "No preferences or rules for answers are remembered yet."


def _visible(grant: Grant) -> Selection | None:
    grant.require(Scope.READ)
    # An erased account has nothing to read, but keeps its switches.
    account = accounts.unsealed(grant.address.ref)
    grant.check_not_erased(account)
    grant.check_memory_is_on(account)
    if grant.caller.key.shared_refs and not (account and (account.has_key or account.erasing)):
        # As opening a run does: shared accounts are read beside the person's, which a newcomer does not have yet.
        with lock_for_writing(grant.address, account.generation if account else 1) as opened:
            account = opened.row
    kinds = grant.policy.research_kinds
    return Selection(account, kinds=kinds) if account and account.has_key and kinds else None


def _shared(grant: Grant) -> list[SharedAccount]:
    return find_shared(grant.address.namespace, grant.caller.key.shared_refs)


def commit_memory(grant: Grant, key: str | None, request: tools.Change) -> dict[str, Any]:
    grant.require(Scope.WRITE)
    account_queues.enter("write", grant.address.ref)
    account = accounts.unsealed(grant.address.ref)
    command = _command(grant, account, request)
    key = key or _key_of(account, command)
    # The permit checks again under the lock. This keeps a refused text from the embedder, and lets a retry through.
    if not (account and receipts.find(account, [key])):
        grant.check_memory_is_on(account)
    try:
        receipt = receipt_or_conflict(commit(_actor(grant), key, command))
    except ValueForgotten as refusal:
        raise ValueForgotten(f"{refusal.detail} Do not reword it. The user can add it {grant.their_page}.") from None
    return tools.counting_look_alikes(receipt)


def forget_about(grant: Grant, key: str | None, request: forgetting.Forgetting) -> dict[str, Any]:
    grant.require(Scope.READ, Scope.WRITE)
    account_queues.enter("write" if request.plan else "read", grant.address.ref)
    visible = _visible(grant)
    if request.about and not request.plan:
        if visible is None:
            return {"status": "nothing_found"}
        plan, account = make_plan(grant.address, request.about, grant.name), visible.account
        told = forgetting.show_plan(forgetting.Reach(account, visible), Handles(account, grant.caller.key.id), plan)
        return {name: value for name, value in told.items() if name not in ("context", "items")}
    if visible is None:
        raise NotFound(forgetting.NO_PLAN)
    actor = _actor(grant)
    command, plan = forgetting.command_of(actor, request)
    try:
        made = commit(actor, key or _key_of(visible.account, command), command)
    except forgetting.TooMuch:
        return forgetting.needs_confirmation(grant.their_page)
    return forgetting.outcome_of(made, plan, grant.their_page)


def _actor(grant: Grant) -> Actor:
    return Actor(grant.address, grant.name, Trust.AUTOMATIC, permit=Deference(grant), may_pin=False, is_model=True)


def _command(grant: Grant, account: Account | None, request: tools.Change) -> Command:
    if account is None or not account.has_key:
        if request.target:
            raise NotFound(UNKNOWN_TARGET)
        return parse_command(request.model_dump(exclude_none=True))
    try:
        return request.command(Handles(account, grant.caller.key.id))
    except NotFound:
        raise NotFound(UNKNOWN_TARGET) from None


def _key_of(account: Account | None, command: Command) -> str:
    """A revision can be changed only once, so the same change of it is a retry. The same save may be meant anew."""
    if command.action == "save" or account is None:
        return f"mcp-{uuid.uuid4().hex}"
    # Under the account's key: the hash of an idempotency key outlives an erasure, and must confirm no guess at a text.
    return f"mcp-{account.key.digest('mcp', to_json(command.identity()).decode())[-16:].hex()}"


@dataclass(frozen=True)
class Deference(Permit):
    """A model changes only what was inferred. It may forget any one memory, since forgetting must be easy."""

    grant: Grant

    def check(self, account: LockedAccount, command: Command) -> None:
        self.grant.check_not_erased(account.row)
        self.grant.check_memory_is_on(account.row)
        if isinstance(command, ForgetAbout):
            visible = Selection(account.row, kinds=self.grant.policy.research_kinds)
            forgetting.Reach(account.row, visible).check(command)
        if isinstance(command, Replace | Supersede | Retract):
            revision = account.rows(Revision).filter(memory_id=command.memory, number=command.revision)
            if revision.exclude(trust=Trust.AUTOMATIC).exists():
                raise Forbidden(
                    "Nothing was changed: a person stated or approved this memory, so only a person may correct it. "
                    f"Do not forget it to get round this. The user can correct it {self.grant.their_page}."
                )

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        forgetting.mark_unconfirmed(receipt)


def page_link(grant: Grant, base_url: str) -> dict[str, Any]:
    """It works while memory is off, since the page is where the person switches it on."""
    if grant.issued_at and grant.policy.mcp_links:
        grant.require(Scope.READ, Scope.WRITE)
    if not grant.may_link:
        raise Forbidden(f"This connection gives no links. The user can manage their memories {grant.their_page}.")
    url, expires_at = create_link(grant.address, grant.name, base_url, grant.stored_key)
    # Afterwards, so that no erasure can come in between. A link that nobody was told opens nothing.
    grant.check_not_erased(accounts.find(grant.address.ref))
    return {"url": url, "expires_at": expires_at}
