import pytest

from tests.governance.portal.people import Person


@pytest.fixture
def person(agent):
    return Person.of(agent)
