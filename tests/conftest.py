"""Tests share one database server, one database and one vault, and each works in a namespace of its own.

Nothing is rolled back or truncated between tests: commits are real, and other threads and processes see them.
`make test` deals the files out to two such sessions, to keep both of a small machine's cores busy.
"""

import uuid

import environ
import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from governance.recovery.startup import prepare
from tests.support.agents import Agent, in_process
from tests.support.installation import installed
from tests.support.servers import Service, fresh_database, postgres_server

pytest_plugins = ["tests.support.browser"]


@pytest.fixture(scope="session")
def server_url():
    """The superuser URL of the one PostgreSQL server."""
    with postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def database_url(server_url, django_db_blocker):
    """The shared database, migrated, which Django in this process is connected to."""
    with fresh_database(server_url) as url, django_db_blocker.unblock():
        parsed = environ.Env.db_url_config(url)
        connection.settings_dict["OPTIONS"].update(parsed.pop("OPTIONS", {}))
        connection.settings_dict.update(parsed)
        call_command("migrate", verbosity=0)
        prepare()
        yield url
        connection.close()
        connection.close_pool()


@pytest.fixture(scope="session")
def http(database_url):
    """Calls the whole WSGI application in this process."""
    with in_process() as client:
        yield client


@pytest.fixture
def agent(http):
    """Works on the account "ada" of a new namespace, with every scope."""
    return Agent.of_namespace(http, f"test-{uuid.uuid4().hex}")


@pytest.fixture
def neighbour(agent):
    """Another account of the same namespace."""
    return agent.on("bob")


@pytest.fixture
def outsider(http):
    """The account "ada" of another namespace."""
    return Agent.of_namespace(http, f"other-{uuid.uuid4().hex}")


@pytest.fixture
def new_replica(database_url, tmp_path_factory):
    """Makes services, not yet started, on the shared database and vault."""
    made = []

    def make(env=None):
        shared = {"KEEPWELL_VAULT_URL": settings.VAULT_URL, "KEEPWELL_MASTER_KEY": settings.MASTER_KEY_FILE.read_text()}
        made.append(Service(tmp_path_factory.mktemp("replica"), shared | (env or {}), database_url=database_url))
        return made[-1]

    yield make
    for service in made:
        service.stop()


@pytest.fixture
def installation(database_url, server_url, tmp_path):
    """A database, vault and master key that the test may restore, rotate or ruin."""
    with installed(tmp_path / "home", server_url) as own:
        yield own


@pytest.fixture(scope="session")
def buckets():
    """The one S3-compatible server."""
    from tests.support.bucket import bucket_server  # Most runs need no boto3.

    with bucket_server() as server:
        yield server
