"""MCP, mem0, the queue and webhooks of one running service, each reached from outside with its peer's own client."""

import json
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.request import parse_http_list, parse_keqv_list
from uuid import uuid4

from standardwebhooks import Webhook

from config.embedded.home import Home
from tests.support.agents import Agent, ok, over_http
from tests.support.identity_provider import IdentityProvider
from tests.support.mcp_clients import by_http
from tests.support.mem0_clients import client_for, exceptions
from tests.support.operators import new_name
from tests.support.queues import Sender, client_of, consuming
from tests.support.receiver import Receiver
from tests.support.servers import Service, wait_until

SETTINGS = {
    "KEEPWELL_EMBEDDING_TIMEOUT_SECONDS": "120",
    "KEEPWELL_WEBHOOK_PRIVATE_NETWORKS": "127.0.0.1",
    "KEEPWELL_WEBHOOK_SECONDS": "0.2",
    "KEEPWELL_SWEEP_SECONDS": "0.2",
}
OAUTH_PATH = "/mcp/blog"


class Doors:
    """Each door yields a function that takes a step's call and arguments, and gives the answer as JSON.

    A call with a route in it, such as "/commits" or "PATCH /account", goes to the API, to prepare a later step.
    """

    def __init__(self, service, provider, agent):
        self.service, self.provider, self.agent = service, provider, agent
        self.bound_key = ok(agent.request("POST", "/keys", json={"account": "model"})).secret

    def tools(self):
        with by_http(self.service.url, self.bound_key) as model:
            return {name: tool.input_schema for name, tool in model.tools().items()}

    @contextmanager
    def mcp(self):
        def dumped(result):
            return result.model_dump(mode="json", by_alias=True, exclude_none=True)

        def send(call, arguments):
            nonlocal model
            if _is_a_route(call):
                return self._api(call, arguments)
            if call == "connect":
                model = connections.enter_context(by_http(self.service.url, arguments["secret"]))
                return {}
            if call == "oauth/metadata":
                return ok(self.agent.http.get(f"/.well-known/oauth-protected-resource{OAUTH_PATH}"))
            if call == "oauth/challenge":
                return self._challenge(arguments)
            if call == "tools/list":
                return {name: dumped(tool.annotations) for name, tool in model.tools().items()}
            if call == "resources/list":
                return {each.uri: dumped(each) for each in model.portal.call(model.client.list_resources).resources}
            if call == "resources/read":
                return dumped(model.portal.call(model.client.read_resource, arguments["uri"]))["contents"]
            return model.call(call, **arguments)

        with by_http(self.service.url, self.bound_key) as model, ExitStack() as connections:
            yield send

    @contextmanager
    def mem0(self):
        def settled(id):
            return client.client.get(f"/v1/event/{id}/").json().get("status") != "PENDING"

        def send(call, arguments):
            responses.clear()
            # The client has no method for these three.
            if call == "ping":
                client.client.get("/v1/ping/")
            elif call == "http":
                client.client.request(**arguments)
            elif call == "event":
                wait_until(lambda: settled(**arguments))
            else:
                with suppress(exceptions.MemoryError):
                    getattr(client, call)(**arguments)
            # The client makes up some of what it returns, so this is what the service last said to it.
            return {"status": responses[-1].status_code, "body": responses[-1].json()}

        client, responses = client_for(self.service.url, self.agent.key), []
        client.client.event_hooks["response"].append(responses.append)
        with closing(client.client):
            yield send

    @contextmanager
    def queue(self):
        def send(call, arguments):
            if _is_a_route(call):
                return self._api(call, arguments)
            if call == "anonymous":
                sender.send(arguments)
                return sender.receive("keepwell.set-aside")
            sender.send({"credential": self.agent.key, "operation": call, **arguments})
            return sender.receive()

        with client_of(Home(self.service.home)) as broker:
            sender = Sender(broker, self.agent)
            yield send

    @contextmanager
    def webhooks(self):
        """The call "receive" waits for an event of that type and with that data, and checks its signature."""

        def receive(type, secret, **data):
            def is_wanted(event):
                return event["type"] == type and data.items() <= event["data"].items()

            def arrived():
                return [each for each in receiver.received if is_wanted(json.loads(each.body))]

            event, *_ = wait_until(arrived, seconds=60)
            headers = {name.lower(): value for name, value in event.headers.items()}
            kept = {name: value for name, value in headers.items() if name.startswith(("webhook-", "content-type"))}
            return {"headers": kept, "body": Webhook(secret).verify(event.body, headers)}

        def send(call, arguments):
            if call == "receive":
                return receive(**arguments)
            return self._api(call, arguments | ({"url": receiver.origin} if call == "/webhooks" else {}))

        with Receiver() as receiver:
            yield send
            # The service outlives the receiver, whose port another may then take.
            for webhook in ok(self.agent.request("GET", "/webhooks")).results:
                ok(self.agent.request("DELETE", f"/webhooks/{webhook.id}"))

    def _api(self, call, arguments):
        method, _, route = call.rpartition(" ")
        fields = {name: value for name, value in arguments.items() if f"{{{name}}}" not in route}
        sent = {"params" if method == "GET" else "json": fields}
        response = self.agent.request(method or "POST", route.format(**arguments), uuid4().hex, **sent)
        # Proposals get 202 if the worker reaches them first.
        assert response.is_success, response.text
        answer = response.json()
        # Later steps need these. The rest is compared by the API's schema.
        return {name: answer[name] for name in ("id", "memory", "secret") if name in answer}

    def _challenge(self, claims):
        """What a client is told whose access token has these claims, or which has none."""
        token = claims and self.provider.signed(claims | {"aud": self.service.url + OAUTH_PATH})
        response = self.agent.http.post(OAUTH_PATH, headers={"Authorization": f"Bearer {token}"} if token else {})
        fields = parse_http_list(response.headers["WWW-Authenticate"].removeprefix("Bearer "))
        return {"status": response.status_code, "challenge": parse_keqv_list(fields)}


def _is_a_route(call):
    return call.rpartition(" ")[2].startswith("/")


@contextmanager
def serving(folder, database_url=None):
    """Yields a function that gives the doors of a new namespace, so that no steps depend on what others left."""

    def new_doors():
        name = new_name()
        ok(operator.request("POST", "/namespaces", json={"name": name, "policy": {"learning": "shadow"}}), 201)
        key = ok(operator.request("POST", f"/namespaces/{name}/keys", json={"scopes": ["read", "write", "govern"]}))
        return Doors(service, provider, Agent(http, key.secret, name))

    with IdentityProvider(Path(folder)) as provider:
        service = Service(Path(folder) / "home", SETTINGS, database_url=database_url)
        oauth = {"blog": {"issuer": provider.issuer, "path": OAUTH_PATH}}
        service.env |= {"KEEPWELL_PUBLIC_URL": service.url, "KEEPWELL_MCP_OAUTH": json.dumps(oauth)}
        with service, consuming(service), over_http(service.url) as http:
            done = service.run("key", "create", "--all-namespaces")
            assert done.returncode == 0, done.stderr
            operator = Agent(http, done.stdout.strip(), "")
            yield new_doors
