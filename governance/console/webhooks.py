"""The namespace's webhooks and their deliveries. A secret is drawn into the answer once."""

from typing import Any, Self
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpResponse
from django.utils import timezone

from governance.console.latest_events import by_whom, latest_event
from governance.console.settings_forms import SettingsForm
from governance.console.visits import May, StaffVisit, page
from governance.models import DeliveryStatus, EventType, Webhook
from governance.pages.forms import Form, KeyedForm
from governance.webhooks import managing
from governance.webhooks.addresses import checked_url
from governance.webhooks.managing import NewWebhook, WebhookChange
from governance.webhooks.posting import payload
from memory.access.credentials import hash_secret
from memory.base.errors import Invalid, KeyReused

SHOWN = 25
IF_MISSED = "If you missed its secret, rotate it."


class Destination(Form):
    url = forms.CharField(label="Address", max_length=2000, widget=forms.URLInput)
    events = forms.MultipleChoiceField(
        label="Send when", choices=EventType.choices, initial=EventType.values, widget=forms.CheckboxSelectMultiple
    )

    def clean_url(self) -> str:
        try:
            return checked_url(self.cleaned_data["url"])
        except ValueError as error:
            raise forms.ValidationError(f"This {error}.") from None


class Adding(Destination, KeyedForm):
    pass


class Changing(Destination, SettingsForm):
    @classmethod
    def of(cls, webhook: Webhook, data: Any = None) -> Self:
        return cls(data, {"url": webhook.url, "events": webhook.events})


@page(get=May.MANAGE, post=May.MANAGE)
def webhooks(visit: StaffVisit) -> HttpResponse:
    form, secret, began = Adding(visit.posted), None, timezone.now()
    if form.is_valid():
        asked = NewWebhook(url=form.cleaned_data["url"], events=form.cleaned_data["events"])
        try:
            made, secret = managing.create(visit.namespace, asked, form.commit_key, visit.name)
            if made.created_at < began:
                return visit.go("webhook", made.id, problem=f"This webhook was added already. {IF_MISSED}")
            form = Adding()
        except KeyReused:
            return visit.go("webhooks", problem="That form was sent already. Fill it in again to add another webhook.")
        except Invalid as refusal:
            form.add_error(None, refusal.detail)
    pending = Count("deliveries", filter=Q(deliveries__status=DeliveryStatus.PENDING))
    listed = visit.namespace.webhooks.annotate(pending=pending).order_by("created_at")
    return visit.render("webhooks", form=form, secret=secret, webhooks=listed)


@page(get=May.MANAGE, post=May.MANAGE)
def webhook(visit: StaffVisit, id: UUID) -> HttpResponse:
    if visit.posted is None:
        return _show(visit, managing.find(visit.namespace, id))
    if deletion := latest_event(visit, action="delete_webhook", subject=id):
        return visit.go("webhooks", problem=f"Nothing changed: the webhook was deleted{by_whom(visit, deletion)}.")
    if visit.posted.get("do") == "delete":
        managing.delete(visit.namespace, managing.find(visit.namespace, id).id, visit.name)
        return visit.go("webhooks", done="The webhook was deleted.")
    with transaction.atomic():
        act = ACTIONS.get(visit.posted.get("do"), _change)
        return act(visit, managing.find(visit.namespace, id, locked=True))


def _rotate(visit: StaffVisit, found: Webhook) -> HttpResponse:
    if visit.posted.get("replaces") != _mark_of_secret(found):
        by = by_whom(visit, latest_event(visit, action="rotate_webhook_secret", subject=found.id))
        return _back(visit, found, problem=f"Nothing changed: a new secret was made already{by}. {IF_MISSED}")
    found, secret = managing.rotate(visit.namespace, found.id, visit.name)
    return _show(visit, found, secret=secret)


def _pause(visit: StaffVisit, found: Webhook) -> HttpResponse:
    action = visit.posted["do"]
    if found.paused == (action == "pause"):
        return _back(visit, found, problem=f"Nothing changed: the webhook was {action}d already.")
    managing.change(visit.namespace, found.id, WebhookChange(paused=not found.paused), visit.name)
    return _back(visit, found, done=f"The webhook is {action}d.")


def _resend(visit: StaffVisit, found: Webhook) -> HttpResponse:
    if not (count := managing.resend(visit.namespace, found.id, visit.name)):
        return _back(visit, found, done="There is nothing undelivered.")
    if found.paused:
        return _back(visit, found, problem=f"Nothing is sent while the webhook is paused. Deliveries waiting: {count}.")
    return _back(visit, found, done=f"Deliveries due now: {count}.")


def _test(visit: StaffVisit, found: Webhook) -> HttpResponse:
    managing.send_test(visit.namespace, found.id, visit.name)
    if found.paused:
        return _back(visit, found, problem="Nothing is sent while the webhook is paused. The test is waiting.")
    return _back(visit, found, done="A test event is queued. Reload to see what came of it.")


def _change(visit: StaffVisit, found: Webhook) -> HttpResponse:
    form = Changing.of(found, visit.posted)
    if not form.is_valid():
        return _show(visit, found, form)
    if not form.changes:
        return _back(visit, found, done="There was nothing to change.")
    managing.change(visit.namespace, found.id, WebhookChange(**form.changes), visit.name)
    return _back(visit, found, done="The webhook was changed.")


ACTIONS = {"rotate": _rotate, "pause": _pause, "resume": _pause, "resend": _resend, "test": _test}


def _back(visit: StaffVisit, found: Webhook, done: str = "", problem: str = "") -> HttpResponse:
    return visit.go("webhook", found.id, done=done, problem=problem, query=visit.request.GET)


def _mark_of_secret(found: Webhook) -> str:
    """The form names the secret that it replaces, so that it replaces only that one."""
    return hash_secret(found.content["secret"]).hex()[-16:]


def _show(visit: StaffVisit, found: Webhook, form: Changing | None = None, secret: str = "") -> HttpResponse:
    counts = dict(found.deliveries.values_list("status").annotate(Count("id")))
    status = visit.request.GET.get("status")
    status = status if status in DeliveryStatus.values else "all"
    rows = found.deliveries.all() if status == "all" else found.deliveries.filter(status=status)
    listed = Paginator(rows.order_by("-id"), SHOWN).get_page(visit.request.GET.get("page"))
    return visit.render(
        "webhook",
        webhook=found,
        form=form or Changing.of(found),
        replaces=_mark_of_secret(found),
        secret=secret,
        tabs=[("all", sum(counts.values())), *((each, counts.get(each, 0)) for each in DeliveryStatus.values)],
        tab=status,
        page=listed,
        deliveries=[(delivery, payload(found, delivery)) for delivery in listed],
    )
