"""Cutting a source into the pieces that a proposer reads at once."""

from collections.abc import Iterator

from semantic_text_splitter import TextSplitter

from memory.models import SourceMessage

CHUNK_CHARACTERS = 6000

Piece = tuple[SourceMessage, str]


def chunks(messages: list[SourceMessage]) -> Iterator[list[Piece]]:
    """The same messages always give the same chunks, so a retry finds the finished ones in the cache."""
    splitter = TextSplitter(CHUNK_CHARACTERS)
    chunk: list[Piece] = []
    size = 0
    for message in messages:
        for text in splitter.chunks(message.content["text"]):
            if chunk and size + len(text) > CHUNK_CHARACTERS:
                yield chunk
                chunk, size = [], 0
            chunk.append((message, text))
            size += len(text)
    if chunk:
        yield chunk
