"""Giving each large shared account an HNSW index of its own, and dropping those that serve none.

One index over all accounts would find other accounts' neighbours, and filtering those out loses results.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import ProgrammingError, connection

from memory.access.sharing import INDEX_PREFIX
from memory.base import sql
from memory.job_kinds import CATALOGUE
from memory.jobs.work import Failed, Work
from memory.language.terms import analyser
from memory.models import Account, Deployment
from memory.recall.catalogue import ApproximateIndex
from memory.upkeep.passes import queue_for_each

# Each index adds a little to every write of a shared account, so only the largest get one.
MOST_INDEXES = 200
MOST_DIMENSIONS = 4000
PRESENT = """
    SELECT relname::text, indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = 'memory_catalogueentry'::regclass AND starts_with(relname, %s)"""
# A graph that does not fit in memory takes several times as long to build. PostgreSQL takes only what it needs.
BUILDING = {"maintenance_work_mem": "1GB", "max_parallel_maintenance_workers": "0", "statement_timeout": "0"}


def tend_catalogues(work: Work) -> None:
    queue_for_each(work, CATALOGUE, Account.objects.filter(shared=True).exclude(catalogued=analyser()))
    wanted, present = {index.name: index for index in _wanted()}, dict(sql.query(PRESENT, [INDEX_PREFIX]))
    # A build that was cut off leaves an index that is not valid.
    for name in (name for name, is_valid in present.items() if not (is_valid and name in wanted)):
        with _long_statements() as cursor:
            cursor.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")
    for index in (index for name, index in wanted.items() if not present.get(name)):
        work.give_way()
        with _long_statements() as cursor:
            cursor.execute(index.definition)


def _wanted() -> list[ApproximateIndex]:
    """A catalogue that is being made is indexed afterwards, which is quicker."""
    space = Deployment.objects.get().space
    large = Account.objects.filter(shared=True, has_key=True, size__gte=settings.APPROXIMATE_FROM).exclude(
        catalogued=""
    )
    indexes = [ApproximateIndex(row, space) for row in large.order_by("-size", "id")[:MOST_INDEXES] if space]
    return [index for index in indexes if index.dimension <= MOST_DIMENSIONS]


@contextmanager
def _long_statements() -> Iterator[Any]:
    """They run outside a transaction, and a pooler in transaction mode would hand the settings to other clients."""
    changed = {} if settings.DATABASE_POOLER == "transaction" else BUILDING
    with connection.cursor() as cursor:
        try:
            for name, value in changed.items():
                cursor.execute("SELECT set_config(%s, %s, false)", [name, value])
            yield cursor
        except ProgrammingError as error:
            raise Failed(f"An index needs pgvector 0.7 or later, and a role that owns the tables: {error}") from None
        finally:
            for name in changed:
                cursor.execute(f"RESET {name}")
