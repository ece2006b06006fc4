"""A chat agent with long-term memory, for any OpenAI-compatible endpoint.

    KEEPWELL_KEY=... OPENAI_API_KEY=... python examples/chat.py --base-url URL --model NAME --account ada

It reads one message a line, and ends with its input.
"""

import argparse
import os
import sys
from typing import Any

from keepwell_client import Keepwell, KeepwellError, Turn
from openai import OpenAI, OpenAIError

MOST_MODEL_CALLS = 8


def answer(turn: Turn, llm: OpenAI, model: str, history: list[dict[str, Any]]) -> str:
    for _ in range(MOST_MODEL_CALLS):
        reply = llm.chat.completions.create(model=model, **turn.for_openai(history)).choices[0].message
        if not reply.tool_calls:
            # As a note, the answer is withheld from the model once a memory that it drew on is gone.
            history.append(turn.note({"role": "assistant", "content": reply.content or ""}))
            return reply.content or ""
        history += [reply.model_dump(exclude_none=True), *turn.execute_openai(reply)]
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

    with Keepwell(options.keepwell, key) as memory:
        for text in filter(None, map(str.strip, sys.stdin)):
            history.append({"role": "user", "content": text})
            try:
                with memory.turn(options.account, text) as turn:
                    print(answer(turn, llm, options.model, history), flush=True)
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
