"""A copy of a packed file in which one can seek. It is on disk, under a key that dies with the process."""

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

BLOCK = 16


@contextmanager
def scratch_copy(stream: IO[bytes]) -> Iterator[BinaryIO]:
    key = os.urandom(32)
    with tempfile.TemporaryFile() as disk:
        cipher = _cipher_at(key, 0)
        while piece := stream.read(2**20):
            disk.write(cipher.update(piece))
        disk.seek(0)
        yield io.BufferedReader(_Decrypting(disk, key))


def _cipher_at(key: bytes, offset: int) -> CipherContext:
    """In counter mode, encrypting and decrypting are the same, and either can start anywhere."""
    block, within = divmod(offset, BLOCK)
    cipher = Cipher(algorithms.AES(key), modes.CTR(block.to_bytes(BLOCK))).encryptor()
    cipher.update(bytes(within))
    return cipher


class _Decrypting(io.RawIOBase):
    def __init__(self, disk: IO[bytes], key: bytes) -> None:
        self._disk, self._key = disk, key

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._disk.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        plain = _cipher_at(self._key, self._disk.tell()).update(self._disk.read(len(buffer)))
        buffer[: len(plain)] = plain
        return len(plain)
