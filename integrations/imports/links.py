"""Importing an export's links, once its memories have their ids here."""

from collections.abc import Iterator
from itertools import islice

from integrations.imports.archive import Archive
from integrations.imports.target import BATCH, Target
from memory.commits.commands import Connect
from memory.commits.transaction import Item, commit_batch
from memory.errors import Unavailable
from memory.models import Trust


def import_links(archive: Archive, target: Target) -> None:
    """A link to a memory that was left out is left out with it."""
    items = _items(archive)
    while batch := list(islice(items, BATCH)):
        for result in commit_batch(target.actor(Trust.EXPLICIT), batch):
            if isinstance(result, Unavailable):
                raise result


def _items(archive: Archive) -> Iterator[Item]:
    for link in archive.links():
        one, other = (archive.placed(end) for end in (link.memory_id, link.target_id))
        if one and other and one.memory != other.memory:
            command = Connect(action="link", memory=one.memory, to=other.memory)
            yield Item(f"import/link/{one.memory}/{other.memory}", command)
