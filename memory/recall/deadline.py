"""A request's embedding of its query: within the caller's time limit, and beside its other work if it has any."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from django.conf import settings

from memory.language.embedders import EmbedderDown, get_embedder
from memory.language.embedding import Embedding, waiting_for_vectors

_embedding_threads = ThreadPoolExecutor(settings.WEB_THREADS, "embedding")


class Deadline:
    # What this process's recent queries took to embed.
    usual_seconds = 0.005

    def __init__(self, milliseconds: int | None = None) -> None:
        self._at = None if milliseconds is None else time.monotonic() + milliseconds / 1000
        self._ahead: dict[str, Future[Embedding | None]] = {}

    @contextmanager
    def embedding_ahead(self, query: str | None) -> Iterator[None]:
        """The local model starts on the query in another thread, and `embed` collects the result.

        An endpoint is left until then, since only a request that has nothing else to do can step out to wait for it.
        """
        if not query or settings.EMBEDDING_URL:
            yield
            return
        self._ahead[query] = started = _embedding_threads.submit(self._embed, query)
        try:
            yield
        finally:
            # The work must not outlast the request, whose place at the gate is all that limits it.
            if not started.cancel():
                started.exception()

    def is_ahead(self, query: str) -> bool:
        return query in self._ahead

    def embed(self, query: str) -> Embedding | None:
        """The query's embedding, or None if the embedder is down or would be late."""
        if self.is_ahead(query):
            return self._ahead[query].result()
        with waiting_for_vectors():
            return self._embed(query)

    def _embed(self, query: str) -> Embedding | None:
        start = time.monotonic()
        left = None if self._at is None else self._at - start
        if left is not None and left < Deadline.usual_seconds:
            # Let the estimate sink, or one slow spell would keep the embedder from ever being tried again.
            Deadline.usual_seconds = max(Deadline.usual_seconds * 0.95, 0.002)
            return None
        try:
            vector = get_embedder().embed_query(query, left)
        except EmbedderDown:
            return None
        Deadline.usual_seconds += 0.2 * (time.monotonic() - start - Deadline.usual_seconds)
        return Embedding(vector)
