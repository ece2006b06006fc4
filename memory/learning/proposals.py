"""What a proposer is given and what it answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Protocol
from uuid import UUID

from pydantic import Field

from memory.base.values import EndInstant, Instant, Shape
from memory.commits.commands import Part
from memory.models import Namespace
from memory.recall.eligibility import Held

HOST = "host"
BUILTIN = "builtin"
# A memory is a short statement. A longer proposal is a copy of the conversation.
PROPOSAL_CHARACTERS = 2000
# Stands in the cache for a host's proposal that may not be kept, with the reason as its value.
WITHHELD = "withheld"


class Proposal(Shape):
    decision: Literal["save", "defer", "discard"]
    """`defer` holds it for a person, whatever the namespace's mode."""
    text: Annotated[str, Field(strict=True, max_length=PROPOSAL_CHARACTERS)] = ""
    kind: Literal["preference", "response_constraint", "fact", "episode"] = "preference"
    quote: Annotated[str, Field(strict=True, max_length=32_000)] = ""
    """A sentence, or at least three words in a row, of one of the person's messages."""
    replaces: Part | UUID | None = None
    """The memory that it contradicts. An id alone means its current revision."""
    valid_from: Instant | None = None
    valid_until: EndInstant | None = None


def texts_of(proposals: list[Any]) -> list[str]:
    """Of proposals as JSON, which may not be valid."""
    return [each["text"] for each in proposals if isinstance(each, dict) and isinstance(each.get("text"), str)]


@dataclass(frozen=True)
class Passage:
    """One of the person's messages, or a piece of a long one."""

    text: str
    # As the person's clock showed it.
    at: datetime
    name: str | None = None
    # The end of the assistant's message before it, and who wrote that. It explains the text, and is never quoted.
    asked: str | None = None
    asked_by: str | None = None
    # It is a later piece of a long message.
    goes_on: bool = False


@dataclass(frozen=True)
class Chunk:
    namespace: Namespace
    passages: list[Passage]
    # Those that go on what is learned from it.
    labels: list[str]
    # Current memories that it may contradict. Empty for a proposer that does not ask to see them.
    related: list[Held]


class Proposer(Protocol):
    # Recorded on all that it proposes, so that a bad one's work can be rolled back.
    version: str
    # Output cached under the same value is used again. A reworded prompt changes `version` and not this.
    cache_version: str
    # False if proposing again is cheaper than keeping the answer.
    is_worth_caching: bool
    # If so, it is also shown the assistant's messages that the policy keeps.
    sees_memories: bool

    def check_ready(self, namespace: Namespace) -> None:
        """Raise Paused if proposing cannot work now, before a chunk is prepared in vain."""

    def can_read(self, text: str) -> bool:
        """False for a language that it does not know."""

    def propose(self, chunk: Chunk) -> list[Any]:
        """Proposals as JSON, each validated afterwards. An empty list means that there is nothing to learn.

        A reply that cannot be used raises Failed, an outage or a spent budget Paused, and a lasting refusal Hopeless.
        """
