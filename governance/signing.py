"""Ed25519 signatures on reports and certificates."""

import base64
import hashlib
import json
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from memory.base.errors import Unavailable
from memory.vault.keys import get_vault

FOLDER = "keys/signing/"
ALGORITHM = "Ed25519"


def signed_bytes(report: dict[str, Any]) -> bytes:
    """All but the signature, as RFC 8785 would write it: a report has only ASCII names and whole numbers."""
    body = {name: value for name, value in report.items() if name != "signature"}
    return json.dumps(body, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def sign(report: dict[str, Any]) -> dict[str, Any]:
    key = _private_keys()[-1]
    return report | {"signature": _describe(key.public_key()) | {"value": _base64(key.sign(signed_bytes(report)))}}


def is_signed_by(report: dict[str, Any], public_key: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key, validate=True))
        described = dict(report["signature"])
        key.verify(base64.b64decode(described.pop("value"), validate=True), signed_bytes(report))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        return False
    return described == _describe(key)


def public_keys() -> list[dict[str, str]]:
    return [_describe(key.public_key()) for key in _private_keys()]


def _private_keys() -> list[Ed25519PrivateKey]:
    """Oldest first. The first is made when it is first needed, and none is ever removed."""
    vault = get_vault()
    if not (names := list(vault.store.list(FOLDER))):
        names = [f"{FOLDER}0001"]
        vault.create_secret(names[0])
    secrets = [secret for name in names if (secret := vault.secret(name))]
    if len(secrets) < len(names):
        raise Unavailable("A signing key is not in the vault.")
    return [Ed25519PrivateKey.from_private_bytes(secret) for secret in secrets]


def _describe(key: Ed25519PublicKey) -> dict[str, str]:
    raw = key.public_bytes_raw()
    return {"algorithm": ALGORITHM, "key_id": hashlib.sha256(raw).hexdigest()[:32], "public_key": _base64(raw)}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
