"""A namespace's accounts, keys, staff, jobs and audit log."""

from collections.abc import AsyncIterator, Sequence
from datetime import date
from typing import TypedDict, Unpack

from keepwell_client.calls import Call, Id, given, segment, write
from keepwell_client.delivery import Courier
from keepwell_client.results import Account, AuditEvent, Invitation, InvitationLink, Job, Key, Member


class KeyOptions(TypedDict, total=False):
    name: str
    scopes: Sequence[str]
    account: str | None
    shared: Sequence[str]
    expires_at: date | str | None


class AuditFilters(TypedDict, total=False):
    account: str
    account_ref: Id
    subject: Id
    action: str
    actor: str
    since: date | str
    until: date | str


class Administration:
    _courier: Courier

    def list_accounts(self, *, shared: bool | None = None, page_size: int | None = None) -> AsyncIterator[Account]:
        """Newest first."""
        return self._courier.pages("/accounts", {"shared": shared, "limit": page_size}, Account.of)

    def list_audit_events(
        self, *, page_size: int | None = None, **filters: Unpack[AuditFilters]
    ) -> AsyncIterator[AuditEvent]:
        """Newest first."""
        return self._courier.pages("/audit", {**filters, "limit": page_size}, AuditEvent.of)

    async def create_key(self, *, key: str | None = None, **options: Unpack[KeyOptions]) -> Key:
        """Keep the answer's `secret`: it cannot be read again. `key` is the request's idempotency key."""
        return await self._courier.deliver(write("/keys", {**options}, key, stamped=False), Key.of)

    def list_keys(self) -> AsyncIterator[Key]:
        return self._courier.pages("/keys", {}, Key.of)

    async def revoke_key(self, id: Id) -> Key:
        return await self._courier.deliver(Call("DELETE", f"/keys/{segment(id)}", writes=True), Key.of)

    def list_jobs(self, *, state: str | None = None) -> AsyncIterator[Job]:
        return self._courier.pages("/jobs", {"state": state}, Job.of)

    async def retry_job(self, job: Id) -> Job:
        """The answer's `changed` is false if the job was not dead."""
        return await self._courier.deliver(Call("POST", f"/jobs/{segment(job)}/retry", writes=True), Job.of)

    async def discard_job(self, job: Id) -> Job:
        """The answer's `changed` is false if the job was not dead."""
        return await self._courier.deliver(Call("POST", f"/jobs/{segment(job)}/discard", writes=True), Job.of)

    def list_staff(self) -> AsyncIterator[Member]:
        return self._courier.pages("/staff", {}, Member.of)

    async def change_role(self, member: Id, role: str) -> Member:
        call = Call("PATCH", f"/staff/{segment(member)}", {"role": role}, writes=True)
        return await self._courier.deliver(call, Member.of)

    async def remove_member(self, member: Id) -> bool:
        """False if they were no member."""
        return await self._remove(f"/staff/{segment(member)}")

    async def invite_staff(self, role: str, *, label: str | None = None, key: str | None = None) -> InvitationLink:
        """If the answer's `url` is None, an earlier answer was lost: cancel the invitation, and make another."""
        call = write("/invitations", given(role=role, label=label), key, stamped=False)
        return await self._courier.deliver(call, InvitationLink.of)

    def list_invitations(self) -> AsyncIterator[Invitation]:
        return self._courier.pages("/invitations", {}, Invitation.of)

    async def cancel_invitation(self, invitation: Id) -> bool:
        """False if it was no longer open."""
        return await self._remove(f"/invitations/{segment(invitation)}")

    async def _remove(self, path: str) -> bool:
        return await self._courier.deliver(Call("DELETE", path, writes=True), lambda answer: bool(answer["changed"]))
