"""Counting what came of commits, for the metrics."""

from memory import tallies
from memory.commits.receipts import Answer
from memory.errors import PartitionErased, Refusal, ValueForgotten


def count_commit(action: str, result: Answer | Refusal) -> None:
    if isinstance(result, Refusal):
        tallies.count("commits", action, result.code)
        blocked = isinstance(result, ValueForgotten | PartitionErased) and result.code
    elif result.replayed:
        tallies.count("replays", action)
        blocked = result.status == "forgotten" and result.receipt.outcome in ("saved", "updated") and "replay"
    else:
        tallies.count("commits", action, result.receipt.outcome)
        blocked = False
    if blocked and action in ("save", "supersede", "replace", "retract", "confirm"):
        tallies.count("blocked_resurrections", blocked)
