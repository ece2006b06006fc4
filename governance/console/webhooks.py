"""The namespace's webhooks and their deliveries. A secret is drawn into the answer once."""

from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse

from governance.console.desk import Desk, May, page
from governance.models import DeliveryStatus, EventType, Webhook
from governance.pages.forms import KeyedForm
from governance.webhooks import managing
from governance.webhooks.addresses import checked_url
from governance.webhooks.managing import NewWebhook, WebhookChange
from governance.webhooks.posting import payload
from memory.errors import Invalid, KeyReused

SHOWN = 25


class Destination(KeyedForm):
    url = forms.CharField(label="Address", max_length=2000, widget=forms.URLInput)
    events = forms.MultipleChoiceField(
        label="Send when", choices=EventType.choices, initial=EventType.values, widget=forms.CheckboxSelectMultiple
    )

    def clean_url(self) -> str:
        try:
            return checked_url(self.cleaned_data["url"])
        except ValueError as error:
            raise forms.ValidationError(f"This {error}.") from None

    @property
    def asked(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in ("url", "events")}


@page(get=May.MANAGE, post=May.MANAGE)
def webhooks(desk: Desk) -> HttpResponse:
    form, secret = Destination(desk.posted), None
    if form.is_valid():
        try:
            _, secret = managing.create(desk.namespace, NewWebhook(**form.asked), form.commit_key, desk.name)
            form = Destination()
        except KeyReused:
            return desk.go("webhooks", problem="That form was sent already. Fill it in again to add another webhook.")
        except Invalid as refusal:
            form.add_error(None, refusal.detail)
    pending = Count("deliveries", filter=Q(deliveries__status=DeliveryStatus.PENDING))
    listed = desk.namespace.webhooks.annotate(pending=pending).order_by("created_at")
    return desk.render("webhooks", form=form, secret=secret, webhooks=listed)


@page(get=May.MANAGE, post=May.MANAGE)
def webhook(desk: Desk, id: UUID) -> HttpResponse:
    found = managing.find(desk.namespace, id)
    action = desk.request.POST.get("do")
    if action == "rotate":
        found, secret = managing.rotate(desk.namespace, id, desk.name)
        return _show(desk, found, secret=secret)
    if action == "delete":
        managing.delete(desk.namespace, id, desk.name)
        return desk.go("webhooks", done="The webhook was deleted.")
    if action in ("pause", "resume"):
        managing.change(desk.namespace, id, WebhookChange(paused=action == "pause"), desk.name)
        return desk.go("webhook", id, done=f"The webhook is {action}d.")
    if action == "resend":
        return desk.go("webhook", id, done=f"Deliveries due now: {managing.resend(desk.namespace, id, desk.name)}.")
    if action == "test":
        managing.send_test(desk.namespace, id, desk.name)
        return desk.go("webhook", id, done="A test event is queued. Reload to see what came of it.")
    if desk.posted is None:
        return _show(desk, found)
    form = Destination(desk.posted)
    if not form.is_valid():
        return _show(desk, found, form)
    managing.change(desk.namespace, id, WebhookChange(**form.asked), desk.name)
    return desk.go("webhook", id, done="The webhook was changed.")


def _show(desk: Desk, found: Webhook, form: Destination | None = None, secret: str = "") -> HttpResponse:
    counts = dict(found.deliveries.values_list("status").annotate(Count("id")))
    status = desk.request.GET.get("status")
    status = status if status in DeliveryStatus.values else "all"
    rows = found.deliveries.all() if status == "all" else found.deliveries.filter(status=status)
    listed = Paginator(rows.order_by("-id"), SHOWN).get_page(desk.request.GET.get("page"))
    return desk.render(
        "webhooks_one",
        webhook=found,
        form=form or Destination(initial={"url": found.url, "events": found.events}),
        secret=secret,
        tabs=[("all", sum(counts.values())), *((each, counts.get(each, 0)) for each in DeliveryStatus.values)],
        tab=status,
        page=listed,
        deliveries=[(delivery, payload(found, delivery)) for delivery in listed],
    )
