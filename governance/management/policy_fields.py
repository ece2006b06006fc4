"""A policy's fields as the command line gives them."""

import json
from typing import Any

from django.core.management.base import CommandError

from memory.access.policy import DEFAULTS

SETTING_HELP = 'Text as it is, and anything else as JSON: learning=shadow, fade_days=90, review_topics=["health"].'


def parse_settings(settings: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise CommandError("Give each setting as FIELD=VALUE. `keepwell policy show` lists the fields.")
        # A field that is unknown is refused by name, later.
        is_text = isinstance(vars(DEFAULTS).get(name, ""), str)
        try:
            fields[name] = value if is_text else json.loads(value)
        except (ValueError, RecursionError):
            raise CommandError(f'{name}: give its value as JSON, such as true, 30, null or ["fact"].') from None
    return fields
