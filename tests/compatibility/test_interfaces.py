"""A release's callers are still served. If one of these fails, change the product and not the snapshot."""

import pytest

from tests.compatibility import breaking, client_surface, doors, exchanges, typescript_surface
from tests.compatibility.releases import HERE, read, versions
from tests.compatibility.steps import BY_DOOR
from tests.support.installation import migrated_database


@pytest.fixture(scope="module", params=versions())
def stored(request):
    return HERE / "interfaces" / request.param


@pytest.fixture(scope="module")
def new_doors(database_url, server_url, tmp_path_factory):
    with migrated_database(server_url) as url, doors.serving(tmp_path_factory.mktemp("doors"), url) as new_doors:
        yield new_doors


def test_the_python_client_has_only_been_added_to(stored):
    assert breaking.in_client(read(stored / "client.json"), client_surface.snapshot()) == []


@pytest.mark.long
@pytest.mark.parametrize("file", sorted(HERE.glob("interfaces/*/typescript.json")), ids=lambda file: file.parent.name)
def test_the_typescript_client_has_every_name_that_it_had(file):
    assert set(read(file)) - set(typescript_surface.names()) == set()


def test_mcp_tools_take_all_that_they_took(stored, new_doors):
    assert breaking.in_tools(read(stored / "mcp-tools.json"), new_doors().tools()) == []


@pytest.mark.parametrize("door", BY_DOOR)
def test_a_releases_requests_get_answers_with_every_field_that_they_had(stored, new_doors, door):
    then = read(stored / f"{door}.json")

    with getattr(new_doors(), door)() as send:
        now = exchanges.play(then["steps"], send)

    assert breaking.in_answers(then["answers"], now) == []
