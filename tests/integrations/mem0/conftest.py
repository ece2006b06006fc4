import json

import pytest

from tests.memory.learning.conftest import model  # noqa: F401
from tests.support.mem0_clients import client_for

SAID = {"I am a beekeeper.": "Is a beekeeper", "I live in Lisbon.": "Lives in Lisbon"}


@pytest.fixture
def connect(live_url):
    made = []

    def connect(agent):
        made.append(client_for(live_url, agent.key))
        return made[-1]

    yield connect
    for client in made:
        client.client.close()


@pytest.fixture
def client(connect, agent):
    """With no more than the default scopes."""
    return connect(agent.with_key())


@pytest.fixture
def learning(model):  # noqa: F811
    def propose(request):
        said = next(each for each in SAID if each in json.dumps(request["messages"][-1]))
        return {"proposals": [{"decision": "save", "text": SAID[said], "kind": "fact", "quote": said}]}

    model.default = propose
