"""Embeds through an OpenAI-compatible endpoint."""

import json
import time
from functools import cached_property

import httpx
import numpy as np
from django.conf import settings

from memory.recall.embedders.base import Embedder, EmbedderDown, Pause, Vectors, split, unit_rows

# The tokenizer is unknown, and bytes follow tokens across scripts better than characters do.
CHUNK_BYTES = 900
MOST_BYTES = 1400
# The smallest limit among the common servers.
BATCH = 32
INPUT_REFUSED = {400, 413, 422}


class RemoteEmbedder(Embedder):
    def __init__(self) -> None:
        self.model: str = settings.EMBEDDING_MODEL
        self.url: str = settings.EMBEDDING_URL.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self.headers = {"Authorization": f"Bearer {settings.EMBEDDING_KEY}"} if settings.EMBEDDING_KEY else {}
        self.pause = Pause()
        super().__init__(self.model)

    @cached_property
    def client(self) -> httpx.Client:
        return httpx.Client(headers=self.headers)

    def chunks(self, text: str) -> list[str]:
        return split(text, lambda piece: len(piece.encode()), CHUNK_BYTES)

    def embed(self, inputs: list[str], timeout: float) -> Vectors:
        inputs = [text.encode()[:MOST_BYTES].decode(errors="ignore") or " " for text in inputs]
        return np.concatenate([self.batch(inputs[at : at + BATCH], timeout) for at in range(0, len(inputs), BATCH)])

    def batch(self, inputs: list[str], timeout: float) -> Vectors:
        self.pause.check()
        try:
            rows = vectors_in(self.post(inputs, timeout), len(inputs))
        except httpx.TimeoutException:
            reason = "The embedding endpoint did not answer in time."
            # One caller's short deadline, like one refused input, says nothing about how others would fare.
            raise (EmbedderDown(reason) if timeout < self.timeout else self.pause.start(reason)) from None
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            reason = f"The embedding endpoint answered with status {status}."
            raise (EmbedderDown(reason) if status in INPUT_REFUSED else self.pause.start(reason)) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self.pause.start(f"Could not reach the embedding endpoint ({type(error).__name__}).") from None
        except (EmbedderDown, ValueError, TypeError, KeyError):
            raise self.pause.start("The embedding endpoint did not give one usable vector for each input.") from None
        self.pause.end()
        return rows

    def post(self, inputs: list[str], timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        request = {"model": self.model, "input": inputs, "encoding_format": "float"}
        with self.client.stream("POST", self.url, json=request, timeout=timeout) as response:
            parts = []
            for part in response.raise_for_status().iter_bytes():
                # httpx times each read, so an answer that trickles in would never time out.
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("deadline")
                parts.append(part)
        return b"".join(parts)


def vectors_in(answer: bytes, count: int) -> Vectors:
    items = json.loads(answer)["data"]
    # Some servers leave the index out, and answer in order.
    by_index = {dict(item).get("index", place): item["embedding"] for place, item in enumerate(items)}
    rows = np.array([by_index[index] for index in range(count)], dtype=np.float64)
    if len(items) != count or rows.ndim != 2:
        raise ValueError("wrong shape")
    return unit_rows(rows)
