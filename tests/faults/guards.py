"""The cluster runs a copy of the source. A guard is removed by editing that copy, so the product needs no switch."""

import shutil
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PACKAGES = ("config", "governance", "integrations", "memory", "operations", "templates")


class Guard(NamedTuple):
    # The checker's properties, of which its removal must break one.
    protects: set
    # Each is a file, a piece of it, and what takes that piece's place.
    edits: list


GUARDS = {
    "receipt": Guard(
        {"twice"},
        [
            # Each delivery gets a key of its own.
            (
                "memory/commits/requests.py",
                "commit(actor, key, ",
                "commit(actor, __import__('uuid').uuid4().hex, ",
            )
        ],
    ),
    "revision": Guard(
        {"overwritten"},
        [
            ("memory/commits/revisions.py", " or memory.revision != seen:", ":"),
            ("memory/commits/revisions.py", "number=seen)", "number=memory.revision)"),
        ],
    ),
    "tombstone": Guard(
        {"returned"},
        [
            (
                "memory/commits/forget.py",
                "sql.insert_missing(tombstones)",
                "sql.insert_missing([])",
            )
        ],
    ),
    "earlier revision": Guard(
        {"returned"},
        [("memory/commits/earlier_revisions.py", "for each in gone]).delete()", "for each in gone])")],
    ),
    "spare": Guard({"lost"}, [("memory/commits/forget_about.py", "set(command.spare)", "set()")]),
    "mute": Guard({"muted"}, [("memory/commits/screening.py", "if not account.mutes:", "if True:")]),
    "lock": Guard(
        {"lost", "returned", "unerased", "sealed", "unopened"},
        [("memory/access/locking.py", " FOR NO KEY UPDATE", "")],
    ),
    "generation": Guard(
        {"unerased"},
        [
            ("memory/access/accounts.py", "if account.generation != generation:", "if False:"),
            ("memory/access/locking.py", "if issued_at and self.row.erased_at and", "if False and"),
        ],
    ),
    "sibling": Guard(
        {"unopened"},
        # A leaf takes the one beside it along.
        [("memory/vault/keyring.py", "elif within << height < 1", "elif max(within << height, 2) < 1")],
    ),
    "shredding": Guard(
        {"unshredded"},
        [("memory/access/shredding.py", "key.shred(part, {leaf: remainders[leaf] for leaf in leaves})", "pass")],
    ),
    "certificate": Guard(
        {"certified"},
        [
            ("memory/access/shredding.py", "key.shred(part, {leaf: remainders[leaf] for leaf in leaves})", "pass"),
            ("governance/certificates.py", "not (keys.remaining or keys.files_with_old_versions)", "True"),
        ],
    ),
    "projection": Guard({"stale"}, [("memory/runs/projection.py", "item.said in forgotten or ", "")]),
    "sharing": Guard({"unshared"}, [("memory/access/sharing.py", " AND a.shared AND ", " AND ")]),
    "ledger": Guard(
        # What was shredded cannot return, so a restore brings back rows that no key opens.
        {"returned", "unerased", "sealed", "unopened"},
        [
            (
                "memory/ledger/entries.py",
                "        latest = AppliedEntry",
                "        return\n        latest = AppliedEntry",
            )
        ],
    ),
}


def copy_source(folder, edits=()):
    """A piece that is gone, or is there twice, is an error: the copy would pass for one without the guard."""
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package)
    for name, piece, replacement in edits:
        source = (folder / name).read_text()
        if source.count(piece) != 1:
            raise LookupError(f"{name} has {piece!r} {source.count(piece)} times, not once: say anew how to edit it.")
        (folder / name).write_text(source.replace(piece, replacement))
