"""Hosts that talk to the scripted model, and keep their history as JSON between turns."""

import copy
import json
from contextlib import AbstractContextManager

import openai
from anthropic import types

from tests.support.model_server import calls


def result_of(request):
    """The latest tool result that the model was given."""
    last = request["messages"][-1]
    return json.loads(last["content"] if last["role"] == "tool" else last["content"][-1]["content"])


def search(query):
    return calls("search_memory", query=query)


def commit(action, **arguments):
    return calls("commit_memory", action=action, **arguments)


def change(action, of, **arguments):
    """A commit on the result of the latest search whose text holds `of`."""

    def reply(request):
        (target,) = [found["target"] for found in result_of(request)["results"] if of in found["text"]]
        return commit(action, target=target, **arguments)

    return reply


class OpenAIChat(AbstractContextManager):
    def __init__(self, kw, model):
        self.kw, self.model, self.history = kw, model, []
        http = openai.DefaultHttpxClient(trust_env=False, verify=False)
        self.llm = openai.OpenAI(base_url=model.url, api_key="scripted", max_retries=0, http_client=http)

    def __exit__(self, *_):
        self.llm.close()

    @property
    def seen(self):
        """All of the latest request that the model received, but for the tools' descriptions."""
        return json.dumps({**self.model.requests[-1], "tools": None}, ensure_ascii=False)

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
        assert '"keepwell"' not in json.dumps(request)
        self.check(request)
        messages = request.pop("messages")
        reply = self.llm.chat.completions.create(model="scripted", messages=messages, extra_body=request)
        return self.receive(turn, reply.choices[0].message)

    def request(self, turn):
        return turn.for_openai(self.history)

    def check(self, request):
        waiting = []
        for message in request["messages"]:
            if message["role"] == "tool":
                waiting.remove(message["tool_call_id"])
            else:
                assert waiting == []
                waiting = [call["id"] for call in message.get("tool_calls", [])]
        assert waiting == []

    def receive(self, turn, reply):
        self.history.append(reply.model_dump(exclude_none=True))
        self.history += turn.execute_openai(reply)
        return reply.tool_calls


def conforms(value, shape):
    return shape.__required_keys__ <= value.keys() <= shape.__annotations__.keys()


class AnthropicChat(OpenAIChat):
    """Its requests are checked against the SDK's types, and the scripted replies are put into the SDK's classes."""

    BLOCKS = {
        "text": types.TextBlockParam,
        "tool_use": types.ToolUseBlockParam,
        "tool_result": types.ToolResultBlockParam,
    }

    def request(self, turn):
        return turn.for_anthropic(self.history, system="Be kind.")

    def check(self, request):
        assert request.keys() <= types.MessageCreateParams.__args__[0].__annotations__.keys()
        assert all(conforms(tool, types.ToolParam) for tool in request.get("tools", []))
        waiting = []
        for message in request["messages"]:
            assert message.keys() == {"role", "content"}
            assert message["content"]
            blocks = [] if isinstance(message["content"], str) else message["content"]
            assert all(conforms(block, self.BLOCKS[block["type"]]) for block in blocks)
            assert sorted(block["tool_use_id"] for block in blocks[: len(waiting)]) == sorted(waiting)
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        assert waiting == []

    def receive(self, turn, reply):
        content = [types.TextBlock(type="text", text=reply.content)] if reply.content else []
        for call in reply.tool_calls or []:
            name, arguments = call.function.name, json.loads(call.function.arguments)
            content.append(types.ToolUseBlock(type="tool_use", id=call.id, name=name, input=arguments))
        message = types.Message.model_construct(role="assistant", content=content)
        self.history.append({"role": "assistant", "content": [block.to_dict() for block in content]})
        if results := turn.execute_anthropic(message):
            self.history.append({"role": "user", "content": results})
        return results
