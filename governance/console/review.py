"""The review queue: each candidate beside the words that it came from."""

import re
from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from django import forms
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.utils import timezone

from governance.console.changes import attempt
from governance.console.desk import Desk, May, page
from governance.pages.forms import KeyedForm, Prose
from memory.errors import Invalid
from memory.models import Account, Candidate, Namespace, Revision, SourceMessage
from memory.values import TEXT_CHARACTERS

SHOWN = 20
AROUND = 240
REASONS = {
    "correction": "It would replace a memory.",
    "shadow": "Learning is in shadow mode.",
    "proposer": "Its proposer only makes candidates.",
    "deferred": "Its proposer was not sure.",
    "topic": "It touches a topic that needs review.",
    "before_a_forget": "It was said before something was forgotten, and may be that in other words.",
    "said_before": "A memory said this before, and was corrected or has ended.",
    "looks_alike": "A memory says nearly the same.",
}


@dataclass(frozen=True)
class Card:
    candidate: Candidate
    account: Account
    text: str
    # The message before the quote, the quote, and the message after it.
    context: tuple[str, str, str] | None
    replaces: Revision | None
    outdated: bool
    look_alikes: list[Revision]
    reason: str


class Decision(KeyedForm):
    action = forms.ChoiceField(choices=[("confirm", "Approve"), ("reject", "Reject")])
    text = Prose(required=False, max_length=TEXT_CHARACTERS)


def waiting_candidates(namespace: Namespace) -> QuerySet[Candidate]:
    return Candidate.objects.filter(
        account__namespace=namespace, generation=F("account__generation"), waiting=True, expires_at__gt=timezone.now()
    )


@page(get=May.CORRECT)
def queue(desk: Desk) -> HttpResponse:
    waiting = waiting_candidates(desk.namespace)
    after = _ids(desk.request.GET.getlist("after")) or [UUID(int=0)]
    found = list(waiting.filter(id__gt=after[0]).select_related("account").order_by("id")[: SHOWN + 1])
    desk.audit("view_candidates", *(candidate.account_id for candidate in found[:SHOWN]))
    following = found[SHOWN - 1].id if len(found) > SHOWN else None
    return desk.render("review", cards=_cards(found[:SHOWN]), total=waiting.count(), following=following)


@page(post=May.CORRECT)
def decide(desk: Desk) -> HttpResponse:
    form, ids = Decision(desk.posted), _ids(desk.request.POST.getlist("candidate")[:SHOWN])
    if not form.is_valid() or ("text" in desk.request.POST and not form.cleaned_data["text"]):
        return desk.go("review", problem=f"Nothing changed: a text needs 1 to {TEXT_CHARACTERS:,} characters.")
    if not ids:
        return desk.go("review", problem="Nothing changed: select at least one candidate first.")
    action, text = form.cleaned_data["action"], form.cleaned_data["text"]
    edit = {"text": text} if text and action == "confirm" and len(ids) == 1 else {}
    owners = dict(
        Candidate.objects.filter(id__in=ids, account__namespace=desk.namespace).values_list("id", "account_id")
    )
    results = Counter(
        attempt(desk, owners[id], f"{form.commit_key}:{action}:{id}", action=action, candidate=id, **edit)
        if id in owners
        else "It is gone: its account may have been erased."
        for id in ids
    )
    done = results.pop("", 0)
    verb = "approved" if action == "confirm" else "rejected"
    return desk.go(
        "review",
        done=f"{_candidates(done)} {verb}." if done else "",
        problem=" ".join(f"{_candidates(count)} not {verb}. {cause}" for cause, count in results.items()),
    )


def _candidates(count: int) -> str:
    return "1 candidate was" if count == 1 else f"{count} candidates were"


def _ids(given: list[str]) -> list[UUID]:
    try:
        return list(dict.fromkeys(map(UUID, given)))
    except ValueError:
        raise Invalid("That is not the id of a candidate.") from None


def _cards(candidates: list[Candidate]) -> list[Card]:
    """In two queries, however many accounts they belong to."""
    contents = {candidate.id: candidate.content for candidate in candidates}
    alike = {id: [UUID(each) for each in content["look_alikes"]] for id, content in contents.items()}
    named = {id for ids in alike.values() for id in ids} | {each.replaces_id for each in candidates if each.replaces_id}
    current = {row.memory_id: row for row in Revision.objects.filter(memory_id__in=named, replaced_at=None)}
    kept = SourceMessage.objects.filter(
        source_id__in=[each.source_id for each in candidates if each.source_id],
        message_digest__in=[each.message_digest for each in candidates if each.message_digest],
    )
    messages = {row.message_digest: row for row in kept}
    cards = []
    for candidate in candidates:
        content, message = contents[candidate.id], messages.get(candidate.message_digest or b"")
        replaces = current.get(candidate.replaces_id) if candidate.replaces_id else None
        cards.append(
            Card(
                candidate,
                candidate.account,
                content["text"],
                _in_context(content["quote"], message.content["text"] if message else ""),
                replaces,
                outdated=bool(replaces and replaces.number != candidate.replaces_revision),
                look_alikes=[current[id] for id in alike[candidate.id] if id in current],
                reason=REASONS.get(candidate.reason, ""),
            )
        )
    return cards


def _in_context(quote: str | None, message: str) -> tuple[str, str, str] | None:
    if not quote:
        return None
    found = re.search(r"\s+".join(map(re.escape, quote.rstrip(".!? ").split())), message, re.IGNORECASE)
    if found is None:
        return "", quote, ""
    before, after = message[: found.start()], message[found.end() :]
    return (
        "…" * (len(before) > AROUND) + before[-AROUND:],
        found[0],
        after[:AROUND] + "…" * (len(after) > AROUND),
    )
