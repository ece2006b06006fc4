"""Writing a projected history out, with only the reasoning that may go back to its model.

Reasoning may repeat anything that its model was shown, and often cannot be read. Claude also refuses it once anything
before it has changed. So it stays only if all before it is what this turn sent when the model wrote it, or if a mark
vouches for it and the provider does not mind.
"""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from keepwell_client.turns.entries import Entry, Format, ToolCall

NO_RESULT = json.dumps({"error": "no_result", "detail": "No result was recorded. It may or may not have taken effect."})


def write(
    entries: list[Entry], format: Format, head: Any, sent: set[str], recover: Callable[[ToolCall], str | None]
) -> list[Any]:
    """`head` is what the provider reads before the messages. `sent` has a digest of each request, and gains this one's.

    `recover` may know the result of a call that has none.
    """
    messages: list[Any] = []
    prefix = hashlib.sha256(_encoded(head))
    for entry in entries:
        if entry.by == "model":
            is_vouched_for = entry.mark is not None and not entry.is_bound
            entry.keeps_reasoning = not entry.replacement and (is_vouched_for or prefix.hexdigest() in sent)
        written = list(format.write(entry))
        for call in entry.calls:
            if call.result is None and not call.may_wait:
                content = recover(call)
                written.append(format.result(call, content or NO_RESULT, content is None))
        for message in written:
            prefix.update(_encoded(format.fingerprint(message)))
        messages += written
    sent.add(prefix.hexdigest())
    return messages


def _encoded(value: Any) -> bytes:
    return json.dumps(value, default=repr, skipkeys=True).encode()
