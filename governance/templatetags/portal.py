"""Filters for the person's page."""

from django import template
from django.utils.text import Truncator

register = template.Library()

MOST_LINES = 5
MOST_CHARACTERS = 600


@register.filter
def compact(text: str) -> str:
    """All of its words, but not so many line breaks that it fills a screen."""
    lines = [line for line in text.splitlines() if line.strip()]
    return ("\n" if len(lines) <= MOST_LINES else " ").join(lines)


@register.filter
def excerpt(text: str) -> str:
    text = compact(text)
    return text if len(text) <= MOST_CHARACTERS else Truncator(text).chars(MOST_CHARACTERS)
