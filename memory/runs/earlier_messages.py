"""The person's own earlier messages, which a host's history would bring to the model again after a forget."""

from collections.abc import Collection

from memory.commits.digests import message_digest
from memory.commits.sentences import Sentences
from memory.language.transcripts import own_words
from memory.models import Account, Tombstone


def with_forgotten_words(account: Account, messages: Collection[str]) -> set[str]:
    """Those that learning would not take whole if a transcript brought them again."""
    if not (messages and account.forgot_at):
        return set()
    digests = {message: _digests(account, own_words(message)) for message in messages}
    blocked = account.held_in(Tombstone, "digest", set[bytes]().union(*digests.values()))
    return {message for message in messages if digests[message] & blocked}


def _digests(account: Account, text: str) -> set[bytes]:
    return {message_digest(account.key, text), *Sentences(account.key, text).worded} if text else set()
