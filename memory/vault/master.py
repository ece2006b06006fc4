"""The master key, which only wraps the other keys."""

import base64
import binascii
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from cryptography.exceptions import InvalidTag
from django.conf import settings

from memory.base.errors import SetupError
from memory.vault.ciphers import FORMAT, Cipher
from memory.vault.stores import FolderStore

# Of a wrapped file that is more than one key. Release 0.1.0 refuses it, and would else take it all for one key.
KEYRING_FORMAT = b"\x02"


def new_master_key() -> str:
    return base64.b64encode(os.urandom(32)).decode()


def configured_master_keys() -> str:
    if settings.MASTER_KEY:
        return str(settings.MASTER_KEY)
    try:
        return str(settings.MASTER_KEY_FILE.read_text(errors="replace"))
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise SetupError(f"Cannot read the master key in {settings.MASTER_KEY_FILE}: {error.strerror}.") from error


def master_key_file() -> tuple[FolderStore, str]:
    path = settings.MASTER_KEY_FILE.resolve()
    return FolderStore(path.parent), path.name


def generate_master_key_file() -> None:
    folder, name = master_key_file()
    folder.make_root()
    folder.create(name, f"{new_master_key()}\n".encode())


@contextmanager
def held_master_key() -> Iterator["MasterKey"]:
    """The key to wrap with. A rotation of the file waits, or it could miss what is wrapped here and drop its key."""
    in_file = not settings.MASTER_KEY and settings.MASTER_KEY_FILE.exists()
    with master_key_file()[0].unchanged() if in_file else nullcontext():
        yield MasterKey.load()


class MasterKey:
    """Wraps with the first configured key and unwraps with any of them, so that keys can be rotated while serving."""

    def __init__(self, configured: str) -> None:
        self.listed = configured.replace(",", " ").split()
        try:
            keys = [base64.b64decode(key, validate=True) for key in self.listed]
        except (binascii.Error, ValueError):
            keys = []
        if not keys or any(len(key) != 32 for key in keys):
            raise SetupError("The master key must be 32 bytes in base64, as `openssl rand -base64 32` prints them.")
        self._ciphers = [Cipher(key, version) for key in keys for version in (FORMAT, KEYRING_FORMAT)]

    @classmethod
    def load(cls) -> "MasterKey":
        configured = configured_master_keys()
        if not configured:
            raise SetupError(
                f"The vault's master key is missing: set KEEPWELL_MASTER_KEY or put {settings.MASTER_KEY_FILE} back."
            )
        return cls(configured)

    def wrap(self, secret: bytes, name: str) -> bytes:
        return self._ciphers[len(secret) != 32].encrypt(secret, name)

    def is_current(self, wrapped: bytes, name: str) -> bool:
        """Whether the first key is the one that wrapped it."""
        try:
            self._ciphers[wrapped[:1] == KEYRING_FORMAT].decrypt(wrapped, name)
        except (InvalidTag, ValueError):
            return False
        return True

    def unwrap(self, wrapped: bytes, name: str) -> bytes:
        for cipher in self._ciphers:
            try:
                return cipher.decrypt(wrapped, name)
            except (InvalidTag, ValueError):
                continue
        raise SetupError(
            f"The master key does not open the vault's {name}: it is the wrong key or the file is damaged."
        )
