"""Hosts that talk to the scripted model with each provider's SDK, and keep their history as JSON between turns."""

import copy
import json
from contextlib import AbstractContextManager
from dataclasses import replace

import anthropic
import openai

from tests.support.model_server import calls


def results_in(request):
    """The texts of the tool results that the model was given, in any provider's format."""
    found = []
    for message in request.get("messages") or request["input"]:
        content = message.get("content")
        if message.get("role") == "tool" or message.get("type") == "function_call_output":
            found.append(message.get("output", content))
        elif isinstance(content, list):
            found += [block["content"] for block in content if block["type"] == "tool_result"]
    return [each if isinstance(each, str) else each[0]["text"] for each in found]


def result_of(request):
    return json.loads(results_in(request)[-1])


def seen_in(request):
    """All that the model received, but for the tools' descriptions."""
    return json.dumps({**request, "tools": None}, ensure_ascii=False)


def search(query):
    return calls("search_memory", query=query)


def commit(action, **arguments):
    return calls("commit_memory", action=action, **arguments)


def change(action, of, thinking=None, **arguments):
    """A commit on the result of the latest search whose text holds `of`."""

    def reply(request):
        (target,) = [found["target"] for found in result_of(request)["results"] if of in found["text"]]
        return replace(commit(action, target=target, **arguments), thinking=thinking)

    return reply


def openai_client(model, kind=openai.OpenAI):
    http = openai.DefaultHttpxClient if kind is openai.OpenAI else openai.DefaultAsyncHttpxClient
    return kind(base_url=model.url, api_key="scripted", max_retries=0, http_client=http(trust_env=False, verify=False))


def anthropic_client(model, kind=anthropic.Anthropic):
    http = anthropic.DefaultHttpxClient if kind is anthropic.Anthropic else anthropic.DefaultAsyncHttpxClient
    options = {"max_retries": 0, "http_client": http(trust_env=False, verify=False)}
    return kind(base_url=model.origin, api_key="scripted", **options)


class OpenAIChat(AbstractContextManager):
    """With `marking`, it marks the model's replies."""

    connect = staticmethod(openai_client)

    def __init__(self, kw, model, name="scripted", marking=False):
        self.kw, self.model, self.name, self.marking, self.history = kw, model, name, marking, []
        self.llm = self.connect(model)

    def __exit__(self, *_):
        self.llm.close()

    @property
    def seen(self):
        return seen_in(self.model.requests[-1])

    @property
    def result(self):
        return result_of(self.model.requests[-1])

    def say(self, text, *replies, account="ada", **options):
        self.history = [*json.loads(json.dumps(self.history)), {"role": "user", "content": text}]
        self.model.play(*replies)
        self.turn = self.kw.turn(account, text, **options)
        with self.turn:
            while self.step(self.turn):
                pass
        assert not self.model.queue
        return self.turn

    def step(self, turn):
        before = copy.deepcopy(self.history)
        request = self.request(turn)
        assert self.history == before
        return self.receive(turn, self.send(request))

    def keep(self, turn, *messages):
        self.history += map(turn.mark, messages) if self.marking else messages

    def request(self, turn):
        return turn.for_openai(self.history)

    def send(self, request):
        return self.llm.chat.completions.create(model=self.name, **request).choices[0].message

    def receive(self, turn, reply):
        self.keep(turn, reply.model_dump(exclude_none=True))
        self.history += turn.execute_openai(reply)
        return reply.tool_calls


class ResponsesChat(OpenAIChat):
    def request(self, turn):
        return turn.for_responses(self.history, instructions="Be kind.")

    def send(self, request):
        return self.llm.responses.create(model=self.name, store=False, **request)

    def receive(self, turn, reply):
        self.keep(turn, *(item.to_dict() for item in reply.output))
        self.history += turn.execute_responses(reply)
        return reply.output[-1].type == "function_call"


class AnthropicChat(OpenAIChat):
    connect = staticmethod(anthropic_client)

    def request(self, turn):
        return turn.for_anthropic(self.history, system="Be kind.")

    def send(self, request):
        return self.llm.messages.create(model=self.name, max_tokens=100, **request)

    def receive(self, turn, reply):
        self.keep(turn, {"role": "assistant", "content": [block.to_dict() for block in reply.content]})
        if results := turn.execute_anthropic(reply):
            self.history.append({"role": "user", "content": results})
        return reply.stop_reason == "tool_use"
