"""What may not be written: credentials, values that were forgotten, and muted subjects."""

import re
from collections.abc import Iterator
from datetime import datetime

from memory.access.locking import LockedAccount
from memory.base.errors import SecretRefused, ValueForgotten
from memory.base.idle_transactions import keeping_alive
from memory.commits.digests import forgotten_forms, json_form_digests, sentence_digest
from memory.commits.screening import Screen
from memory.commits.sentences import Sentences
from memory.language.secrets import find_secret
from memory.language.terms import terms
from memory.models import Tombstone, Trust

ON_PURPOSE = (Trust.EXPLICIT, Trust.CONFIRMED)
# Between the names and values of a record that is written out, as in "hobby: Keeps bees; since: 2019".
BETWEEN_FIELDS = re.compile(r"[:;] ")
FIELDS_IN_A_RUN = 6


def admit(account: LockedAccount, text: str, trust: Trust, issued_at: datetime | None) -> None:
    if secret := find_secret(text):
        raise SecretRefused(f"text: it holds {secret}, and credentials are not stored.")
    may_bring_back = trust in ON_PURPOSE
    is_late = issued_at and account.row.forgot_at and issued_at < account.row.forgot_at
    if may_bring_back and not is_late:
        return
    # An episode that has lost a sentence has no tombstone for its whole text.
    sentences = Sentences(account.row.key, text) if account.row.forgot_at else None
    digests = [*forgotten_forms(account, text), *(sentences.distinct if sentences else ())]
    if sentences and not may_bring_back:
        digests += [*_fields_of(account, sentences), *json_form_digests(account.row.key, text)]
    blocked = account.row.held_in(Tombstone, "digest", digests)
    if blocked and not may_bring_back:
        raise ValueForgotten(
            "text: this was forgotten or rejected, and only the person can ask for it to be remembered again."
        )
    if blocked and account.rows(Tombstone).filter(digest__in=blocked, created_at__gt=issued_at).exists():
        raise ValueForgotten("text: this was forgotten after the request's issued_at.")
    if not may_bring_back:
        (account.check_mutes or Screen().check)(account.row, text)


def _fields_of(account: LockedAccount, sentences: Sentences) -> list[bytes]:
    """Not those of one word: a forgotten "Yes." would block every record that has a yes."""
    runs = {run for piece in keeping_alive(sentences.pieces) for run in _runs_of_fields(piece)}
    return [sentence_digest(account.row.key, run) for run in keeping_alive(runs) if len(terms(run)) > 1]


def _runs_of_fields(sentence: str) -> Iterator[str]:
    """What was forgotten may have a colon of its own, as "Allergy: peanuts" has."""
    marks = [found.span() for found in BETWEEN_FIELDS.finditer(sentence)]
    starts, ends = [0, *(end for _, end in marks)], [*(start for start, _ in marks), len(sentence)]
    for number, start in enumerate(starts if marks else ()):
        yield from (sentence[start:end] for end in ends[number : number + FIELDS_IN_A_RUN])
