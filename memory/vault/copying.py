"""Keeping a copy of the vault up to date while it is in use. Keys travel wrapped, and the master key stays behind."""

import json
from collections.abc import Iterable
from functools import partial
from itertools import count
from pathlib import PurePath
from typing import NamedTuple
from uuid import UUID

from memory.base.errors import SetupError
from memory.vault import ledger
from memory.vault.copying_keyrings import KeyringCopier, is_ahead
from memory.vault.key_files import ACCOUNT_KEYS, PARTS, REMAINDERS, account_key_name, folder_in, owners_in
from memory.vault.keys import (
    LOOKUP_KEY,
    MUTE_KEYS,
    Vault,
    mute_key_name,
    mute_keys_folder,
    vault_exists,
)
from memory.vault.master import MasterKey
from memory.vault.search_keys import SEARCH_KEYS
from memory.vault.stores import FolderStore, Store, for_each, readings

# Names the vault in a copy, whose lookup key may be wrapped by a master key that has since been dropped.
LABEL = "copy-of"
OF_KEYRINGS = (ACCOUNT_KEYS, PARTS, REMAINDERS)


class Copied(NamedTuple):
    keys: int
    entries: int
    removed: int


def destroyed_keys(entries: Iterable[bytes], known: Iterable[str] = ()) -> set[str]:
    """The names of the keys that these ledger entries destroy. What lies in an account's folders is among `known`."""
    try:
        names, folders = set(), set()
        for entry in map(json.loads, entries):
            if entry["kind"] == "unmute":
                names.add(mute_key_name(UUID(entry["account"]), entry["generation"], UUID(entry["mute"])))
            elif entry["kind"] in ("erase", "erase_report"):
                for owner in ((UUID(entry["account"]), each) for each in range(1, entry["generation"] + 1)):
                    names.add(account_key_name(*owner))
                    folders |= {mute_keys_folder(*owner), folder_in(PARTS, *owner), folder_in(REMAINDERS, *owner)}
        return names | {name for name in known if name[: name.rfind("/") + 1] in folders}
    except (ValueError, KeyError, TypeError):
        raise SetupError("An entry of the vault's ledger is damaged: put it back from a copy.") from None


def copy_vault(vault: Vault, copy: Store) -> Copied:
    master = MasterKey.load()
    _check_destination(vault, copy)
    held = _keys(copy)
    present = _keys(vault.store)
    # Read after the listing: an erasure is in the ledger before its key goes.
    entries = _entries(vault.store, after=0)
    copied_entries = _entries(copy, after=0)
    if copied_entries != entries[: len(copied_entries)] or held - present - destroyed_keys(entries, held):
        raise is_ahead(copy)
    copy.check_conditional_writes()
    copy.create(LABEL, f"{vault.id}\n".encode())

    copy_key = partial(_copy_key, vault, copy)
    keyrings = KeyringCopier(vault, copy)

    def copy_keyrings(folder: str) -> int:
        erased = destroyed_keys(entries)
        living = (each for each in owners_in(vault.store, folder) if account_key_name(*each) not in erased)
        return sum(for_each(keyrings.copy_account, living))

    others = {name for name in present if not name.startswith(OF_KEYRINGS)} - {LOOKUP_KEY}
    keys = copy_keyrings(ACCOUNT_KEYS) + sum(for_each(copy_key, others - destroyed_keys(entries, present)))
    entries += _entries(vault.store, after=len(entries))
    # Before the entries that they are about.
    for name in vault.store.list(ledger.VOIDED):
        copy.create(name, b"")
    for number in range(len(copied_entries), len(entries)):
        copy.create(ledger.entry_name(number + 1), entries[number])
    # Again, for the shredding that the newest of those entries led to.
    keys += copy_keyrings(PARTS)
    # The reports among those entries may be signed, and their mutes sealed, by keys newer than the listing.
    newer = {*vault.store.list("keys/signing/"), *vault.store.list(MUTE_KEYS)} - present
    keys += sum(for_each(copy_key, newer))
    # By name rather than by listing, which shows neither drafts nor old versions.
    doomed = [*filter(None, for_each(partial(_if_held, copy), destroyed_keys(entries, held | newer | _keys(copy))))]
    for_each(copy.delete, doomed)
    # Last, since nothing starts on a vault without it: half a first copy never passes for a whole one.
    keys += copy_key(LOOKUP_KEY)
    if MasterKey.load().listed != master.listed:
        raise SetupError("The master key was rotated during the copy: run this again.")
    if kept := sum(for_each(copy.holds_copy, doomed)) + len(keyrings.with_old_versions):
        raise SetupError(
            f"The copy is up to date, but {copy.location} keeps old versions of destroyed keys ({kept}): "
            "allow versions to be deleted there, and run this again."
        )
    return Copied(keys, len(entries) - len(copied_entries), len(doomed))


def _check_destination(vault: Vault, copy: Store) -> None:
    (server, source), (other_server, destination) = _place(vault.store), _place(copy)
    if server == other_server and (source.is_relative_to(destination) or destination.is_relative_to(source)):
        raise SetupError(f"{copy.location} overlaps the vault itself: choose another place.")
    if isinstance(copy, FolderStore):
        copy.make_root()
    if label := copy.get(LABEL):
        is_ours = label.data.strip() == str(vault.id).encode()
    elif vault_exists(copy):
        try:
            is_ours = Vault(copy).id == vault.id
        except SetupError:
            is_ours = False
    elif any(not name.startswith(("probes/", "lost+found/")) for name in copy.list("")):
        raise SetupError(f"{copy.location} is neither empty nor a copy of this vault: choose another place.")
    else:
        is_ours = True
    if not is_ours:
        raise SetupError(f"{copy.location} holds another vault: choose another place.")


def _place(store: Store) -> tuple[str | None, PurePath]:
    if isinstance(store, FolderStore):
        return None, store.root.resolve()
    return getattr(store, "endpoint", ""), PurePath(store.location)


def _keys(store: Store) -> set[str]:
    # A key of generation 0 is an erasure's trial of deleting: it protects nothing, and goes without a ledger entry.
    names = (name for name in (*store.list("keys/"), *store.list(REMAINDERS)) if not name.endswith(".0"))
    # A search's key would not expire in a copy.
    return {name for name in names if not name.startswith(SEARCH_KEYS)}


def _entries(store: Store, after: int) -> list[bytes]:
    last = max(store.list("ledger/"), default="")
    entries = []
    for number in count(after + 1):
        entry = ledger.read(store, number)
        if entry is None:
            break
        entries.append(entry)
    if ledger.entry_name(number) <= last:
        raise SetupError(f"The vault at {store.location} has lost ledger entry {number}: put it back from a copy.")
    return entries


def _copy_key(vault: Vault, copy: Store, name: str) -> bool:
    """Returns whether the copy needed it."""
    for stored in readings(vault.store, name):
        old = copy.get(name)
        if old and old.data == stored.data:
            break
        # A damaged key must not take the place of its one good copy.
        vault.secret(name)
        if copy.replace(name, stored.data, old.version) if old else copy.create(name, stored.data):
            return True
    return False


def _if_held(copy: Store, name: str) -> str | None:
    return name if copy.holds_copy(name) else None
