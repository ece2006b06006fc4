"""The one way to call the configured language model. No error repeats what a server said, since that quotes prompts."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from django.conf import settings

from memory.jobs.work import Failed, Hopeless, Paused, Stop
from memory.learning import budget
from memory.learning.replies import read_json
from memory.models import Namespace

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

CONNECT_SECONDS = 10
LONGEST_WAIT_SECONDS = 3600
# In pauses. A wrong setting is no fault of one job's, and all of them should go on once it is put right.
WAIT_FOR_A_PERSON = 20
WRONG_SETTING = {
    401: "KEEPWELL_LLM_KEY",
    402: "the credit of KEEPWELL_LLM_KEY",
    403: "KEEPWELL_LLM_KEY, and that it may use KEEPWELL_LLM_MODEL",
    404: "KEEPWELL_LLM_MODEL and KEEPWELL_LLM_URL, which mostly ends in /v1",
    405: "KEEPWELL_LLM_URL, which mostly ends in /v1",
}
# llama.cpp reports this with status 400 or 500.
TOO_LONG = re.compile(r"context[ _](?:size|length)", re.IGNORECASE)
ABOUT_THE_FORMAT = re.compile(r"response_format|json_schema")


@dataclass
class Endpoint:
    """With what this process has found out about it."""

    client: "OpenAI"
    takes_schemas: bool = True
    busy_until: float = 0


class RequestRefused(Hopeless):
    """Perhaps only because it asked for structured output."""


def is_configured() -> bool:
    return bool(settings.LLM_URL)


def ask(namespace: Namespace, messages: Sequence[Mapping[str, str]], schema: dict[str, Any]) -> dict[str, Any]:
    """The model's answer: an object with the schema's required keys, whose values the caller must still check.

    Call it outside any transaction. For OpenAI, each object of the schema must require all its keys and allow no other.
    Raises Failed for a reply that cannot be used, Paused for an outage or a spent budget, and Hopeless for a refusal.
    """
    endpoint = _ready_endpoint()
    # Some servers accept a schema and ignore it, and those that enforce it do not show it to the model.
    request = {"model": settings.LLM_MODEL, "messages": _with_schema(messages, schema)}
    body = None
    if endpoint.takes_schemas:
        structured = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
        with suppress(RequestRefused):
            body = _post(endpoint, namespace, request | {"response_format": structured})
    if body is None:
        body = _post(endpoint, namespace, request)
        endpoint.takes_schemas = False
    return read_json(_text_of(body), schema.get("required", ()))


def check_ready(namespace: Namespace) -> None:
    """Raises Paused if `ask` would do so without trying."""
    _ready_endpoint()
    budget.check(namespace)


def _ready_endpoint() -> Endpoint:
    if not is_configured():
        raise Paused("No model is configured: set KEEPWELL_LLM_URL.", WAIT_FOR_A_PERSON * settings.JOB_PAUSE_SECONDS)
    endpoint = _endpoint(settings.LLM_URL, settings.LLM_MODEL, settings.LLM_KEY, settings.LLM_TIMEOUT_SECONDS)
    if (left := endpoint.busy_until - time.time()) > 0:
        raise Paused("The model's server asked for a pause.", left)
    return endpoint


@cache
def _endpoint(url: str, model: str, key: str, seconds: float) -> Endpoint:
    from openai import OpenAI, Timeout  # Slow to import, and most processes never call a model.

    base = url.rstrip("/").removesuffix("/chat/completions")
    timeout = Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
    # Without a key the client would send OPENAI_API_KEY to this server.
    return Endpoint(OpenAI(base_url=base, api_key=key or "none", timeout=timeout, max_retries=0))


def _with_schema(messages: Sequence[Mapping[str, str]], schema: dict[str, Any]) -> list[Mapping[str, str]]:
    """In the one system message, since some chat templates allow no second."""
    system = [message["content"] for message in messages if message["role"] == "system"]
    system.append(f"Answer with one JSON object and nothing else. Its JSON Schema is: {json.dumps(schema)}")
    return [{"role": "system", "content": "\n\n".join(system)}, *(m for m in messages if m["role"] != "system")]


def _post(endpoint: Endpoint, namespace: Namespace, request: dict[str, Any]) -> bytes:
    """A call that was turned away costs nothing, or an outage would use up the budget."""
    import openai

    day = budget.spend(namespace)
    try:
        return bytes(endpoint.client.chat.completions.with_raw_response.create(**request).content)
    except openai.APITimeoutError:
        raise Paused("The model did not answer within KEEPWELL_LLM_TIMEOUT_SECONDS.") from None
    except openai.APIConnectionError:
        budget.refund(namespace, day)
        raise Paused("The model's server cannot be reached at KEEPWELL_LLM_URL.") from None
    except openai.APIStatusError as error:
        budget.refund(namespace, day)
        raise _stop_for(endpoint, error) from None


def _stop_for(endpoint: Endpoint, error: "APIStatusError") -> Stop:
    status, said = error.status_code, error.response.text
    cause = f"The model's server answered with status {status}"
    if status in WRONG_SETTING:
        return Paused(f"{cause}. Check {WRONG_SETTING[status]}.", WAIT_FOR_A_PERSON * settings.JOB_PAUSE_SECONDS)
    if status in (400, 413, 500) and TOO_LONG.search(said):
        # With status 500, other requests may have filled a context that they share.
        return (Failed if status == 500 else Hopeless)(f"{cause}: the model's context is too small.")
    if status in (400, 422) or (status in (500, 501) and ABOUT_THE_FORMAT.search(said)):
        return RequestRefused(f"{cause}, and its log may say why.")
    if status in (408, 409, 429) or status >= 500:
        seconds = _retry_after(error.response.headers.get("retry-after", ""))
        endpoint.busy_until = max(endpoint.busy_until, time.time() + (seconds or 0))
        return Paused(f"{cause}.", seconds)
    return Hopeless(f"{cause}, and its log may say why.")


def _retry_after(header: str) -> float | None:
    try:
        is_number = re.fullmatch(r"\d+(\.\d+)?", header)
        seconds = float(header) if is_number else parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return None
    return min(max(seconds, 1), LONGEST_WAIT_SECONDS)


def _text_of(body: bytes) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        ending, text, refusal = choice.get("finish_reason"), *map(choice["message"].get, ("content", "refusal"))
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Failed("The model's server did not answer with a chat completion.") from None
    if ending == "length":
        raise Failed("The model's reply was cut off. Give it a larger context.")
    if refusal or ending == "content_filter":
        raise Failed("The model refused to answer.")
    return text if isinstance(text, str) else ""
