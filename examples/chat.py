"""A chat agent with long-term memory, for OpenAI or any compatible endpoint.

    KEEPWELL_KEY=... OPENAI_API_KEY=... python examples/chat.py --base-url URL --model NAME --account ada

It reads one message a line, and ends with its input. It uses the Responses API, or chat completions if the endpoint
has none.
"""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

from keepwell_client import Keepwell, KeepwellError, Turn
from openai import NotFoundError, OpenAI, OpenAIError

MOST_MODEL_CALLS = 8

History = list[dict[str, Any]]
Step = Callable[[Turn, OpenAI, str, History], str | None]


def respond(turn: Turn, llm: OpenAI, model: str, history: History) -> str | None:
    """One call to the model. Its answer, or None if it called tools."""
    response = llm.responses.create(model=model, store=False, **turn.for_responses(history))
    results = turn.execute_responses(response)
    # Marked, a reply is withheld from the model once a memory that it drew on is gone.
    history += [*map(turn.mark, response.output), *results]
    return None if results else response.output_text


def complete(turn: Turn, llm: OpenAI, model: str, history: History) -> str | None:
    reply = llm.chat.completions.create(model=model, **turn.for_openai(history)).choices[0].message
    history += [turn.mark(reply), *turn.execute_openai(reply)]
    return None if reply.tool_calls else reply.content or ""


def answer(steps: list[Step], turn: Turn, llm: OpenAI, model: str, history: History) -> str:
    """The first of `steps` is dropped if the endpoint turns out not to have its route."""
    for _ in range(MOST_MODEL_CALLS):
        try:
            text = steps[0](turn, llm, model, history)
        except NotFoundError:
            if len(steps) == 1 or any(message.get("role") in (None, "assistant") for message in history):
                raise
            del steps[0]
        else:
            if text is not None:
                return text
    turn.fail()
    return "[The model kept calling tools, and gave no answer.]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--base-url", required=True, help="the model's endpoint, such as http://127.0.0.1:8080/v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--account", required=True, help="whose memory to use")
    parser.add_argument("--keepwell", default="http://127.0.0.1:8000", help="Keepwell's address")
    options = parser.parse_args()
    if not (key := os.environ.get("KEEPWELL_KEY")):
        parser.error("set KEEPWELL_KEY to a key from `keepwell key create`")
    # Local model servers take any key.
    llm = OpenAI(base_url=options.base_url, api_key=os.environ.get("OPENAI_API_KEY", "none"))
    history = [{"role": "system", "content": "You are a helpful assistant."}]
    steps: list[Step] = [respond, complete]

    with Keepwell(options.keepwell, key) as memory:
        for text in filter(None, map(str.strip, sys.stdin)):
            history.append({"role": "user", "content": text})
            try:
                with memory.turn(options.account, text) as turn:
                    print(answer(steps, turn, llm, options.model, history), flush=True)
            except OpenAIError as error:
                print(f"[The model failed: {type(error).__name__}]", flush=True)
            except KeepwellError as error:
                sys.exit(f"Keepwell refused the turn: {error}")
            for receipt in turn.receipts:
                print(f"[memory: {receipt.outcome}]", flush=True)
            if turn.problem:
                print(f"[memory failed: {turn.problem}]", flush=True)


if __name__ == "__main__":
    main()
