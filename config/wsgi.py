"""The WSGI application. Importing it does the slow work, so that the first request doesn't."""

import os

from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import get_resolver

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
application = get_wsgi_application()


def _warm_up() -> None:
    from governance import startup
    from memory.recall import embedders

    startup.prepare()
    embedders.warm_up()
    _ = get_resolver().url_patterns
    connection.close()


_warm_up()
