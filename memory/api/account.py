"""The person's own switches and time zone."""

from dataclasses import replace
from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from memory.access import accounts
from memory.access.policy import policy_of, switches_of, time_zone_of
from memory.api import reading
from memory.api.answers import Described
from memory.api.endpoints import Endpoint, answer, documented
from memory.base.errors import Forbidden, Invalid, PartitionErased
from memory.base.values import Flag, TimeZone, validated
from memory.commits.actors import Actor
from memory.commits.commands import Write
from memory.commits.requests import ForAccount
from memory.models import Account, Scope
from memory.runs.switches import set_time_zone, switch
from memory.upkeep.sharing import set_shared


class Switches(Described):
    account_ref: UUID
    memory: bool
    """Whether runs are given memory. The namespace's own `memory` can deny it all the same."""
    learning: bool
    """Whether conversations may be learned from, where the namespace learns at all."""
    time_zone: str
    """The person's own, or else the policy's."""
    shared: bool


class SwitchChange(Write, ForAccount):
    memory: Flag | None = None
    learning: Flag | None = None
    time_zone: TimeZone | None = None
    """An IANA name. Null returns to the policy's."""
    shared: Flag | None = None
    """It holds knowledge, not a person, and may be read beside other accounts. Needs the scope `govern`."""


class AccountSwitches(Endpoint):
    @documented("get_account", "Read the person's settings", tag="Accounts", query=ForAccount, answers=Switches)
    def get(self, request: Request) -> HttpResponse:
        """One that the person has not set has the namespace's default."""
        self.caller.require(Scope.READ)
        ref = self.caller.address(reading.query(request, ForAccount).account).ref
        return self._answer(ref, accounts.unsealed(ref))

    @documented(
        "change_account",
        "Set the person's switches or time zone, or share an account",
        tag="Accounts",
        body=SwitchChange,
        answers=Switches,
        examples={
            "Pause memory": {"account": "ada", "memory": False},
            "Set the time zone": {"account": "ada", "time_zone": "Europe/Lisbon"},
            "Share a handbook": {"account": "handbook", "shared": True},
        },
    )
    def patch(self, request: Request) -> HttpResponse:
        """Switching off holds at once, also for open runs, and no restore or erasure undoes it."""
        self.caller.require(Scope.WRITE, Scope.GOVERN)
        fields = reading.json_object(request)
        # `account` goes in the body of a POST and the query of a GET, and a PATCH takes it in either.
        if "account" in request.GET:
            named = reading.query(request, ForAccount).account
            if fields.setdefault("account", named) != named:
                raise Invalid("account: the query and the body name different accounts.")
        change = validated(SwitchChange.model_validate, fields)
        self._check_rights(change)
        actor = Actor(self.caller.address(change.account), self.caller.name)
        if seen := accounts.find(actor.address.ref):
            if change.issued_at and seen.erased_at and change.issued_at < seen.erased_at:
                raise PartitionErased("issued_at: the account was erased after this request was issued.")
            actor = replace(actor, generation=seen.generation)
        if change.shared is not None:
            # First, since it alone may be refused.
            actor = replace(actor, generation=set_shared(actor, change.shared).generation)
        account = switch(actor, change.memory, change.learning)
        if "time_zone" in change.model_fields_set:
            account = set_time_zone(replace(actor, generation=account.generation), change.time_zone)
        return self._answer(account.id, account)

    def _check_rights(self, change: SwitchChange) -> None:
        if change.shared is None or change.model_fields_set & {"memory", "learning", "time_zone"}:
            self.caller.require(Scope.WRITE)
        if change.shared is not None:
            self.caller.require(Scope.GOVERN)
            if self.caller.key.account_ref:
                raise Forbidden("shared: this key is bound to one account, and sharing concerns all of them.")

    def _answer(self, ref: UUID, account: Account | None) -> HttpResponse:
        policy = policy_of(self.caller.namespace)
        switches = switches_of(account, policy)._asdict()
        zone, shared = time_zone_of(account, policy).key, bool(account and account.shared)
        return answer({"account_ref": ref, **switches, "time_zone": zone, "shared": shared})
