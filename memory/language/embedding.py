"""A text's vectors, and the space in which they can be compared."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory.base import account_queues
from memory.language.embedders import EmbedderDown, get_embedder

logger = logging.getLogger(__name__)
_made: ContextVar[dict[str, NDArray[np.float32]] | None] = ContextVar("made", default=None)


def model_tag() -> str:
    """The start of the name of every space of the configured model."""
    return hashlib.sha256(get_embedder().name.encode()).hexdigest()[:12] + "/"


def space_of(vectors: NDArray[np.float32]) -> str:
    """Vectors can be compared only within one space: one model, at one dimension."""
    return f"{model_tag()}{vectors.shape[-1]}"


def dimension_of(space: str) -> int:
    return int(space.rpartition("/")[2])


@dataclass(frozen=True)
class Embedding:
    """Vectors, one for each chunk of a text."""

    vectors: NDArray[np.float32]

    @property
    def space(self) -> str:
        return space_of(self.vectors)


@contextmanager
def reusing_vectors() -> Iterator[None]:
    """Within it a text is embedded once. Nothing outlives it, as a cache of texts must not outlive an erasure."""
    token = _made.set({})
    try:
        yield
    finally:
        _made.reset(token)


def vectors_of(texts: Sequence[str]) -> list[NDArray[np.float32]]:
    """Raises EmbedderDown."""
    made = _made.get()
    if made is None:
        return get_embedder().embed_texts(texts)
    new = [text for text in dict.fromkeys(texts) if text not in made]
    made.update(zip(new, get_embedder().embed_texts(new), strict=True))
    return [made[text] for text in texts]


def embed_texts(texts: Sequence[str]) -> dict[str, Embedding]:
    """Empty if the embedder is down, which no write waits for."""
    try:
        return dict(zip(texts, map(Embedding, vectors_of(texts)), strict=True)) if texts else {}
    except EmbedderDown as error:
        logger.warning("Saving without vectors: %s", error)
        return {}


def waiting_for_vectors() -> AbstractContextManager[None]:
    """The local model works on the request's thread. An endpoint's answer is waited for without one."""
    return account_queues.stepping_out() if settings.EMBEDDING_URL else nullcontext()
