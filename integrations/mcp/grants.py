"""Whose memory a client works on. It is settled before any call, and no argument can change it."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import uuid5

from memory.access.accounts import Address
from memory.access.credentials import Caller, ensure_namespace
from memory.access.policy import Policy, memory_is_on, policy_of
from memory.base.errors import Forbidden, PartitionErased
from memory.models import Account, ApiKey, Scope


class LacksScope(Forbidden):
    def __init__(self, detail: str, needed: tuple[Scope, ...]) -> None:
        super().__init__(detail)
        # All that the call needs, so that a client asks the person only once.
        self.needed = needed


@dataclass(frozen=True)
class Grant:
    caller: Caller
    address: Address
    # Of an access token. A key has none, and outlasts an erasure.
    issued_at: datetime | None = None

    @classmethod
    def of_key(cls, caller: Caller) -> "Grant":
        if caller.key.account_ref is None:
            raise Forbidden(
                "Authorization: MCP needs a key that is bound to one account. "
                "Make one with `keepwell key create --namespace NAME --account NAME`."
            )
        return cls(caller, Address(caller.namespace, caller.key.account_ref))

    @classmethod
    def of_owner(cls, namespace: str, account: str) -> "Grant":
        """Whoever can run the command could make any key, so theirs is never stored, and has no secret to leak."""
        address = Address.of(ensure_namespace(namespace, "mcp:local")[0], account)
        key = ApiKey(id=address.ref, prefix="local", scopes=[Scope.READ, Scope.WRITE], account_ref=address.ref)
        return cls(Caller(key, address.namespace), address)

    @classmethod
    def of_token(cls, address: Address, scopes: list[Scope], client: str, issued_at: datetime) -> "Grant":
        """All of an account's tokens count as one key, so a new one keeps the targets found and the rate spent."""
        key = ApiKey(id=uuid5(address.ref, "oauth"), prefix=f"oauth:{client}", scopes=scopes, account_ref=address.ref)
        return cls(Caller(key, address.namespace), address, issued_at)

    @property
    def name(self) -> str:
        return f"mcp:{self.caller.key.prefix}"

    @property
    def stored_key(self) -> ApiKey | None:
        return self.caller.key if self.caller.key.digest else None

    @cached_property
    def policy(self) -> Policy:
        return policy_of(self.caller.namespace)

    @property
    def may_link(self) -> bool:
        return self.policy.mcp_links and {Scope.READ, Scope.WRITE} <= set(self.caller.key.scopes)

    @property
    def their_page(self) -> str:
        """Where a model should send the person for what only they may do."""
        if self.may_link:
            return "on their memory page: call get_memory_page_link and give them the link"
        return "in the memory settings of the application that gave them this connection"

    def require(self, *needed: Scope) -> None:
        if lacking := [scope for scope in needed if scope not in self.caller.key.scopes]:
            holder = "access token" if self.issued_at else "key"
            raise LacksScope(f"Authorization: this {holder} lacks the scope {' and '.join(lacking)}.", needed)

    def check_not_erased(self, account: Account | None) -> None:
        if account and account.erased_at and self.issued_at and self.issued_at < account.erased_at:
            raise PartitionErased("account: it was erased after this access token was issued.")

    def check_memory_is_on(self, account: Account | None) -> None:
        if not memory_is_on(account, self.policy):
            way_back = f" The user can switch it on {self.their_page}." if self.policy.memory else ""
            raise Forbidden(f"Memory is switched off: nothing can be read or remembered.{way_back}")
