"""Committing what a form says, and naming what came of it."""

import uuid
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _

from governance.pages.forms import KeyedForm
from governance.portal.visits import Visit
from memory.base.errors import KeyReused, SecretRefused
from memory.commits.commands import parse_command
from memory.commits.receipts import Answer
from memory.commits.transaction import commit
from memory.models import State
from memory.recall.eligibility import Status

# The commit succeeded, and the assistant still does not use the memory.
OUT_OF_USE: dict[str | None, str] = {Status.EXPIRED: "ended", Status.STALE: "unsupported"}


def commit_fields(visit: Visit, key: str, **fields: Any) -> Answer:
    return commit(visit.actor, key, parse_command(fields))


def commit_typed(visit: Visit, form: KeyedForm, **fields: Any) -> Answer | None:
    """None if the form has to go back to the person, with what they typed still in it."""
    try:
        return commit_fields(visit, form.commit_key, **fields)
    except SecretRefused:
        form.add_error("text", _("This looks like a password or a key, so it was not saved. Take it out."))
    except KeyReused:
        send_again(form, _("You sent this form before with other words. To save these, send it again."))
    return None


def send_again(form: KeyedForm, why: str, **fields: Any) -> None:
    form.add_error(None, why)
    form.data = {name: form.data.get(name) for name in form.fields} | {"key": uuid.uuid4(), **fields}


def notice_of(answer: Answer, done: str) -> str:
    """A form that is sent again gets its first receipt, and what that saved may have been forgotten since."""
    if answer.status == State.FORGOTTEN:
        return "gone"
    if answer.receipt.outcome == "conflict":
        return "answered" if answer.receipt.details.get("field") == "candidate" else "outdated"
    return OUT_OF_USE.get(answer.status, done)


def show_form(visit: Visit, name: str, form: KeyedForm, **context: Any) -> HttpResponse:
    return visit.show(name, 422 if form.errors else 200, form=form, **context)
