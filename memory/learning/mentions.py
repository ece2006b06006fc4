"""Noting where a proposer found a value, so that a forget also finds a message that only repeated it."""

from django.contrib.postgres.fields import ArrayField
from django.db.models import BinaryField, Func, Value

from memory.access.locking import LockedAccount
from memory.commits.citing import by_sentence, mention
from memory.commits.digests import forgotten_forms, value_digest
from memory.commits.sentences import cuts
from memory.learning.lessons import Lesson
from memory.learning.validation import Grounded
from memory.models import Revision, SourceMessage, Tombstone


def note_mention(lesson: Lesson, grounded: Grounded) -> None:
    """Before any check: a forget then either finds the mention, or is found by the check."""
    with lesson.work.locked() as account:
        value = value_digest(account, grounded.proposal.text)
        if is_open := by_sentence():
            # A memory that it only repeats may differ from it by a full stop.
            forms = account.row.held_in(Revision, "value_digest", forgotten_forms(account, grounded.proposal.text))
            mention(account, {value, *forms}, grounded.sentences)
        if not is_open or grounded.message.sentences is None:
            appended = Func("stated", Value(value), function="array_append", output_field=ArrayField(BinaryField()))
            message = account.rows(SourceMessage).filter(id=grounded.message.id)
            message.exclude(stated__contains=[value]).update(stated=appended)


def drop_late_mention(lesson: Lesson, account: LockedAccount, grounded: Grounded) -> None:
    """A forget that came while the message was unread could not know that it repeats the value."""
    since = account.rows(Tombstone).filter(created_at__gte=lesson.source.created_at)
    if since.filter(digest__in=forgotten_forms(account, grounded.proposal.text)).exists():
        messages = account.rows(SourceMessage)
        messages.filter(message_digest=grounded.message.message_digest, sentences=None).delete()
        for cut in cuts(account.row, messages, grounded.sentences):
            cut.make(account, grounded.sentences)
