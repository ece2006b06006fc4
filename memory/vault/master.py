"""The master key, which only wraps the other keys."""

import base64
import binascii
import os

from cryptography.exceptions import InvalidTag
from django.conf import settings

from memory.errors import SetupError
from memory.vault.ciphers import Cipher
from memory.vault.stores import FolderStore


def new_master_key() -> str:
    return base64.b64encode(os.urandom(32)).decode()


def configured_master_keys() -> str:
    if settings.MASTER_KEY:
        return str(settings.MASTER_KEY)
    return str(settings.MASTER_KEY_FILE.read_text()) if settings.MASTER_KEY_FILE.exists() else ""


def generate_master_key_file() -> None:
    path = settings.MASTER_KEY_FILE
    FolderStore(path.parent).create(path.name, f"{new_master_key()}\n".encode())


class MasterKey:
    """Wraps with the first configured key and unwraps with any of them, so that keys can be rotated while serving."""

    def __init__(self, configured: str) -> None:
        try:
            keys = [base64.b64decode(key, validate=True) for key in configured.replace(",", " ").split()]
        except (binascii.Error, ValueError):
            keys = []
        if not keys or any(len(key) != 32 for key in keys):
            raise SetupError("The master key must be 32 bytes in base64, as `openssl rand -base64 32` prints them.")
        self._ciphers = [Cipher(key) for key in keys]

    @classmethod
    def load(cls) -> "MasterKey":
        configured = configured_master_keys()
        if not configured:
            raise SetupError(
                f"The vault's master key is missing: set KEEPWELL_MASTER_KEY or put {settings.MASTER_KEY_FILE} back."
            )
        return cls(configured)

    def wrap(self, secret: bytes, name: str) -> bytes:
        return self._ciphers[0].encrypt(secret, name)

    def unwrap(self, wrapped: bytes, name: str) -> bytes:
        for cipher in self._ciphers:
            try:
                return cipher.decrypt(wrapped, name)
            except (InvalidTag, ValueError):
                continue
        raise SetupError(
            f"The master key does not open the vault's {name}: it is the wrong key or the file is damaged."
        )
