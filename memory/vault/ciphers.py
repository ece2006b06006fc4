"""Ciphertexts and keyed digests. The first byte of each is its format version."""

import os

from cryptography.hazmat.primitives import hashes, hmac
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

FORMAT = b"\x01"
# Of a row that has a key of its own: this byte, the leaf, a nonce, and the output of AES-256-GCM.
LEAF_FORMAT = b"\x02"
LEAF_END = 9
NONCE_BYTES = 12
DIGEST_BYTES = 20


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
        version, nonce, body = ciphertext[:1], ciphertext[1 : 1 + NONCE_BYTES], ciphertext[1 + NONCE_BYTES :]
        if version != self._version:
            raise ValueError("The ciphertext is of a later format than this release reads.")
        return self._aes.decrypt(nonce, body, version + place.encode())


def leaf_of(ciphertext: bytes) -> int | None:
    """None in format 1."""
    return int.from_bytes(ciphertext[1:LEAF_END]) if ciphertext[:1] == LEAF_FORMAT else None


def encrypt_under(leaf: int, key: bytes, data: bytes, place: str) -> bytes:
    head, nonce = LEAF_FORMAT + leaf.to_bytes(LEAF_END - 1), os.urandom(NONCE_BYTES)
    return head + nonce + AESGCM(key).encrypt(nonce, data, head + place.encode())


def decrypt_under(key: bytes, ciphertext: bytes, place: str) -> bytes:
    body = LEAF_END + NONCE_BYTES
    return AESGCM(key).decrypt(ciphertext[LEAF_END:body], ciphertext[body:], ciphertext[:LEAF_END] + place.encode())
