import httpx
import pytest
from django.conf import settings
from keepwell_client import Keepwell

from tests.client.chats import AnthropicChat, OpenAIChat, ResponsesChat
from tests.client.proxy import Proxy
from tests.support.providers import ProviderServer
from tests.support.servers import Service


@pytest.fixture(scope="package")
def service(database_url, tmp_path_factory):
    """With no worker, which would take other tests' jobs from the shared database."""
    shared = {"KEEPWELL_VAULT_URL": settings.VAULT_URL, "KEEPWELL_MASTER_KEY": settings.MASTER_KEY_FILE.read_text()}
    with Service(tmp_path_factory.mktemp("client"), shared, database_url=database_url, role="web") as service:
        yield service


@pytest.fixture
def connect(service, agent):
    with httpx.Client(trust_env=False, verify=False) as http:
        yield lambda url=service.url, key=agent.key, **options: Keepwell(url, key, http=http, **options)


@pytest.fixture
def kw(connect):
    return connect()


@pytest.fixture
def proxy(service):
    with Proxy(service.url) as proxy:
        yield proxy


@pytest.fixture
def flaky(connect, proxy):
    """A client behind the proxy, which makes one attempt."""
    return connect(proxy.url, retries=0)


@pytest.fixture
def model():
    with ProviderServer(default="Very well.") as model:
        yield model


@pytest.fixture(params=[ResponsesChat, OpenAIChat, AnthropicChat], ids=["responses", "openai", "anthropic"])
def chat(request, kw, model):
    with request.param(kw, model) as chat:
        yield chat
