"""The files behind a path: itself, or those of a folder, a .zip or a .gz. They are unpacked as they are read."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from memory.base.errors import Invalid

UNPACKED_BYTES = 8 * 2**30
GZIP, ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError)


@dataclass(frozen=True)
class File:
    # Its path within the folder or the .zip, without any .gz.
    name: str
    opener: Callable[[], AbstractContextManager[Any]]
    # A .gz does not tell it.
    size: int | None
    is_packed: bool = False

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.lower())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _unpacking(self.name), self.opener() as stream:
            yield stream


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE:
        raise Invalid(f"{name} is damaged or cut short, and cannot be unpacked: download it again.") from None


def files_at(path: Path, stack: ExitStack) -> list[File]:
    if path.is_dir():
        found = {each.relative_to(path).as_posix(): each for each in sorted(path.rglob("*"))}
        return [_file(name, _on_disk(each)) for name, each in found.items() if each.is_file() and not _is_litter(name)]
    file = _on_disk(path)
    with file.open() as stream:
        start = stream.read(4)
    if start.startswith(ZIP):
        return files_in_zip(file, stack)
    return [_gunzipped(file) if start.startswith(GZIP) else file]


def files_in_zip(file: File, stack: ExitStack) -> list[File]:
    check_size([file])
    with _unpacking(file.name):
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(file.opener())))
    entries = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist()}
    return [
        _file(name, File(name, partial(_open_entry, archive, entry), entry.file_size, is_packed=True))
        for name, entry in sorted(entries.items())
        if not name.endswith("/") and not _is_litter(name)
    ]


def check_size(files: list[File]) -> int:
    """Their size once unpacked. zipfile gives no more than an entry declares, and a .gz is counted."""
    packed = plain = 0
    for file in files:
        if file.size is None:
            with file.open() as stream:
                while packed <= UNPACKED_BYTES and (piece := stream.read(2**20)):
                    packed += len(piece)
        elif file.is_packed:
            packed += file.size
        else:
            plain += file.size
    if packed > UNPACKED_BYTES:
        raise Invalid(f"It unpacks to more than {UNPACKED_BYTES / 2**30:g} GB. If that is right, unpack it first.")
    return packed + plain


def _on_disk(path: Path) -> File:
    return File(path.name, partial(path.open, "rb"), path.stat().st_size)


def _file(name: str, file: File) -> File:
    """The name is shown on a terminal."""
    shown = "".join(character if character.isprintable() else "?" for character in name)
    file = File(shown, file.opener, file.size, file.is_packed)
    return _gunzipped(file) if file.path.suffix == ".gz" else file


def _gunzipped(file: File) -> File:
    @contextmanager
    def opener() -> Iterator[gzip.GzipFile]:
        with file.opener() as packed, gzip.GzipFile(fileobj=packed, mode="rb") as stream:
            yield stream

    return File(file.name[:-3] if file.path.suffix == ".gz" else file.name, opener, None, is_packed=True)


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except RuntimeError:
        raise Invalid("The .zip has a password, or is packed in an unusual way: unpack it first.") from None


def _is_litter(name: str) -> bool:
    """What macOS, Git and editors leave beside a person's files, which takes in an editor's .trash."""
    return any(part == "__MACOSX" or (part.startswith(".") and part.strip(".")) for part in name.split("/"))
