"""The namespace's webhooks."""

from collections.abc import AsyncIterator, Sequence

from keepwell_client.calls import Call, Id, given, segment, write
from keepwell_client.delivery import Courier
from keepwell_client.results import Delivery, Webhook


class Webhooks:
    _courier: Courier

    async def create_webhook(self, url: str, *, events: Sequence[str] | None = None, key: str | None = None) -> Webhook:
        """Keep the answer's `secret`: it cannot be read again."""
        call = write("/webhooks", given(url=url, events=events), key, stamped=False)
        return await self._courier.deliver(call, Webhook.of)

    def list_webhooks(self) -> AsyncIterator[Webhook]:
        return self._courier.pages("/webhooks", {}, Webhook.of)

    async def change_webhook(
        self, webhook: Id, *, url: str | None = None, events: Sequence[str] | None = None, paused: bool | None = None
    ) -> Webhook:
        call = Call("PATCH", f"/webhooks/{segment(webhook)}", given(url=url, events=events, paused=paused), writes=True)
        return await self._courier.deliver(call, Webhook.of)

    async def delete_webhook(self, webhook: Id) -> None:
        await self._courier.deliver(Call("DELETE", f"/webhooks/{segment(webhook)}", writes=True), dict)

    async def rotate_webhook_secret(self, webhook: Id) -> Webhook:
        """For a day, each request is signed with the old secret too."""
        call = Call("POST", f"/webhooks/{segment(webhook)}/secret", writes=True)
        return await self._courier.deliver(call, Webhook.of)

    async def resend_webhook(self, webhook: Id) -> int:
        """Have all that is not delivered tried now. Returns how many deliveries that is."""
        call = Call("POST", f"/webhooks/{segment(webhook)}/resend", writes=True)
        return await self._courier.deliver(call, lambda answer: int(answer["pending"]))

    async def test_webhook(self, webhook: Id) -> Webhook:
        """Queue the event `webhook.test`. `list_deliveries` tells what came of it."""
        return await self._courier.deliver(Call("POST", f"/webhooks/{segment(webhook)}/test", writes=True), Webhook.of)

    def list_deliveries(self, webhook: Id, *, status: str | None = None) -> AsyncIterator[Delivery]:
        return self._courier.pages(f"/webhooks/{segment(webhook)}/deliveries", {"status": status}, Delivery.of)
