"""What the vault needs of a store, and the store that is a folder."""

import fcntl
import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from memory.base.errors import SetupError, Unavailable

N = TypeVar("N")
T = TypeVar("T")
THREADS = 8
BATCH = 1000
DRAFT = ".draft-"
REPLACE_ATTEMPTS = 10


class Stored(NamedTuple):
    data: bytes
    version: str


class Store(Protocol):
    """Names are paths with forward slashes. Every change is durable on return; every failure raises Unavailable."""

    location: str

    def get(self, name: str) -> Stored | None: ...

    def create(self, name: str, data: bytes) -> bool:
        """Write only if absent."""

    def replace(self, name: str, data: bytes, version: str) -> bool:
        """Write only if present and unchanged."""

    def delete(self, name: str) -> None: ...

    def list(self, prefix: str) -> Iterator[str]:
        """The names in a folder (which ends in a slash, or is empty for all), in order."""

    def holds_copy(self, name: str) -> bool:
        """Whether anything of that name can still be had from the store, old versions included."""

    def delete_folder(self, folder: str) -> None:
        """With all that is in it."""

    def remove_old_copies(self, name: str) -> bool:
        """Leave only what `get` gives. False if the store keeps more all the same."""

    def check_conditional_writes(self) -> None:
        """Raise SetupError unless `create` and `replace` keep their conditions. Call it before any `replace`."""


def readings(store: Store, name: str) -> Iterator[Stored]:
    """A key as it is now, again after each attempt to replace it that failed, until it is gone."""
    for _ in range(REPLACE_ATTEMPTS):
        stored = store.get(name)
        if stored is None:
            return
        yield stored
    raise Unavailable(
        f"A store refused to replace a key {REPLACE_ATTEMPTS} times in a row: "
        "check that nothing else writes there and that it honours If-Match, then run this again."
    )


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.location = str(root)

    def make_root(self) -> None:
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            _sync(self.root.parent)
        except OSError as error:
            raise SetupError(f"Cannot make the folder {self.root}: {error.strerror}.") from error

    def get(self, name: str) -> Stored | None:
        with self._reachable():
            try:
                data = (self.root / name).read_bytes()
            except FileNotFoundError:
                return None
            return Stored(data, hashlib.sha256(data).hexdigest())

    def create(self, name: str, data: bytes) -> bool:
        with self._reachable(), self._draft(name, data) as draft:
            try:
                os.link(draft, self.root / name)
            except FileExistsError:
                return False
            except FileNotFoundError:
                # Whoever replaced the file swept this draft away.
                if (self.root / name).exists():
                    return False
                raise
            return True

    def replace(self, name: str, data: bytes, version: str) -> bool:
        with self._reachable(), self._exclusive(name):
            current = self.get(name)
            if current is None or current.version != version:
                return False
            with self._draft(name, data) as draft:
                draft.replace(self.root / name)
                for copy in self._copies(name)[1:]:
                    copy.unlink(missing_ok=True)
            return True

    def delete(self, name: str) -> None:
        with self._reachable(), self._exclusive(name):
            for path in self._copies(name):
                path.unlink(missing_ok=True)
                _sync(path.parent)

    def list(self, prefix: str) -> Iterator[str]:
        with self._reachable():
            yield from self._walk(self.root / prefix)

    def holds_copy(self, name: str) -> bool:
        with self._reachable():
            return bool(self._copies(name))

    def delete_folder(self, folder: str) -> None:
        with self._reachable(), suppress(FileNotFoundError):
            shutil.rmtree(self.root / folder)

    def remove_old_copies(self, name: str) -> bool:
        with self._reachable():
            if drafts := set(self._copies(name)) - {self.root / name}:
                with self._exclusive(name):
                    for draft in drafts:
                        draft.unlink(missing_ok=True)
                        _sync(draft.parent)
            return True

    def check_conditional_writes(self) -> None:
        """A link and a file lock either work or fail loudly."""

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Holds off every `replace` and `delete` of a file at the top, in any process."""
        with self._reachable(), _opened(self.root) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            yield

    def _walk(self, folder: Path) -> Iterator[str]:
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            if path.is_dir():
                yield from self._walk(path)
            elif DRAFT not in path.name:
                yield path.relative_to(self.root).as_posix()

    def _copies(self, name: str) -> tuple[Path, ...]:
        # A kill can leave a draft behind, and a draft of a key is a key.
        path = self.root / name
        drafts = tuple(path.parent.glob(f"{path.name}{DRAFT}*"))
        return (path, *drafts) if path.exists() else drafts

    @contextmanager
    def _draft(self, name: str, data: bytes) -> Iterator[Path]:
        """A whole, durable copy beside the target, so that no reader ever sees half a file."""
        draft = self.root / f"{name}{DRAFT}{secrets.token_hex(6)}"
        for folder in reversed(Path(name).parents[:-1]):
            if not (self.root / folder).is_dir():
                (self.root / folder).mkdir(mode=0o700, exist_ok=True)
                _sync((self.root / folder).parent)
        try:
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            yield draft
        finally:
            draft.unlink(missing_ok=True)
        _sync(draft.parent)

    @contextmanager
    def _exclusive(self, name: str) -> Iterator[None]:
        """Keeps a rewrap from putting back a key that is being destroyed. Other folders' files need not wait."""
        folder = (self.root / name).parent
        with _opened(self.root) as root:
            if folder == self.root or not folder.is_dir():
                fcntl.flock(root, fcntl.LOCK_EX)
                yield
                return
            # Release 0.1.0 locks the root for any file.
            fcntl.flock(root, fcntl.LOCK_SH)
            with _opened(folder) as own:
                fcntl.flock(own, fcntl.LOCK_EX)
                yield

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            self.root.stat()
            yield
        except OSError as error:
            raise Unavailable(f"The vault cannot be used: {error.strerror}.") from error


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sync(folder: Path) -> None:
    with _opened(folder) as descriptor:
        os.fsync(descriptor)


def for_each(work: Callable[[N], T], names: Iterable[N]) -> list[T]:
    """A bucket is slow to answer one request, and takes many at once."""
    results: list[T] = []
    remaining = iter(names)
    with ThreadPoolExecutor(THREADS) as pool:
        while batch := list(islice(remaining, BATCH)):
            results.extend(pool.map(work, batch))
    return results
