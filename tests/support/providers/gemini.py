"""Gemini's generateContent, as far as its tools' schemas go."""

from tests.support.providers.rules import gemini_schema


def check(request):
    for tool in request["tools"]:
        for function in tool["functionDeclarations"]:
            gemini_schema(function["parameters"])


def answer(request, reply):
    return {"candidates": [{"content": {"role": "model", "parts": [{"text": reply.text}]}, "finishReason": "STOP"}]}
