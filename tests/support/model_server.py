"""A scripted language model behind an OpenAI-compatible endpoint on loopback."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackServer

_numbers = itertools.count(1)


@dataclass
class Reply:
    """A completion, unless `body` (bytes, text or JSON) or a `status` other than 200 is given."""

    text: str | None = None
    calls: list = field(default_factory=list)
    finish_reason: str | None = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: object = None
    # Held back until `ModelServer.release()`.
    hang: bool = False
    # In tokens. As Ollama does, it counts no more than it kept of a longer prompt, and answers all the same.
    context: int | None = None
    kept: int | None = None
    # Only a ProviderServer gives it out.
    thinking: str | None = None

    def encode(self, request):
        if isinstance(self.body, bytes | str):
            return self.body.encode() if isinstance(self.body, str) else self.body
        if self.body is not None:
            return json.dumps(self.body).encode()
        if self.status != 200:
            # Real servers quote the prompt too.
            return json.dumps({"error": {"message": f"Cannot answer {request.get('messages')}"}}).encode()
        message = {"role": "assistant", "content": self.text} | ({"tool_calls": self.calls} if self.calls else {})
        reason = self.finish_reason or ("tool_calls" if self.calls else "stop")
        asked, answered = len(json.dumps(request["messages"])) // 4, len(json.dumps(message)) // 4
        if self.context and asked > self.context:
            asked = self.kept or self.context
        completion = {
            "id": f"chatcmpl-{next(_numbers)}",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": asked, "completion_tokens": answered, "total_tokens": asked + answered},
        }
        return json.dumps(completion).encode()


def error(status, message="", **fields):
    return Reply(status=status, body={"error": {"message": message, **fields}})


def flagged(text):
    """OpenRouter's moderation."""
    return error(403, "Flagged", code=403, metadata={"reasons": ["violence"], "flagged_input": text})


def tool_call(name, arguments, id=None):
    """`arguments` is a dictionary, or a string that is sent as it is."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": id or f"call_{next(_numbers)}", "type": "function", "function": {"name": name, "arguments": text}}


def calls(name, **arguments):
    return Reply(calls=[tool_call(name, arguments)])


class ModelServer(LoopbackServer):
    """Use as `with ModelServer() as model`, and give a client `model.url`.

    `play(...)` queues replies, and `default` answers once the queue is empty. Each is a `Reply`, a string (its text),
    a dictionary (its text, as JSON), or a function from the request to one of those. `requests` holds the bodies that
    arrived and `headers` their headers. `asked` is set when one arrives. It serves only `route`.
    """

    def __init__(self, default=None, handler=None):
        super().__init__(handler or Handler)
        self.url = f"{self.origin}/v1"
        self.route = "/v1/chat/completions"
        self.default = default
        self.queue = deque()
        self.requests = []
        self.headers = []
        self.asked = threading.Event()
        self.released = threading.Event()
        self.lock = threading.Lock()

    def play(self, *replies):
        self.queue.extend(replies)

    def release(self):
        released, self.released = self.released, threading.Event()
        released.set()

    def settings(self, **changes):
        return {"LLM_URL": self.url, "LLM_MODEL": "scripted", "LLM_KEY": "scripted-key", **changes}

    def environment(self, **changes):
        return {f"KEEPWELL_{name}": str(value) for name, value in self.settings(**changes).items()}

    def reply_to(self, request, headers):
        with self.lock:
            self.requests.append(request)
            self.headers.append(headers)
            reply = self.queue.popleft() if self.queue else self.default
        released = self.released
        self.asked.set()
        if callable(reply):
            reply = reply(request)
        if reply is None:
            return Reply(status=400, body={"error": {"message": "The script has no reply left."}})
        if not isinstance(reply, Reply):
            return Reply(reply if isinstance(reply, str) else json.dumps(reply))
        if reply.hang:
            released.wait()
        return reply

    def __exit__(self, *_):
        self.release()
        super().__exit__()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == self.server.route:
            reply = self.server.reply_to(request, self.headers)
        else:
            reply = Reply(status=404, body={"error": {"message": "No such route"}})
        self.answer(reply.status, reply.encode(request), reply.headers)

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
