"""What `keepwell check --deploy` adds to Django's own checks."""

import os
from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.core import checks


def check_deployment(**options: Any) -> list[checks.CheckMessage]:
    problems = {
        "W001": not os.environ.get("KEEPWELL_SECRET_KEY")
        and "KEEPWELL_SECRET_KEY is not set, so each host signs with a key of its own.",
        "W002": "*" in settings.ALLOWED_HOSTS and "KEEPWELL_ALLOWED_HOSTS accepts any name.",
        "W003": settings.HOME.broker_url == settings.BROKER_URL
        and "KEEPWELL_BROKER_URL is not set, so a write wakes no worker on another host.",
    }
    return [checks.Warning(problem, id=f"keepwell.{id}") for id, problem in problems.items() if problem]


class Config(AppConfig):
    name = "config"

    def ready(self) -> None:
        checks.register(check_deployment, checks.Tags.security, deploy=True)
