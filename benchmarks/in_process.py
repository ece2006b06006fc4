"""Keepwell in the benchmark's own process, with no web server and no worker."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django

from benchmarks.harness import temporary_folder


@contextmanager
def new_installation() -> Iterator[None]:
    """With its own PostgreSQL and the default settings. Enter it before anything of the product is imported."""
    with temporary_folder() as home:
        for name in [name for name in os.environ if name.startswith(("KEEPWELL_", "DATABASE_URL"))]:
            if name not in ("KEEPWELL_CACHE", "KEEPWELL_CONDA_MIRROR"):
                del os.environ[name]
        os.environ.update(KEEPWELL_HOME=str(home), DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        from config import database

        with database.prepared():
            yield
