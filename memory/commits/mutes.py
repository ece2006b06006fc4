"""Making a mute, by a plan's commit or by an import, and lifting one."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import ClassVar, Literal
from uuid import UUID, uuid5

from memory.access.locking import LockedAccount
from memory.base.errors import Invalid, NotFound, SecretRefused
from memory.base.idle_transactions import keeping_alive
from memory.commits.actors import Actor
from memory.commits.commands import ImportedMute, Unmute
from memory.commits.outcomes import Outcome
from memory.commits.reached_rows import kept_messages
from memory.commits.sentences import key_if_any
from memory.commits.takings import ItemType, PlanItem, Thing, name_mark
from memory.language.names import names_among
from memory.language.normalising import normalise
from memory.language.secrets import find_secret
from memory.ledger.entries import AccountEntry, Record
from memory.models import Account, Candidate, Mute, Revision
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


def about_digest(account: Account, about: str) -> bytes:
    return account.key.digest("about", normalise(about))


def check_mutable(account: LockedAccount, about: str) -> None:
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
    going = [item for item in items if item.name and item.thing in gone]
    marks = Counter(item.name for item in going) - Counter(item.name for item in items if item.thing not in gone)
    # One item is enough to spell each.
    texts = _texts(account, {item.name: item for item in going if marks[item.name]}.values())
    words = {name for text in keeping_alive(texts) for _, name in names_among(text)}
    return {name for name in words if marks[name_mark(account, name)]}


def _texts(account: Account, items: Collection[PlanItem]) -> Iterator[str]:
    for item in items:
        if item.type == ItemType.MESSAGE:
            for rows in kept_messages(account):
                yield from (row.content["text"] for row in rows.filter(sentences__holds_any=[bytes.fromhex(item.id)]))
        elif item.type == ItemType.CANDIDATE:
            yield from (str(row.content) for row in account.rows(Candidate).filter(id=item.id, waiting=True))
        else:
            for row in account.rows(Revision).filter(memory_id=item.id.partition(":")[0]):
                yield " ".join([row.content.text, *row.content.labels])


class MuteEntry(AccountEntry):
    kind: Literal["mute"] = "mute"
    since: ClassVar[str] = Mute.handling.since
    mute: SealedMute

    def apply(self, account: LockedAccount) -> None:
        self.mute.apply(account, self.at)


def mute(account: LockedAccount, command: ImportedMute, actor: Actor) -> Outcome:
    check_mutable(account, command.about)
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
