"""Making a mute, by a plan's commit or by an import, and lifting one."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import ClassVar, Literal
from uuid import UUID, uuid5

from memory.access.locking import LockedAccount
from memory.base.errors import Invalid, NotFound, SecretRefused
from memory.base.sql import streamed
from memory.commits.actors import Actor
from memory.commits.commands import ImportedMute, Unmute
from memory.commits.digests import about_digest
from memory.commits.outcomes import Outcome
from memory.commits.reached_rows import kept_messages
from memory.commits.sentences import key_if_any
from memory.commits.takings import ItemType, PlanItem, Thing, by_type, name_mark
from memory.language.names import names_among
from memory.language.secrets import find_secret
from memory.ledger.entries import AccountEntry, Record
from memory.models import Account, Candidate, Evidence, Mute, Revision, Tie
from memory.recall.corpus import beside_the_text
from memory.vault.ciphers import Cipher
from memory.vault.keys import get_vault, mute_key_name

# Each sentence that the account learns or infers is compared with all of them.
MOST_MUTES = 50


class SealedMute(Record):
    """The one piece of content in the ledger. It opens only with both the account's key and a key of its own."""

    id: UUID
    about_digest: bytes
    ciphertext: bytes

    def apply(self, account: LockedAccount, at: datetime) -> None:
        cipher = _cipher(account.row, self.id)
        if cipher is None:
            # It has been lifted since, or erased.
            return
        content = json.loads(cipher.decrypt(self.ciphertext, str(self.id)))
        # A backup may be older than the account's key.
        account.ensure_key()
        # An entry whose transaction failed may be applied after a later one.
        known = account.rows(Mute).filter(id=self.id).first()
        gained = known.content["names"] if known else []
        row = known or account.build(Mute, id=self.id, about_digest=self.about_digest, created_at=at)
        row.content = content | {"names": sorted({*content["names"], *gained})}
        row.save()
        account.row.mutes = sorted({*account.row.mutes, self.id})


def check_may_mute(account: LockedAccount, about: str) -> None:
    account.require_release(Mute.handling.since)
    if secret := find_secret(about):
        raise SecretRefused(f"about: it holds {secret}, and a mute would store it. Forget it without a mute.")
    known = account.rows(Mute).filter(about_digest=about_digest(account.row, about))
    if len(account.row.mutes) >= MOST_MUTES and not known.exists():
        raise Invalid(f"mute: an account can have {MOST_MUTES} mutes. Lift one, or forget without a mute.")


def seal(account: LockedAccount, about: str, names: Collection[str]) -> SealedMute:
    """The same words again are the same mute, which gains names."""
    digest = about_digest(account.row, about)
    known = account.rows(Mute).filter(about_digest=digest).first()
    if known and (cipher := _cipher(account.row, known.id)):
        id, before = known.id, known.content
    else:
        # A commit that fails after its entry is written, and is delivered again, must make one mute and not two.
        id, before = uuid5(account.row.id, account.key_hash.hex()), {"names": [], "meaning": None}
        get_vault().create_secret(mute_key_name(account.row.id, account.row.generation, id))
        cipher = _cipher(account.row, id)
    assert cipher
    meaning = account.meanings.get(about) or before["meaning"]
    content = {"about": about, "names": sorted({*before["names"], *names}), "meaning": meaning}
    return SealedMute(id=id, about_digest=digest, ciphertext=cipher.encrypt(json.dumps(content).encode(), str(id)))


def _cipher(account: Account, id: UUID) -> Cipher | None:
    secret, key = get_vault().secret(mute_key_name(account.id, account.generation, id)), key_if_any(account)
    return key.joined_with(secret) if secret and key else None


def names_taken(account: Account, items: list[PlanItem], gone: Collection[Thing]) -> set[str]:
    """Those that the plan followed, if more of what they led to goes than stays."""
    going = Counter(item.name for item in items if item.name and item.thing in gone)
    marks = going - Counter(item.name for item in items if item.thing not in gone)
    # A plan has only each name's digest, so its spelling is looked for in what goes.
    names: set[str] = set()
    for text in _texts(account, gone) if marks else ():
        names |= {name for _, name in set(names_among(text)) if name_mark(account, name) in marks}
        if len(names) == len(marks):
            break
    return names


def _texts(account: Account, things: Collection[Thing]) -> Iterator[str]:
    """Of the rows that hold these things, with their labels and other details."""
    ids = by_type(things)
    sentences = list(map(bytes.fromhex, ids[ItemType.MESSAGE]))
    memories = {thing.memory_id for thing in things if thing.type in (ItemType.MEMORY, ItemType.REVISION)}
    memories.update(map(str, account.rows(Tie).filter(digest__in=sentences).values_list("memory_id", flat=True)))
    for revision in streamed(account.rows(Revision).filter(memory_id__in=list(memories))):
        content = revision.content
        yield beside_the_text(content.text, content.labels, content.metadata, content.thread)
    candidates = account.rows(Candidate).filter(id__in=ids[ItemType.CANDIDATE], waiting=True)
    said = [*kept_messages(account), account.rows(Evidence)]
    for rows in (candidates, *(each.filter(sentences__holds_any=sentences) for each in said)):
        yield from (beside_the_text(row.content) for row in streamed(rows))


class MuteEntry(AccountEntry):
    kind: Literal["mute"] = "mute"
    since: ClassVar[str] = Mute.handling.since
    mute: SealedMute

    def apply(self, account: LockedAccount) -> None:
        self.mute.apply(account, self.at)


def mute(account: LockedAccount, command: ImportedMute, actor: Actor) -> Outcome:
    check_may_mute(account, command.about)
    sealed = seal(account, command.about, command.names)
    return Outcome(
        "muted", None, {"mute": str(sealed.id)}, MuteEntry.of(account, actor.address, actor.name, mute=sealed)
    )


class UnmuteEntry(AccountEntry):
    kind: Literal["unmute"] = "unmute"
    since: ClassVar[str] = Mute.handling.since
    mute: UUID

    def apply(self, account: LockedAccount) -> None:
        account.rows(Mute).filter(id=self.mute).delete()
        account.row.mutes = [id for id in account.row.mutes if id != self.mute]
        get_vault().store.delete(mute_key_name(self.account, self.generation, self.mute))


def unmute(account: LockedAccount, command: Unmute, actor: Actor) -> Outcome:
    if command.mute not in account.row.mutes:
        raise NotFound(f"mute: this account has no mute {command.mute}.")
    decision = UnmuteEntry.of(account, actor.address, actor.name, mute=command.mute)
    return Outcome("unmuted", None, {"mute": str(command.mute)}, decision)
