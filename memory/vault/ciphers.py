"""Ciphertexts and keyed digests. The first byte of each is its format version."""

import os
from collections.abc import Sequence

from cryptography.hazmat.primitives import hashes, hmac
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

FORMAT = b"\x01"
# Of a row that has a key of its own: this byte, the leaf, a nonce, and the output of AES-256-GCM.
LEAF_FORMAT = b"\x02"
LEAF_END = 9
# Of what is sealed under many leaves at once: this byte, a count, that many parts' numbers, a nonce and the output.
JOINT_FORMAT = b"\x03"
NONCE_BYTES = 12
DIGEST_BYTES = 20
NUMBER_BYTES = 8


def derive(secret: bytes, purpose: str) -> bytes:
    return HKDFExpand(hashes.SHA256(), 32, f"keepwell/1/{purpose}".encode()).derive(secret)


def keyed_hash(key: bytes, *parts: str) -> bytes:
    """Each part goes in with its length, so that ("ab", "c") and ("a", "bc") differ."""
    digest = hmac.HMAC(key, hashes.SHA256())
    for part in parts:
        data = part.encode()
        digest.update(len(data).to_bytes(4) + data)
    return digest.finalize()


def digest(key: bytes, *parts: str) -> bytes:
    return FORMAT + keyed_hash(key, *parts)[:DIGEST_BYTES]


class Cipher:
    """AES-256-GCM. A ciphertext opens only in the place that it was made for."""

    def __init__(self, key: bytes, version: bytes = FORMAT) -> None:
        self._aes, self._version = AESGCM(key), version

    def encrypt(self, data: bytes, place: str) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return self._version + nonce + self._aes.encrypt(nonce, data, self._version + place.encode())

    def decrypt(self, ciphertext: bytes, place: str) -> bytes:
        if not ciphertext.startswith(self._version):
            raise ValueError("The ciphertext is of a later format than this release reads.")
        rest = memoryview(ciphertext)[len(self._version) :]
        return self._aes.decrypt(rest[:NONCE_BYTES], rest[NONCE_BYTES:], self._version + place.encode())


def leaf_of(ciphertext: bytes) -> int | None:
    """None in format 1."""
    return int.from_bytes(ciphertext[1:LEAF_END]) if ciphertext[:1] == LEAF_FORMAT else None


def encrypt_under(leaf: int, key: bytes, data: bytes, place: str) -> bytes:
    head, nonce = LEAF_FORMAT + leaf.to_bytes(LEAF_END - 1), os.urandom(NONCE_BYTES)
    return head + nonce + AESGCM(key).encrypt(nonce, data, head + place.encode())


def decrypt_under(key: bytes, ciphertext: bytes, place: str) -> bytes:
    body = LEAF_END + NONCE_BYTES
    return AESGCM(key).decrypt(ciphertext[LEAF_END:body], ciphertext[body:], ciphertext[:LEAF_END] + place.encode())


def joint_head(parts: Sequence[int]) -> bytes:
    return JOINT_FORMAT + b"".join(number.to_bytes(NUMBER_BYTES) for number in (len(parts), *parts))


def parts_of(ciphertext: bytes) -> list[int]:
    if ciphertext[:1] != JOINT_FORMAT:
        raise ValueError("The ciphertext is of a later format than this release reads.")
    count = int.from_bytes(ciphertext[1 : 1 + NUMBER_BYTES])
    starts = range(1 + NUMBER_BYTES, len(ciphertext), NUMBER_BYTES)[:count]
    return [int.from_bytes(ciphertext[start : start + NUMBER_BYTES]) for start in starts]
