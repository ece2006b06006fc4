"""Filters and tags for both kinds of page."""

import json
import re
import uuid
from datetime import UTC, datetime
from difflib import SequenceMatcher

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from governance.pages.forms import last_day

register = template.Library()
register.filter(last_day)

WORDS = re.compile(r"\s+|[^\W\u2e80-\u9fff]+|.", re.DOTALL)
# Comparing takes quadratic time. Past this many words, the whole text is shown as changed.
MOST_COMPARED = 3000
MOST_LINES = 12
ACTORS = {
    "staff": "{name}",
    "key": "the key {name}…",
    "mcp": "an MCP client with the key {name}…",
    "run": "the model of run {short}",
    "learning": "learning ({name})",
    "person": "the person",
}
# Each tone has a mark of its own in the stylesheet, so that no status is told by colour alone.
TONES = {
    "good": {"active", "verified", "done", "saved", "updated", "explicit", "confirmed", "reviewed", "delivered"},
    "wait": {"scheduled", "running", "queued", "pending", "waiting", "automatic", "erasing", "fenced", "invited"},
    "bad": {"failed", "failing", "dead", "conflict", "hung", "outdated", "stale"},
}


@register.simple_tag
def form_key() -> SafeString:
    return format_html('<input type="hidden" name="key" value="{}">', uuid.uuid4())


@register.filter
def badge(status: str) -> SafeString:
    tone = next((tone for tone, statuses in TONES.items() if status in statuses), "off")
    return format_html('<span class="badge {}">{}</span>', tone, words(status))


@register.filter
def words(name: str) -> str:
    text = str(name).replace("_", " ")
    return text[:1].upper() + text[1:]


@register.filter
def instant(when: datetime | str | None) -> str:
    if not when:
        return "—"
    at = (datetime.fromisoformat(when) if isinstance(when, str) else when).astimezone(UTC)
    return format_html('<time datetime="{}">{}</time>', at.isoformat(), moment(at))


def moment(when: datetime) -> str:
    at = when.astimezone(UTC)
    return f"{at.day} {at:%b %Y, %H:%M} UTC"


@register.filter
def who(actor: str) -> str:
    """An actor of the audit log, as staff would call them."""
    kind, _, name = actor.partition(":")
    if kind == "mcp" and name.startswith("oauth:"):
        return f"the MCP client {name.removeprefix('oauth:')}, with an access token"
    return ACTORS[kind].format(name=name, short=short(name)) if kind in ACTORS and (name or kind == "person") else actor


@register.filter
def said(text: str) -> str:
    """The classes for a person's text. With many line breaks it runs on, and so hides nothing below the screen."""
    return "said run-on" if len(text.splitlines()) > MOST_LINES else "said"


@register.filter
def share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "—"


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def short(id: object) -> str:
    """The end of an id, since those made close in time begin alike."""
    return str(id)[-8:]


@register.simple_tag
def word_diff(old: str, new: str) -> SafeString:
    before, after = WORDS.findall(old), WORDS.findall(new)
    changes = [("replace", 0, len(before), 0, len(after))]
    if max(len(before), len(after)) <= MOST_COMPARED:
        changes = list(SequenceMatcher(str.isspace, before, after, autojunk=False).get_opcodes())
    pieces = []
    for change, i, j, k, n in changes:
        gone, come = "".join(before[i:j]), "".join(after[k:n])
        pieces += [("span", come)] if change == "equal" else [("del", gone), ("ins", come)]
    return format_html_join("", "<{0}>{1}</{0}>", (piece for piece in pieces if piece[1]))
