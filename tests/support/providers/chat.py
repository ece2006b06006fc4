"""Chat completions. The model's name says whose rules hold: `gpt`, `deepseek` or `gemini`."""

import json

from tests.support.providers.rules import gemini_schema, require, strict_schema


def check(request):
    model, functions = request["model"], [tool["function"] for tool in request.get("tools", [])]
    if model.startswith("gpt") and request.get("reasoning_effort") != "none":
        require(not functions, "Function tools with reasoning are not supported here. Use /v1/responses.")
    for function in functions:
        if function.get("strict"):
            strict_schema(function["parameters"])
        if model.startswith("gemini"):
            gemini_schema(function["parameters"])
    waiting = []
    for message in request["messages"]:
        require("keepwell" not in message, "Unknown parameter: keepwell")
        if message["role"] == "tool":
            require(message["tool_call_id"] in waiting, "A tool message answers no call")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, "A tool call has no result")
        waiting = [call["id"] for call in message.get("tool_calls") or []]
        if waiting and model.startswith("deepseek"):
            require(message.get("reasoning_content"), "reasoning_content must be passed back")
        if waiting and model.startswith("gemini"):
            require(message["tool_calls"][0].get("extra_content"), "The call is missing a thought_signature")
    require(not waiting, "A tool call has no result")


def answer(request, reply):
    completion = json.loads(reply.encode(request))
    message = completion["choices"][0]["message"]
    if request["model"].startswith("deepseek"):
        message["reasoning_content"] = reply.thinking or "Let me see."
    if request["model"].startswith("gemini") and reply.calls:
        message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": f"sealed {reply.thinking}"}}
    return completion


def events(completion):
    (choice,) = completion["choices"]
    calls = [call | {"index": n} for n, call in enumerate(choice["message"].get("tool_calls", []))]
    for delta, reason in [(choice["message"] | {"tool_calls": calls or None}, None), ({}, choice["finish_reason"])]:
        chunk = {"index": 0, "delta": delta, "finish_reason": reason}
        yield completion | {"object": "chat.completion.chunk", "choices": [chunk]}
