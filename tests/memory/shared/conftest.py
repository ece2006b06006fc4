import pytest

from tests.memory.runs.conftest import embedder  # noqa: F401
from tests.memory.shared.helpers import REFUNDS, SHIPPING, shared_account
from tests.scenarios.conftest import back_up  # noqa: F401


@pytest.fixture
def handbook(agent):
    return shared_account(agent, "handbook", [REFUNDS, SHIPPING])
