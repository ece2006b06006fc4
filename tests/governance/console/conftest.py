import pytest
from django.test import override_settings

from tests.governance.console.helpers import Staff


@pytest.fixture(scope="module", autouse=True)
def quick_passwords():
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        yield


@pytest.fixture
def admin(agent):
    return Staff.of(agent.namespace, "admin")


@pytest.fixture
def reviewer(agent):
    return Staff.of(agent.namespace, "reviewer")


@pytest.fixture
def officer(agent):
    return Staff.of(agent.namespace, "privacy")
