"""A history that a helper cannot read might hold anything, so it is an error."""

from dataclasses import dataclass

import pytest
from anthropic.types import ToolUseBlock
from keepwell_client import Keepwell, UnknownHistory
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage

from tests.client.chats import search
from tests.support.model_server import tool_call

SECRET = "Keeps bees"
HELLO = {"role": "user", "content": "Hello"}
CALL = {"call_id": "1", "name": "search_memory", "arguments": SECRET, "type": "function_call"}
USE = {"type": "tool_use", "id": "1", "name": "search_memory", "input": {"query": SECRET}}
OUTPUT = {"type": "output_text", "text": SECRET, "annotations": []}
CALLS = [tool_call("search_memory", SECRET)]


@dataclass
class Homemade:
    content: str = SECRET


def saying(role, *parts):
    return {"role": role, "content": list(parts)}


def endless():
    message = dict(HELLO)
    message["content"] = [message]
    return message


ONLY_FOR = {
    "responses": [
        CALL,
        ResponseFunctionToolCall(**CALL),
        {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": SECRET}]},
        ResponseOutputMessage(id="1", type="message", role="assistant", status="completed", content=[OUTPUT]),
    ],
    "openai": [
        {"role": "assistant", "content": "", "tool_calls": CALLS},
        ChatCompletionMessage(role="assistant", tool_calls=CALLS),
        {"role": "tool", "tool_call_id": "1", "content": SECRET},
    ],
    "anthropic": [
        saying("assistant", USE),
        saying("assistant", ToolUseBlock(**USE)),
        saying("user", {"type": "tool_result", "tool_use_id": "1", "content": SECRET}),
    ],
    "none": [
        *(SECRET, None, [HELLO], Homemade(), {}, endless(), {"role": SECRET, "content": "Hello"}),
        *({"role": "user"}, {"role": "user", "content": {"text": SECRET}}, {"role": ["user"], "content": SECRET}),
        {"role": "model", "parts": [{"text": SECRET}]},
        {"role": "assistant", "parts": [{"type": "text", "text": SECRET}]},
        {"role": "assistant", "function_call": {"name": "search_memory", "arguments": SECRET}},
        {"role": "assistant", "tool_calls": [{"id": "1", "name": "search_memory", "args": SECRET}]},
        {"type": "human", "content": SECRET},
        {"type": "item_reference", "id": "msg_1"},
        {"type": "compaction", "encrypted_content": SECRET},
        {"type": "function_call_output", "call_id": "of a stored response", "output": SECRET},
        *(saying("user", part) for part in (SECRET, Homemade(), {"text": SECRET}, {"type": "text", "text": [SECRET]})),
        saying("assistant", {"type": "tool-call", "toolName": "search_memory", "input": SECRET}),
        saying("assistant", {"type": "compaction", "content": SECRET}),
        saying("user", {"type": "tool_result", "tool_use_id": "1", "content": [USE]}),
    ],
}


@pytest.fixture
def turn():
    """It was never opened, so it asks no service."""
    with Keepwell("http://127.0.0.1", "unused") as kw:
        yield kw.turn("ada")


@pytest.mark.parametrize("format", ["responses", "openai", "anthropic"])
def test_only_a_formats_own_items_pass_and_no_error_repeats_their_text(turn, format):
    ask = getattr(turn, f"for_{format}")
    for owner, items in ONLY_FOR.items():
        for item in items:
            if owner == format:
                assert ask([HELLO, item])
                continue
            with pytest.raises(UnknownHistory, match=r"^history(\[1\]|:)") as raised:
                ask([HELLO, item])
            assert SECRET not in str(raised.value)
    for history in (SECRET, HELLO, None, ChatCompletionMessage(role="assistant")):
        with pytest.raises(UnknownHistory, match="history: must be a list"):
            ask(history)


def test_a_reply_in_another_shape_is_not_taken_for_one_without_calls(turn):
    whole = ChatCompletion.model_construct(choices=[])
    for execute, reply in [
        (turn.execute_openai, whole),
        (turn.execute_openai, saying("assistant", USE)),
        (turn.execute_anthropic, {"content": "", "tool_calls": search("bees").calls}),
        (turn.execute_responses, whole),
    ]:
        with pytest.raises(UnknownHistory):
            execute(reply)


def test_openais_own_tools_go_whole_with_the_reply_that_called_them(turn):
    reply = [
        {"type": "web_search_call", "id": "ws_1", "action": {"type": "search", "query": SECRET}},
        {"type": "shell_call", "call_id": "s", "action": {"commands": [f"echo {SECRET}"]}},
    ]
    output = {"type": "shell_call_output", "call_id": "s", "output": [{"stdout": SECRET}]}
    assert turn.for_responses([HELLO, *reply, output])["input"][1:] == [*reply, output]

    gone = [{"memory": "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70", "revision": 1}]
    shown = turn.for_responses([HELLO, *(item | {"keepwell": {"depends_on": gone}} for item in reply), output])["input"]

    assert [(item["role"], SECRET in item["content"]) for item in shown] == [("user", False), ("assistant", False)]
