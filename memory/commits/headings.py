"""The threads and labels of sources and runs. A host may have made them of the person's words, as a chat's title is."""

from collections.abc import Container, Iterator
from typing import Any

from memory.access.locking import LockedAccount
from memory.base.sql import streamed
from memory.commits.remainders import Fate, recover_for_good
from memory.commits.sentences import key_if_any
from memory.commits.shortening import NOTHING_LEFT
from memory.language.sentences import bare
from memory.models import Account, Run, Source

LISTS = ("labels", "read_labels")


def heading_digest(account: Account, text: str) -> bytes:
    return account.key.digest("heading", bare(text))


def headings(account: Account) -> Iterator[str]:
    """Each comes as often as it is kept."""
    for row in _rows(account):
        yield from filter(
            None, [row.content["thread"], *(each for name in LISTS for each in row.content.get(name, ()))]
        )


def strike_headings(account: LockedAccount, digests: Container[bytes]) -> None:
    """A mark takes each one's place, since a run without its `read_labels` would read everything."""

    def left_of(text: str | None) -> str | None:
        return NOTHING_LEFT if text and heading_digest(account.row, text) in digests else text

    for row in _rows(account.row) if key_if_any(account.row) else ():
        if recover_for_good(row) is Fate.GONE:
            continue
        lists = {name: list(map(left_of, row.content[name])) for name in LISTS if name in row.content}
        if (content := row.content | lists | {"thread": left_of(row.content["thread"])}) != row.content:
            account.give_leaf(row)
            row.content = content
            row.save(update_fields=["ciphertext"])


def _rows(account: Account) -> Iterator[Any]:
    for model in (Source, Run):
        yield from streamed(account.rows(model).only("account", "generation", "ciphertext"))
