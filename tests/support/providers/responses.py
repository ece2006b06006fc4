"""OpenAI's Responses API, with a model that always reasons. An item's id ends in the name of its response."""

import uuid

from tests.support.providers.rules import only_fields, require, strict_schema

FIELDS = {
    "message": ("role", "content", "phase"),
    "reasoning": ("summary", "content", "encrypted_content"),
    "function_call": ("call_id", "name", "arguments"),
    "function_call_output": ("call_id", "output"),
}


def check(request):
    for tool in request.get("tools", []):
        require("name" in tool, "Missing required parameter: tools[0].name")
        if tool.get("strict"):
            strict_schema(tool["parameters"])
    items, waiting, reasoned = request["input"], [], set()
    for item, following in zip(items, [*items[1:], {}], strict=True):
        kind, response = item.get("type", "message"), item.get("id", "").partition("_")[2]
        only_fields(item, "type", "id", "status", *FIELDS[kind])
        if kind == "reasoning":
            require(
                response and following.get("id", "").endswith(response), "A reasoning item lacks its following item"
            )
            reasoned.add(response)
        elif response:
            require(response in reasoned, f"A {kind} was provided without its required reasoning item")
        if kind == "function_call":
            waiting.append(item["call_id"])
        if kind == "function_call_output":
            require(item["call_id"] in waiting, "No tool call found for function call output")
            waiting.remove(item["call_id"])
        for part in item["content"] if kind == "message" and isinstance(item["content"], list) else []:
            require(part["type"].startswith("output" if item["role"] == "assistant" else "input"), "Invalid part")
    require(not waiting, "No tool output found for function call")


def answer(request, reply):
    name = uuid.uuid4().hex
    output = [{"type": "reasoning", "id": f"rs_{name}", "summary": [], "encrypted_content": f"sealed {reply.thinking}"}]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        output.append({"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content})
    for number, call in enumerate(reply.calls):
        output.append({"type": "function_call", "id": f"fc{number}_{name}", "call_id": call["id"], **call["function"]})
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    return {
        "id": f"resp_{name}",
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "usage": usage,
        "model": request["model"],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "output": [output[0], *(item | {"status": "completed"} for item in output[1:])],
    }


def events(response):
    for number, (kind, fields) in enumerate(_steps(response)):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _steps(response):
    yield "created", {"response": response | {"output": [], "status": "in_progress"}}
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        yield "output_item.added", {"output_index": index, "item": item | empty}
        if item["type"] == "message":
            (part,), at = item["content"], at | {"content_index": 0}
            yield "content_part.added", at | {"part": part | {"text": ""}}
            for piece in (part["text"][:-1], part["text"][-1:]):
                yield "output_text.delta", at | {"delta": piece, "logprobs": []}
            yield "output_text.done", at | {"text": part["text"], "logprobs": []}
        if item["type"] == "function_call":
            yield "function_call_arguments.delta", at | {"delta": item["arguments"]}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}
