"""The web server's process, which `serve` and `web` start with an address and a port."""

import os
import resource
import sys
import threading
from contextlib import suppress
from typing import Any

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels

from memory.base.errors import Refusal, SetupError

# A request takes Python's lock back after each of its dozens of waits, and by default a busy thread keeps it for 5 ms.
SWITCH_SECONDS = 0.0002
IDLE_SECONDS = 30
HEAD_BYTES = 128 * 1024


def load() -> Any:
    try:
        from config.wsgi import application
    except (SetupError, Refusal) as error:
        sys.exit(str(error))
    sys.setswitchinterval(SWITCH_SECONDS)
    for url in {each.issuer for each in (settings.OIDC, *settings.MCP_OAUTH.values()) if each}:
        threading.Thread(target=_fetch_keys, args=[url], daemon=True).start()
    return application


def _fetch_keys(url: str) -> None:
    """A wrong issuer is then in the log from the start. It does not stop the start, since keys need no provider."""
    from governance.access.issuers import ProviderDown, issuer_at

    with suppress(ProviderDown):
        issuer_at(url).published()


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    files, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    # The usual 1,024 would run out before the connections do, and leave none for the database.
    wanted = max(files, settings.WEB_CONNECTIONS + 1024)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, most_files) if most_files > 0 else wanted, most_files))
    Granian(
        "config.wsgi:application",
        address=sys.argv[1],
        port=int(sys.argv[2]),
        interface=Interfaces.WSGI,
        workers=settings.WEB_PROCESSES,
        # They are started as needed. With one for each connection, unfinished bodies cannot take them all.
        blocking_threads=settings.WEB_CONNECTIONS,
        backpressure=settings.WEB_CONNECTIONS,
        # While granian waits to learn a connection's protocol, no time-out runs.
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(header_read_timeout=IDLE_SECONDS * 1000, max_buffer_size=HEAD_BYTES),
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
