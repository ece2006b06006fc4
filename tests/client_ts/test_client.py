"""Checks the TypeScript client, and runs its own tests against a real service.

They are in one file so that one worker installs and compiles the project.
"""

import json
import re
import shutil
import tomllib

import pytest
from django.conf import settings
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from tests.client_ts.project import GENERATED, PROJECT, generate, run
from tests.support.packages import NODE, NODE_20
from tests.support.servers import Service

SUITES = sorted(file.name.removesuffix(".test.ts") for file in (PROJECT / "test").glob("*.test.ts"))
SLOW = ("delivery", "turns")
RUNS = [
    *(pytest.param(each, NODE, id=each, marks=[pytest.mark.long] * (each in SLOW)) for each in SUITES),
    # The packed example is run as TypeScript, which Node 20 cannot do.
    *(pytest.param(each, NODE_20, id=f"{each}-20", marks=pytest.mark.long) for each in SUITES if each != "package"),
]


@pytest.fixture(scope="module")
def service(database_url, tmp_path_factory):
    """With no worker, which would take other tests' jobs from the shared database."""
    shared = {"KEEPWELL_VAULT_URL": settings.VAULT_URL, "KEEPWELL_MASTER_KEY": settings.MASTER_KEY_FILE.read_text()}
    with Service(tmp_path_factory.mktemp("client_ts"), shared, database_url=database_url, role="web") as service:
        yield service


@pytest.fixture(scope="module")
def compiled():
    """This is the strict check of types too: of the source, the tests and the example."""
    shutil.rmtree(PROJECT / "build", ignore_errors=True)
    run("npm", "run", "build:tests")
    return PROJECT / "build/test"


def test_the_types_are_those_of_the_schema(tmp_path):
    schema = tmp_path / "schema.json"
    # The stored types come from a process's first schema, and a later one must be the same.
    SchemaGenerator().get_schema(public=True)
    schema.write_bytes(OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True), renderer_context={}))

    generate(schema, tmp_path)

    stale = [file.name for file in tmp_path.glob("*.ts") if file.read_text() != (GENERATED / file.name).read_text()]
    assert len(list(tmp_path.glob("*.ts"))) == 2
    assert stale == [], "Run `make ts-types`."


@pytest.mark.parametrize("script", ["lint", "format:check"])
def test_the_source_is_clean(script):
    run("npm", "run", script)


def test_the_package_has_the_projects_version_and_its_lock_names_no_registry():
    version = tomllib.loads((PROJECT.parent / "pyproject.toml").read_text())["project"]["version"]

    assert json.loads((PROJECT / "package.json").read_text())["version"] == version
    assert '"resolved"' not in (PROJECT / "package-lock.json").read_text()


@pytest.mark.parametrize(("suite", "node"), RUNS)
def test_in_node(suite, node, compiled, service, agent):
    command = ["node", "--enable-source-maps", "--test-reporter=spec", compiled / f"{suite}.test.js"]

    report = run(*command, env={"KEEPWELL_URL": service.url, "KEEPWELL_KEY": agent.key}, node=node)

    assert re.search(r" pass [1-9]", report), report
