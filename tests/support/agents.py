"""An agent's view of the API, over any httpx client: in this process or to a running service."""

import threading
import uuid
from dataclasses import dataclass, replace

import httpx
from django.core.handlers.wsgi import WSGIHandler

from memory.access.credentials import create_key
from memory.models import Scope
from tests.support.threads import in_thread


class Fields(dict):
    """A JSON object whose fields are attributes too."""

    def __getattr__(self, name):
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class InProcess(httpx.WSGITransport):
    """A request that a test sends from inside another gets its own thread, and so its own database connection."""

    serving = threading.local()

    def handle_request(self, request):
        if getattr(self.serving, "busy", False):
            return in_thread(lambda: self._read_whole(request)).result(120)
        self.serving.busy = True
        try:
            return super().handle_request(request)
        finally:
            self.serving.busy = False

    def _read_whole(self, request):
        response = self.handle_request(request)
        return httpx.Response(response.status_code, headers=response.headers, content=response.read())


def in_process():
    return httpx.Client(transport=InProcess(WSGIHandler()), base_url="http://testserver", trust_env=False)


def over_http(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=60, verify=False)


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json(object_hook=Fields)


def refused(response, status, code):
    """The problem, once it is shown to be the one expected."""
    problem = ok(response, status)
    assert response.headers["Content-Type"] == "application/problem+json"
    assert (problem.code, problem.status) == (code, status), problem
    return problem


@dataclass(frozen=True)
class Agent:
    """`get`, `post` and `commit` give the response. The other calls must succeed, and give what it holds."""

    http: httpx.Client
    key: str
    namespace: str
    account: str = "ada"

    @classmethod
    def of_namespace(cls, http, namespace):
        return cls(http, create_key(namespace, Scope.values, actor="test"), namespace)

    def on(self, account):
        return replace(self, account=account)

    def through(self, service):
        return replace(self, http=over_http(service.url))

    def with_key(self, scopes=("read", "write"), **options):
        return replace(self, key=create_key(self.namespace, scopes, actor="test", **options))

    def request(self, method, path, key=None, headers=None, **options):
        headers = {
            "Authorization": f"Bearer {self.key}",
            **({"Idempotency-Key": key} if key else {}),
            **(headers or {}),
        }
        return self.http.request(method, f"/api/v1{path}", headers=headers, **options)

    def get(self, path, **query):
        return self.request("GET", path, params={"account": self.account, **query})

    def post(self, path, key=None, headers=None, **body):
        return self.request("POST", path, key, headers, json={"account": self.account, **body})

    def commit(self, action, key=None, **fields):
        return self.post("/commits", key or uuid.uuid4().hex, action=action, **fields)

    def save(self, text, **fields):
        return ok(self.commit("save", text=text, **fields))

    def replace(self, receipt, text=None, **fields):
        return self._change("replace", receipt, **({"text": text} if text else {}), **fields)

    def supersede(self, receipt, text, **fields):
        return self._change("supersede", receipt, text=text, **fields)

    def retract(self, receipt, **fields):
        return self._change("retract", receipt, **fields)

    def forget(self, memory, **fields):
        return ok(self.commit("forget", memory=memory, **fields))

    def batch(self, *commits):
        return ok(self.post("/commits/batch", commits=[{"key": uuid.uuid4().hex, **each} for each in commits])).results

    def save_all(self, texts, **fields):
        receipts = self.batch(*({"action": "save", "text": text, **fields} for text in texts))
        assert all(receipt.get("outcome") == "saved" for receipt in receipts), receipts
        return receipts

    def search(self, query, **fields):
        return ok(self.post("/recall", query=query, **fields))

    def recall(self, query, **fields):
        return [result.text for result in self.search(query, **fields).results]

    def read(self, memory):
        return ok(self.get(f"/memories/{memory}"))

    def list(self, **query):
        return [memory.text for memory in ok(self.get("/memories", **query)).results]

    def history(self, memory):
        return [revision.text for revision in ok(self.get(f"/memories/{memory}/revisions")).results]

    def _change(self, action, receipt, **fields):
        return ok(self.commit(action, memory=receipt.memory, revision=receipt.revision, **fields))
