import pytest

from tests.support.servers import Service, fresh_database


@pytest.fixture
def empty_database(server_url):
    with fresh_database(server_url) as url:
        yield url


@pytest.fixture
def idle(tmp_path):
    """A service on a new home, not started."""
    service = Service(tmp_path / "home")
    yield service
    service.stop()
