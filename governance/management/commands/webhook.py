from typing import Any
from uuid import UUID

from governance.administration.namespaces import open_namespace
from governance.api.webhooks import render, render_delivery
from governance.management.actions import ACTOR, Actions, add_idempotency_key, an_id, given, headed
from governance.models import DeliveryStatus, EventType
from governance.webhooks import managing
from governance.webhooks.managing import NewWebhook, WebhookChange
from memory.base.sql import streamed
from memory.base.values import validated
from memory.models import Namespace

COLUMNS = headed("id", "status", "url", "events")
DELIVERY_COLUMNS = {
    "ID": "id",
    "TYPE": lambda delivery: delivery["payload"]["type"],
    **headed("status", "attempts", "result"),
}


class Command(Actions):
    help = "Manage a namespace's webhooks."

    def add_actions(self) -> None:
        self.action("list", "Show the webhooks.")
        create = self.action("create", "Add one, and print its secret, which cannot be shown again.")
        add_idempotency_key(create, "With it, a repeat adds no second webhook.")
        named = {
            "change": "Change, pause or resume one.",
            "delete": "Delete one, with its deliveries.",
            "rotate": "Print a new secret. The old one signs too, for a day.",
            "resend": "Try now all that is not delivered.",
            "test": "Send a test event.",
            "deliveries": "Show the deliveries of the last 30 days.",
        }
        parsers = {name: self.action(name, help) for name, help in named.items()}
        for each in parsers.values():
            each.add_argument("id")
        for each in (create, parsers["change"]):
            each.add_argument("--url", required=each is create)
            each.add_argument("--event", action="append", dest="events", choices=EventType.values, help="Repeatable.")
        pausing = parsers["change"].add_mutually_exclusive_group()
        pausing.add_argument("--pause", action="store_const", const=True, dest="paused")
        pausing.add_argument("--resume", action="store_const", const=False, dest="paused")
        parsers["deliveries"].add_argument("--status", choices=DeliveryStatus.values)

    def do_list(self, options: dict[str, Any]) -> None:
        webhooks = open_namespace(options["namespace"]).webhooks.order_by("created_at")
        self.table(map(render, webhooks), COLUMNS, "There are none. Add one with `keepwell webhook create`.")

    def do_create(self, options: dict[str, Any]) -> None:
        asked = validated(NewWebhook.model_validate, given(options, "url", "events"))
        namespace = open_namespace(options["namespace"])
        webhook, secret = managing.create(namespace, asked, options["idempotency_key"], ACTOR)
        told = f"Its secret is {secret}" if secret else "Its secret cannot be shown again: rotate it."
        self.say(render(webhook) | {"secret": secret}, f"The webhook {webhook.id} was added. {told}")

    def do_change(self, options: dict[str, Any]) -> None:
        asked = validated(WebhookChange.model_validate, given(options, "url", "events", "paused"))
        self.table([render(managing.change(*_named(options), asked, ACTOR))], COLUMNS, "")

    def do_delete(self, options: dict[str, Any]) -> None:
        namespace, id = _named(options)
        existed = namespace.webhooks.filter(id=id).exists()
        managing.delete(namespace, id, ACTOR)
        self.say({"id": id}, "The webhook was deleted." if existed else "Nothing changed: there is no such webhook.")

    def do_rotate(self, options: dict[str, Any]) -> None:
        webhook, secret = managing.rotate(*_named(options), ACTOR)
        self.say(render(webhook) | {"secret": secret}, secret)

    def do_resend(self, options: dict[str, Any]) -> None:
        pending = managing.resend(*_named(options), ACTOR)
        self.say({"pending": pending}, f"Deliveries due now: {pending:,}.")

    def do_test(self, options: dict[str, Any]) -> None:
        managing.send_test(*_named(options), ACTOR)
        sentence = "A test event is queued. `keepwell webhook deliveries` shows what came of it."
        self.say(render(managing.find(*_named(options))), sentence)

    def do_deliveries(self, options: dict[str, Any]) -> None:
        webhook = managing.find(*_named(options))
        found = streamed(webhook.deliveries.filter(**given(options, "status")))
        self.table((render_delivery(webhook, each) for each in found), DELIVERY_COLUMNS, "There are none.")


def _named(options: dict[str, Any]) -> tuple[Namespace, UUID]:
    return open_namespace(options["namespace"]), an_id(options["id"])
