"""What someone can read who has copies of the database's bytes, today's vault and the master key, and no ledger.

It shares no code with the product's keyring, and checks no tags: a key that turns any bytes into the text is enough.
"""

import hmac
import re
import struct
import subprocess

import psycopg
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from memory.vault.keys import get_vault

PAGE, PAGE_HEADER, SEGMENT_HEADER = 8192, 24, 40
LONGEST = 1500


def expand(key, purpose):
    return hmac.digest(key, f"keepwell/1/{purpose}".encode() + b"\x01", "sha256")


def keys_in_the_vault(owner=""):
    """Every key that stands alone, and every node of a keyring as its first leaf, height and key."""
    vault, keys, packed, digest_keys = get_vault(), [], [], {}
    for name in (name for name in vault.store.list("keys/") if owner in name):
        data = vault.secret(name)
        if name.startswith("keys/parts/"):
            cipher, number = AESGCM(expand(digest_keys[name.split("/")[3]], "parts")), int(name.split("/")[4], 16)
            packed.append(cipher.decrypt(data[1:13], data[13:], b"\x01%d" % number)[128:])
        elif len(data) == 32:
            keys += [data, expand(data, "content")]
        else:
            digest_keys[name.split("/")[3]] = data[9:41]
            keys += filter(None, [data[9:41], data[41:73], data[73:105], data[106 : 106 + data[105]]])
            packed.append(data[106 + data[105] :])
    return keys, [node for each in packed for node in struct.iter_unpack(">QB32s", each)]


def _down(node, leaf):
    _, height, key = node
    for level in reversed(range(height)):
        key = hmac.digest(key, b"keepwell/2/children\x01", "sha512")[32 * (leaf >> level & 1) :][:32]
    return key


def _decrypted(key, nonce, body):
    return Cipher(algorithms.AES(key), modes.CTR(nonce + (2).to_bytes(4))).decryptor().update(body)


def readable(data, epoch):
    """All that any key makes of each ciphertext of this epoch, or of format 1 if `data` is a list of values."""
    keys, nodes = keys_in_the_vault()
    keys += [key for _, _, key in nodes]
    found, tried = [], set()
    for value in data if isinstance(data, list) else ():
        if value[:1] == b"\x01" and len(value) > 29:
            found += [_decrypted(key, value[1:13], value[13:]) for key in keys]
    data = b"".join(data) if isinstance(data, list) else data
    for match in re.finditer(re.escape(b"\x02" + (epoch << 29).to_bytes(8)[:4]), data):
        at = match.start()
        leaf, nonce, body = int.from_bytes(data[at + 1 : at + 9]), data[at + 9 : at + 21], data[at + 21 : at + LONGEST]
        if len(nonce) == 12 and nonce not in tried:
            tried.add(nonce)
            derived = [_down(node, leaf) for node in nodes if node[0] <= leaf < node[0] + (1 << node[1])]
            found += [_decrypted(key, nonce, body) for key in (*derived, *keys)]
    return b"".join(found)


def jointly_readable(value, account):
    """All that the account's keys make of a snapshot, with the nodes that are left in its parts."""
    count, (keys, nodes) = int.from_bytes(value[1:9]), keys_in_the_vault(account.hex)
    starts = [int.from_bytes(value[9 + 8 * n :][:8]) << 10 for n in range(count)]
    nonce, body = value[9 + 8 * count :][:12], value[21 + 8 * count :]
    texts = [b"joint", *(b"".join(_nodes_of_the_part(nodes, start)).hex().encode() for start in starts)]
    message = b"".join(len(text).to_bytes(4) + text for text in texts)
    return b"".join(_decrypted(hmac.digest(key, message, "sha256"), nonce, body) for key in keys)


def _nodes_of_the_part(nodes, start):
    for first, height, key in sorted(nodes):
        if height > 10 and first <= start < first + (1 << height):
            yield struct.pack(">QB32s", start, 10, _down((first, height - 10, key), start >> 10))
        elif start <= first < start + 1024:
            yield struct.pack(">QB32s", first, height, key)


def dumped_values(database_url):
    """Every binary value in a plain dump."""
    dump = subprocess.run(["pg_dump", database_url], check=True, capture_output=True).stdout
    return [bytes.fromhex(each.decode()) for each in re.findall(rb"\\\\x([0-9a-f]+)", dump)]


def remainders():
    store = get_vault().store
    return [store.get(name).data for name in store.list("remainders/")]


class WriteAheadLog:
    """From its making on."""

    def __init__(self, server_url):
        self.url = server_url
        with psycopg.connect(server_url, autocommit=True) as admin:
            (self.first,) = admin.execute("SELECT pg_walfile_name(pg_switch_wal() + 1)").fetchone()

    def read(self):
        with psycopg.connect(self.url, autocommit=True) as admin:
            (last,) = admin.execute("SELECT pg_walfile_name(pg_switch_wal())").fetchone()
            files = "SELECT pg_read_binary_file('pg_wal/' || name) FROM pg_ls_waldir() WHERE name BETWEEN %s AND %s"
            segments = [data for (data,) in admin.execute(files + " ORDER BY name", [self.first, last], binary=True)]
        return b"".join(
            segment[at + (PAGE_HEADER if at else SEGMENT_HEADER) : at + PAGE]
            for segment in segments
            for at in range(0, len(segment), PAGE)
        )
