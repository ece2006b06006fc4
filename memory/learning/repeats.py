"""Telling a message that is sent again from one that is said again."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC

from memory.access.locking import LockedAccount
from memory.access.policy import local_time
from memory.access.releases import all_run
from memory.learning.sayings import Saying, scope_of, seen
from memory.models import SeenMessage

REPEATED = "nothing_new"
# The release before knows a message by its text alone.
OCCASIONS_SINCE = "0.2.0"


@dataclass(frozen=True)
class _Marks:
    """In each list, the first is the mark that this message leaves. The second is for the other way of sending it."""

    # By its id or its own time.
    exact: bytes | None
    in_thread: list[bytes]
    on_day: list[bytes]

    @classmethod
    def of(cls, account: LockedAccount, saying: Saying, nth: int, labels: str, thread: str | None) -> "_Marks":
        exact = None
        if saying.message.id:
            exact = saying.mark(account, labels, "id", thread, saying.message.id)
        elif saying.is_dated:
            exact = saying.mark(account, labels, "time", saying.at.astimezone(UTC).isoformat())
        ways = ("named", "plain") if exact else ("plain", "named")
        return cls(
            exact,
            [saying.mark(account, labels, way, nth, "thread", thread) for way in ways],
            [saying.mark(account, labels, way, nth, "day", saying.at.date().isoformat()) for way in ways],
        )

    def among(self, marks: list[bytes], found: dict[bytes, SeenMessage]) -> bool:
        """Two messages that each have an id or a time are compared by that alone."""
        return any(mark in found for mark in (marks[1:] if self.exact else marks))


def note_first_sight(account: LockedAccount, sayings: list[Saying]) -> dict[bytes, SeenMessage]:
    """Each text's own row, which tells whether it is older than a forget."""
    texts = seen(account, (saying.digest for saying in sayings))
    for saying in sayings:
        at = min(saying.at, account.now)
        if saying.digest not in texts:
            texts[saying.digest] = account.pending.add(SeenMessage, message_digest=saying.digest, first_seen_at=at)
        saying.seen_at = at if saying.is_dated or saying.is_live else min(at, texts[saying.digest].first_seen_at)
    return texts


def leave_out_repeats(account: LockedAccount, sayings: list[Saying], labels: list[str], thread: str | None) -> None:
    """The others are marked as taken."""
    scope = scope_of(account, labels)
    counted: Counter[bytes] = Counter()
    each = []
    for saying in sayings:
        counted[saying.digest] += 1
        if not saying.left_out:
            each.append((saying, _Marks.of(account, saying, counted[saying.digest], scope, thread)))
    texts = note_first_sight(account, [saying for saying, _ in each])
    found = seen(account, (mark for _, marks in each for mark in (marks.exact, *marks.in_thread, *marks.on_day)))
    is_known = [texts[saying.digest].taken or marks.among(marks.in_thread, found) for saying, marks in each]
    for n, (saying, marks) in enumerate(each):
        text = texts[saying.digest]
        same_day = text.taken and local_time(account.row, text.first_seen_at).date() == saying.at.date()
        opens_a_longer_one = saying is sayings[0] and len(sayings) > 1
        in_company = opens_a_longer_one or any(is_known[max(n - 1, 0) : n] + is_known[n + 1 : n + 2])
        is_old = is_known[n] and in_company and not (saying.is_dated or saying.is_live)
        if is_old or same_day or marks.exact in found or marks.among(marks.on_day, found):
            saying.left_out = REPEATED
    _leave_marks(account, each, set(found))
    if not all_run(OCCASIONS_SINCE):
        _mark_taken(account, texts)


def _leave_marks(account: LockedAccount, each: list[tuple[Saying, _Marks]], found: set[bytes]) -> None:
    for saying, marks in each:
        # The day on which a message is sent again is not one on which it was said.
        for mark in (marks.exact, marks.in_thread[0], None if saying.left_out else marks.on_day[0]):
            if mark and mark not in found:
                found.add(mark)
                saying.marks.append(mark)
                account.pending.add(SeenMessage, message_digest=mark, first_seen_at=account.now)


def _mark_taken(account: LockedAccount, texts: dict[bytes, SeenMessage]) -> None:
    # Some are not written yet. A flush would write their source too, which is not complete.
    for row in texts.values():
        row.taken = True
    account.rows(SeenMessage).filter(message_digest__in=list(texts)).update(taken=True)
