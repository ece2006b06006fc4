"""The backup file: a line that names the format, a line of JSON, pg_dump's archive, and an HMAC of all three."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO
from uuid import UUID

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, hmac
from pydantic import AwareDatetime, BaseModel, ValidationError

from governance.recovery.first_format import OldKeysNeeded
from memory.base.errors import SetupError
from memory.vault.keys import Vault

FORMAT = 1
NAME = b"keepwell-backup "
FIRST_LINE = re.compile(NAME + rb"(\d+)\n")
TAG_BYTES = 32
CHUNK_BYTES = 1 << 20


class Manifest(BaseModel):
    """What the dump holds, read in the dump's own snapshot."""

    vault: UUID
    made_at: AwareDatetime
    release: str
    pg_dump: int
    database_schema: str
    migrations: list[tuple[str, str]]
    # Every ledger entry up to the position is applied, and so are those listed past it.
    ledger_position: int
    applied: list[int]
    # Of the last of those. A vault that was set back gives the same numbers to other entries.
    last_entry_sha256: str | None
    # The account and generation of every key that the data needs.
    keys: list[tuple[UUID, int]]
    # The accounts among those whose key has a keyring.
    keyrings: list[UUID] = []
    # Null in a backup of release 0.1.0, which needs them all.
    old_keys_needed: OldKeysNeeded | None = None

    @property
    def last_entry(self) -> int:
        return max([self.ledger_position, *self.applied])


def check_replaceable(path: Path) -> None:
    if path.exists():
        if path.is_file():
            with path.open("rb") as file:
                if file.read(len(NAME)) in (NAME, b""):
                    return
        raise SetupError(f"{path} exists and is not a backup: choose another name.")


def write(path: Path, vault: Vault, manifest: Manifest, dump: Iterable[bytes]) -> None:
    """The path holds what it held before, or the whole backup."""
    tag = hmac.HMAC(vault.backup_key, hashes.SHA256())
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".keepwell-backup-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            for chunk in chain([b"%s%d\n%s\n" % (NAME, FORMAT, manifest.model_dump_json().encode())], dump):
                tag.update(chunk)
                file.write(chunk)
            file.write(tag.finalize())
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def opened(path: Path, vault: Vault, scratch: Path) -> Iterator[tuple[Manifest, IO[bytes]]]:
    """Yields the manifest and a private copy of the dump, so that what is restored is what was checked."""
    with tempfile.TemporaryFile(dir=scratch) as dump:
        try:
            with path.open("rb") as file:
                manifest = _unpack(path, file, vault, dump)
            dump.seek(0)
        except OSError as error:
            raise SetupError(f"Cannot unpack {path} in {scratch}: {error.strerror}.") from error
        yield manifest, dump


def _unpack(path: Path, file: IO[bytes], vault: Vault, dump: IO[bytes]) -> Manifest:
    damaged = SetupError(f"{path} is damaged or cut short: use another backup.")
    first = FIRST_LINE.fullmatch(file.readline(32))
    if not first:
        raise SetupError(f"{path} is not a file that `keepwell backup` made.")
    if int(first[1]) > FORMAT:
        raise SetupError(f"{path} was made by a later release: upgrade Keepwell to restore it.")
    second = file.readline()
    try:
        manifest = Manifest.model_validate_json(second)
    except ValidationError:
        raise damaged from None
    if manifest.vault != vault.id:
        raise SetupError(f"{path} belongs to another vault than the one at {vault.store.location}.")
    tag = hmac.HMAC(vault.backup_key, hashes.SHA256())
    tag.update(first[0] + second)
    tail = b""
    while chunk := file.read(CHUNK_BYTES):
        tail += chunk
        body, tail = tail[:-TAG_BYTES], tail[-TAG_BYTES:]
        tag.update(body)
        dump.write(body)
    try:
        tag.verify(tail)
    except InvalidSignature:
        raise damaged from None
    return manifest
