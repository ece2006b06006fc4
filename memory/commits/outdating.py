"""A kept episode does not serve a sentence whose fact was superseded, corrected or declined.

A new revision leaves the sentence out, and another puts it back if the change is undone. No read has to know of this.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from memory.access.locking import LockedAccount
from memory.base import sql
from memory.base.idle_transactions import keeping_alive
from memory.commits.revisions import Draft, append
from memory.commits.sentences import Sentences, key_if_any
from memory.models import Account, Mention, Revision, State, Tie, Tombstone
from memory.recall.eligibility import current_revisions


def tie(account: LockedAccount, episode: UUID, sentences: Collection[bytes], whole: Collection[bytes]) -> None:
    """Of a new episode, which may be outdated from the start."""
    for digest in {*sentences, *whole}:
        account.pending.add(Tie, memory_id=episode, digest=digest, whole=digest in whole)
    account.pending.flush()
    _update(account, list(account.rows(Tie).filter(memory_id=episode)))


def tie_reworded(account: LockedAccount, episode: UUID, text: str) -> None:
    """A forget finds a kept episode's sentences by their ties, also those that a correction has brought."""
    if tied := set(map(bytes, account.rows(Tie).filter(memory_id=episode).values_list("digest", flat=True))):
        for digest in Sentences(account.row.key, text).worded - tied:
            account.pending.add(Tie, memory_id=episode, digest=digest, whole=False)
        account.pending.flush()


def follow(account: LockedAccount, values: Collection[bytes]) -> None:
    """Bring up to date the episodes that state or repeat these values."""
    if not sql.query("SELECT 1 FROM memory_tie WHERE account_id = %s LIMIT 1", [account.row.id]):
        return
    stating = account.rows(Mention).filter(value_digest__in=list(values)).values_list("sentence_digest", flat=True)
    if found := list(account.rows(Tie).filter(digest__in=[*values, *map(bytes, stating)])):
        account.pending.flush()
        _update(account, found)


def _update(account: LockedAccount, ties: list[Tie]) -> None:
    outdated = _outdated(account, {bytes(each.digest) for each in ties})
    turned: dict[UUID, set[bytes]] = defaultdict(set)
    for each in ties:
        if each.outdated != (bytes(each.digest) in outdated):
            turned[each.memory_id].add(bytes(each.digest))
    if turned and key_if_any(account.row):
        for episode, digests in turned.items():
            _revise(account, episode, digests)
        account.pending.flush()


def stated_in(account: Account, sentences: Collection[bytes]) -> list[tuple[bytes, bytes]]:
    """The digests of each value that one of these sentences states, and of that sentence."""
    pairs = account.rows(Mention).filter(sentence_digest__in=list(sentences))
    return [(bytes(value), bytes(sentence)) for value, sentence in pairs.values_list("value_digest", "sentence_digest")]


def _outdated(account: LockedAccount, digests: set[bytes]) -> set[bytes]:
    """Those of these values that no longer hold, and those of these sentences that state one."""
    stated = stated_in(account.row, digests)
    ended = _ended(account, list(digests.union(value for value, _ in stated)))
    return ended | {sentence for value, sentence in stated if value in ended}


def _ended(account: LockedAccount, values: list[bytes]) -> set[bytes]:
    """Declined, or ended by a change under some labels. A window that merely runs out is no change."""
    had = account.rows(Revision).filter(value_digest__in=values, role="").exclude(memory__state=State.MERGED)
    declined = set(map(bytes, account.rows(Tombstone).filter(digest__in=values).values_list("digest", flat=True)))
    if not (rows := list(had.values_list("memory_id", "value_digest", "valid_until"))):
        return declined
    columns = ("value_digest", "valid_until", "label_digests")
    now = current_revisions(account=account.row, memory_id__in={id for id, _, _ in rows})
    current = {id: rest for id, *rest in now.values_list("memory_id", *columns)}
    holds: dict[tuple[bytes, frozenset[bytes]], dict[UUID, bool]] = defaultdict(dict)
    for id, value, until in keeping_alive(rows):
        value_now, until_now, labels = current[id]
        is_cut_short = until_now is not None and (until is None or until_now < until)
        memories = holds[bytes(value), frozenset(map(bytes, labels))]
        memories[id] = memories.get(id, True) and value_now == value and not is_cut_short
    ended = {value for (value, _), memories in holds.items() if not any(memories.values())}
    return ended | (declined - {value for value, _ in holds})


def _revise(account: LockedAccount, episode: UUID, turned: set[bytes]) -> None:
    rows = account.rows(Tie).filter(memory_id=episode)
    ties = list(rows)
    before = {bytes(each.digest) for each in ties if each.outdated}
    after, whole = before ^ turned, {bytes(each.digest) for each in ties if each.whole}
    rows.filter(digest__in=list(turned - before)).update(outdated=True)
    rows.filter(digest__in=list(turned & before)).update(outdated=False)

    revisions = list(account.rows(Revision).filter(memory_id=episode).order_by("-number"))
    texts = [Sentences(account.row.key, revision.content.text) for revision in revisions]
    current, shown = revisions[0], texts[0].worded
    wanted = (shown | (before - whole)) - after
    # None if somebody has reworded the episode since a sentence was left out. It then stays out.
    fullest = next((each for each in texts if wanted <= each.worded), texts[0])
    text = fullest.without(fullest.worded - wanted) if wanted & fullest.worded else ""
    was_ended, is_ended = bool(before & whole) or shown <= before, bool(after & whole) or not text
    ends = (current.valid_until or account.now) if is_ended else None if was_ended else current.valid_until
    draft = replace(Draft.of(current), text=text or current.content.text, valid_until=ends)
    if draft != Draft.of(current):
        append(account, account.memory(episode), draft, after=current, restores=current)
