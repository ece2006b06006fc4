"""The person's switches and page, erasure, export and policy."""

from collections.abc import AsyncIterator
from typing import Any, TypedDict, Unpack

from keepwell_client.calls import Call, Id, given, segment, write
from keepwell_client.delivery import Courier
from keepwell_client.results import Certificate, ErasurePreview, Forget, Json, PortalLink, Report, SigningKey, Switches


class Settings(TypedDict, total=False):
    time_zone: str | None
    shared: bool


class Governance:
    _courier: Courier

    async def get_account(self, account: str) -> Switches:
        return await self._courier.deliver(Call("GET", "/account", query={"account": account}), Switches.of)

    async def change_account(
        self, account: str, *, memory: bool | None = None, learning: bool | None = None, **settings: Unpack[Settings]
    ) -> Switches:
        """What is not named is kept. `time_zone=None` returns to the policy's."""
        body = {**given(account=account, memory=memory, learning=learning), **settings}
        call = Call("PATCH", "/account", body, writes=True)
        return await self._courier.deliver(call, Switches.of)

    async def create_portal_link(self, account: str) -> PortalLink:
        """A one-use link to the person's page. One whose answer was lost is known to nobody, and expires."""
        return await self._courier.deliver(Call("POST", "/portal-links", {"account": account}), PortalLink.of)

    async def erase(
        self, account: str, *, sealed: bool, reference: str | None = None, key: str | None = None
    ) -> Report:
        """The account is fenced when this returns. While the status is `running`, ask `get_erasure` for the rest."""
        call = write("/erasures", given(account=account, sealed=sealed, reference=reference), key, stamped=False)
        return await self._courier.deliver(call, Report.of)

    async def preview_erasure(self, account: str, *, sealed: bool = False) -> ErasurePreview:
        call = Call("POST", "/erasures", {"account": account, "sealed": sealed, "dry_run": True})
        return await self._courier.deliver(call, ErasurePreview.of)

    async def get_erasure(self, erasure: Id) -> Report:
        return await self._courier.deliver(Call("GET", f"/erasures/{segment(erasure)}"), Report.of)

    def list_erasures(self, account: str | None = None) -> AsyncIterator[Report]:
        """Without an account, those of the whole namespace."""
        return self._courier.pages("/erasures", {"account": account}, Report.of)

    async def get_certificate(self, account: str, key: str) -> Certificate:
        """`key` is that of the forget's commit, as in its receipt."""
        call = Call("GET", "/certificates", query={"account": account, "key": key})
        return await self._courier.deliver(call, Certificate.of)

    def list_forgets(self, account: str) -> AsyncIterator[Forget]:
        return self._courier.pages("/forgets", {"account": account}, Forget.of)

    async def get_certificate_by_id(self, account: str, id: Id) -> Certificate:
        """For a forget by staff or by the person. `list_forgets` has the ids."""
        call = Call("GET", f"/certificates/{segment(id)}", query={"account": account})
        return await self._courier.deliver(call, Certificate.of)

    def list_signing_keys(self) -> AsyncIterator[SigningKey]:
        return self._courier.pages("/signing-keys", {}, SigningKey.of)

    async def export(self, account: str) -> bytes:
        """The JSON document, byte for byte, since it holds its own checksum. One that was cut short is an error."""
        return await self._courier.deliver(Call("GET", "/export", query={"account": account}, verbatim=True), bytes)

    async def get_namespace(self) -> Json:
        return await self._courier.deliver(Call("GET", "/namespace"), dict)

    async def change_namespace(self, /, **policy: Any) -> Json:
        return await self._courier.deliver(Call("PATCH", "/namespace", policy, writes=True), dict)
