import pytest
from django.test import override_settings

from tests.support.embedding_server import EmbeddingServer


@pytest.fixture
def embedder():
    with EmbeddingServer() as server, override_settings(**server.settings()):
        yield server
