"""A namespace's webhooks, and what was sent to them."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from governance.api.governed import Governed
from governance.models import Delivery, DeliveryStatus, EventType, Webhook
from governance.webhooks import managing
from governance.webhooks.managing import NewWebhook, WebhookChange
from governance.webhooks.posting import payload
from memory.api import reading
from memory.api.answers import Described
from memory.api.endpoints import OPTIONAL_KEY, answer, documented
from memory.api.paging import PagedById

TAG = "Webhooks"


class WebhookInfo(Described):
    id: UUID
    url: str
    events: list[EventType]
    status: Literal["active", "failing", "paused"]
    failures: int
    """Attempts that failed since the last one that succeeded."""
    created_at: datetime


class WebhookWithSecret(WebhookInfo):
    secret: str | None
    """It cannot be read again. Null for a retry that comes over ten minutes late."""


class WebhookPage(Described):
    results: list[WebhookInfo]
    next: None


class DeletedWebhook(Described):
    id: UUID


class Resent(Described):
    pending: int


class DeliveryInfo(Described):
    id: str
    """The `webhook-id` header of each attempt."""
    payload: dict[str, Any]
    status: DeliveryStatus
    attempts: int
    attempted_at: datetime | None
    result: str | None


class DeliveryPage(Described):
    results: list[DeliveryInfo]
    next: str | None


class DeliveryQuery(PagedById):
    status: DeliveryStatus | None = None


def render(webhook: Webhook) -> dict[str, Any]:
    return {name: getattr(webhook, name) for name in WebhookInfo.model_fields}


def render_delivery(webhook: Webhook, delivery: Delivery) -> dict[str, Any]:
    return {
        "id": f"msg_{delivery.message_id.hex}",
        "payload": payload(webhook, delivery),
        **{name: getattr(delivery, name) for name in ("status", "attempts", "attempted_at")},
        "result": delivery.result or None,
    }


class Webhooks(Governed):
    @documented(
        "create_webhook",
        "Add a webhook",
        tag=TAG,
        body=NewWebhook,
        headers=[OPTIONAL_KEY],
        answers=WebhookWithSecret,
        examples={"Forgets only": {"url": "https://shop.example/hooks/keepwell", "events": ["memory.forgotten"]}},
    )
    def post(self, request: Request) -> HttpResponse:
        """It hears of what happens from now on, by default of every type of event."""
        namespace, asked = self.namespace, reading.body(request, NewWebhook)
        webhook, secret = managing.create(namespace, asked, reading.optional_key(request), self.caller.name)
        return answer(render(webhook) | {"secret": secret})

    @documented("list_webhooks", "List webhooks", tag=TAG, answers=WebhookPage)
    def get(self, request: Request) -> HttpResponse:
        """All of them, oldest first."""
        return answer({"results": [*map(render, self.namespace.webhooks.order_by("created_at"))], "next": None})


class OneWebhook(Governed):
    @documented(
        "change_webhook",
        "Change, pause or resume a webhook",
        tag=TAG,
        body=WebhookChange,
        answers=WebhookInfo,
        problems=[404],
        examples={"Pause": {"paused": True}},
    )
    def patch(self, request: Request, id: UUID) -> HttpResponse:
        """Sets the fields that are named. Unless it is paused, deliveries that wait are tried at once."""
        namespace = self.namespace
        return answer(render(managing.change(namespace, id, reading.body(request, WebhookChange), self.caller.name)))

    @documented("delete_webhook", "Delete a webhook", tag=TAG, answers=DeletedWebhook, problems=[404])
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """Its deliveries go too, sent or not. Deleting it again changes nothing."""
        managing.delete(self.namespace, id, self.caller.name)
        return answer({"id": id})


class Secret(Governed):
    @documented("rotate_webhook_secret", "Make a new secret", tag=TAG, answers=WebhookWithSecret, problems=[404])
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """For a day, each request is signed with the old secret too."""
        webhook, secret = managing.rotate(self.namespace, id, self.caller.name)
        return answer(render(webhook) | {"secret": secret})


class Resend(Governed):
    @documented("resend_webhook", "Send again what is not delivered", tag=TAG, answers=Resent, problems=[404])
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Failed deliveries become pending, and all that are pending are due at once."""
        return answer({"pending": managing.resend(self.namespace, id, self.caller.name)})


class Test(Governed):
    @documented("test_webhook", "Send a test event", tag=TAG, answers=WebhookInfo, problems=[404])
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """It is queued as `webhook.test`, and its delivery tells what came of it."""
        managing.send_test(self.namespace, id, self.caller.name)
        return answer(render(managing.find(self.namespace, id)))


class Deliveries(Governed):
    @documented(
        "list_deliveries",
        "List a webhook's deliveries",
        tag=TAG,
        query=DeliveryQuery,
        answers=DeliveryPage,
        problems=[404],
    )
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Those of the last 30 days, oldest first."""
        webhook, query = managing.find(self.namespace, id), reading.query(request, DeliveryQuery)
        rows = webhook.deliveries.filter(status=query.status) if query.status else webhook.deliveries.all()
        return answer(query.page_of(rows, lambda found: [render_delivery(webhook, each) for each in found]))
