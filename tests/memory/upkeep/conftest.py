import pytest


@pytest.fixture(autouse=True)
def no_rest(settings):
    settings.MAINTENANCE_REST = 0
