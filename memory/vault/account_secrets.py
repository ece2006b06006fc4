"""What the vault holds under an account's name, and its two formats."""

import os
import struct
from dataclasses import dataclass, replace
from typing import Self

from memory.base.errors import SetupError
from memory.vault.ciphers import derive
from memory.vault.keyring import KEY_BYTES, Keyring

FORMAT = 2
# The format, `keyring_since`, the three keys that stay, and the length of the format 1 key. The trunk follows that key.
HEAD = struct.Struct(f">Bd{KEY_BYTES}s{KEY_BYTES}s{KEY_BYTES}sB")


@dataclass(frozen=True, repr=False)
class AccountSecrets:
    digests: bytes
    mutes: bytes
    mask: bytes
    # The one key of all rows in format 1. Empty if the account never had it, or has given it up.
    first_format: bytes = b""
    # The keyring, without the parts that have files of their own.
    trunk: Keyring | None = None
    # Rows from before this time were once in format 1.
    keyring_since: float = 0

    @classmethod
    def new(cls) -> Self:
        digests, mutes, mask, root = (os.urandom(KEY_BYTES) for _ in range(4))
        return cls(digests, mutes, mask, trunk=Keyring.of(root))

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        """Format 1 is one random secret, from which the keys are derived."""
        if len(data) == KEY_BYTES:
            digests, mutes, mask = (derive(data, purpose) for purpose in ("digests", "joined", "vectors"))
            return cls(digests, mutes, mask, derive(data, "content"))
        if data[0] != FORMAT:
            raise SetupError("An account's key is of a later format than this release reads.")
        _, since, digests, mutes, mask, length = HEAD.unpack_from(data)
        rest = data[HEAD.size :]
        return cls(digests, mutes, mask, rest[:length], Keyring.unpack(rest[length:]), since)

    def pack(self) -> bytes:
        assert self.trunk
        head = HEAD.pack(FORMAT, self.keyring_since, self.digests, self.mutes, self.mask, len(self.first_format))
        return head + self.first_format + self.trunk.pack()

    def with_keyring(self, now: float) -> Self:
        """Its root is random, so that no old copy of the vault leads to it."""
        return self if self.trunk else replace(self, trunk=Keyring.of(os.urandom(KEY_BYTES)), keyring_since=now)

    def is_behind(self, other: "AccountSecrets") -> bool:
        """Whether the other has gained a keyring, or lost a key, that this one has not."""
        if self.trunk is None or other.trunk is None:
            return other.trunk is not None
        return not other.trunk.covers(self.trunk) or (bool(self.first_format) and not other.first_format)
