"""The scripted model behind each provider's API. It refuses what that provider documents that it refuses."""

import json

from tests.support.model_server import Handler, ModelServer
from tests.support.providers import anthropic, chat, gemini, responses
from tests.support.providers.rules import Broken

APIS = {
    "/v1/responses": responses,
    "/v1/chat/completions": chat,
    "/v1/messages": anthropic,
    "/v1/models/gemini:generateContent": gemini,
}


class ProviderServer(ModelServer):
    """Like its parent. A request that breaks a rule gets a 400, and is in `refusals` and not in `requests`."""

    def __init__(self, default=None):
        super().__init__(default, ProviderHandler)
        self.refusals = []


class ProviderHandler(Handler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = APIS[self.path.partition("?")[0]]
        try:
            api.check(request)
        except Broken as broken:
            self.server.refusals.append(str(broken))
            problem = {"type": "error", "error": {"type": "invalid_request_error", "message": str(broken)}}
            return self.answer(400, json.dumps(problem).encode(), {})
        reply = self.server.reply_to(request, self.headers)
        if reply.status != 200:
            return self.answer(reply.status, reply.encode(request), {})
        whole = api.answer(request, reply)
        if not request.get("stream"):
            return self.answer(200, json.dumps(whole).encode(), {})
        events = (
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in api.events(whole)
        )
        return self.answer(200, "".join(events).encode(), {"Content-Type": "text/event-stream"})
