import pytest

from governance.administration import namespaces
from tests.governance.console.conftest import quick_passwords  # noqa: F401
from tests.governance.test_webhooks import receiver  # noqa: F401
from tests.support.operators import operator_for


@pytest.fixture
def operator(agent):
    return operator_for(agent)


@pytest.fixture
def left_to_a_worker(monkeypatch):
    monkeypatch.setattr(namespaces, "FEW_ACCOUNTS", -1)
