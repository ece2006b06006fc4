"""Keyed digests of requests, texts and messages. Receipts and tombstones last, so no format here may change or go."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from memory.access.locking import LockedAccount
from memory.commits.commands import Write
from memory.language.normalising import normalise
from memory.language.rewording import gist
from memory.language.sentences import bare
from memory.models import Account, Kind, Receipt
from memory.vault.account_keys import AccountKey


def _canonical_json(request: Write) -> str:
    def plain(value: Any) -> str:
        return value.isoformat(timespec="microseconds") if isinstance(value, datetime) else str(value)

    return json.dumps(request.identity(), sort_keys=True, separators=(",", ":"), default=plain)


FORMATS: dict[int, Callable[[Write], str]] = {1: _canonical_json}


def request_digest(key: AccountKey, request: Write) -> tuple[int, bytes]:
    """The newest format, and the request's digest in it."""
    version = max(FORMATS)
    return version, key.digest("request", FORMATS[version](request))


def is_same_request(receipt: Receipt, request: Write) -> bool:
    assert receipt.request_format is not None
    return receipt.request_digest == receipt.account_key.digest("request", FORMATS[receipt.request_format](request))


def message_digest(key: AccountKey, message: str) -> bytes:
    """Names a person's message wherever it is kept or quoted, so that a forget can find it and block it."""
    return key.digest("message", normalise(message))


def sentence_digest(key: AccountKey, sentence: str) -> bytes:
    return key.digest("sentence", bare(sentence))


def about_digest(account: Account, about: str) -> bytes:
    """Of the words of a plan, an intent or a mute."""
    return account.key.digest("about", normalise(about))


def value_of(key: AccountKey, text: str) -> bytes:
    return key.digest("value", normalise(text))


def value_digest(account: LockedAccount, text: str) -> bytes:
    if text not in account.value_digests:
        account.value_digests[text] = value_of(account.row.key, text)
    return account.value_digests[text]


def forgotten_forms(account: LockedAccount, text: str) -> list[bytes]:
    """The digests that block a text."""
    return [value_digest(account, form) for form in forms_of(text)]


def forms_of(text: str) -> list[str]:
    """A model adds or drops the last full stop freely, and means the same."""
    stem = text.rstrip().rstrip(".!。 ")
    return list(dict.fromkeys([text, stem, f"{stem}.", f"{stem}!", f"{stem}。"]))


def form_digests(key: AccountKey, text: str) -> list[bytes]:
    return [value_of(key, form) for form in forms_of(text)]


def json_form_digests(key: AccountKey, text: str) -> list[bytes]:
    """The LangGraph store of 0.1.0 saved a text inside a JSON object, so a forget of it has left that one's digest."""
    values = (
        each
        for form in forms_of(text)
        for each in ({"content": form}, {"content": {"content": form}, "kind": "Memory"})
    )
    return [value_of(key, json.dumps(value, ensure_ascii=False)) for value in values]


def gist_digests(account: LockedAccount, text: str, kind: str) -> list[bytes]:
    """One, or none: an event in other words may be another event."""
    return [account.row.key.digest("gist", found)] if kind != Kind.EPISODE and (found := gist(text)) else []
