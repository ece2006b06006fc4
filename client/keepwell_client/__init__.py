"""The Python client of Keepwell. The types of all answers are in `keepwell_client.results`."""

from keepwell_client.blocking import Keepwell, Turn
from keepwell_client.client import AsyncKeepwell
from keepwell_client.errors import (
    Conflict,
    ContextStale,
    Forbidden,
    Invalid,
    KeepwellError,
    NotFound,
    OutcomeUnknown,
    PartitionErased,
    RateLimited,
    Refused,
    RunEnded,
    Unauthenticated,
    Unavailable,
    ValueForgotten,
)
from keepwell_client.results import Memory, Part, Receipt
from keepwell_client.turns.entries import UnknownHistory
from keepwell_client.turns.turn import AsyncTurn

__all__ = [
    "AsyncKeepwell",
    "AsyncTurn",
    "Conflict",
    "ContextStale",
    "Forbidden",
    "Invalid",
    "Keepwell",
    "KeepwellError",
    "Memory",
    "NotFound",
    "OutcomeUnknown",
    "Part",
    "PartitionErased",
    "RateLimited",
    "Receipt",
    "Refused",
    "RunEnded",
    "Turn",
    "Unauthenticated",
    "Unavailable",
    "UnknownHistory",
    "ValueForgotten",
]
