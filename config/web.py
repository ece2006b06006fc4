"""The web server's process, which `serve` and `web` start with an address and a port."""

import os
import sys
from typing import Any

from django.conf import settings
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from memory.errors import Refusal, SetupError


def load() -> Any:
    try:
        from config.wsgi import application
    except (SetupError, Refusal) as error:
        sys.exit(str(error))
    return application


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    Granian(
        "config.wsgi:application",
        address=sys.argv[1],
        port=int(sys.argv[2]),
        interface=Interfaces.WSGI,
        workers=settings.WEB_PROCESSES,
        blocking_threads=settings.WEB_THREADS,
        websockets=False,
        log_access=False,
        log_level=LogLevels.error,
        log_dictconfig={
            "handlers": {
                name: {"class": "logging.StreamHandler", "formatter": "content_free"} for name in ("console", "access")
            },
            "formatters": settings.LOGGING["formatters"],
        },
        workers_kill_timeout=10,
    ).serve(target_loader=load, wrap_loader=False)
