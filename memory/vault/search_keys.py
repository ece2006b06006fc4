"""The keys of searches' words. Each name tells when its key expires, since a restored database may not know of it."""

import re
from datetime import datetime
from uuid import UUID

from memory.vault.stores import Store

SEARCH_KEYS = "keys/searches/"
NAME = re.compile(rf"{SEARCH_KEYS}([0-9]+)-[0-9a-f]{{32}}")


def search_key_name(search: UUID, expires_at: datetime) -> str:
    return f"{SEARCH_KEYS}{int(expires_at.timestamp())}-{search.hex}"


def destroy_expired(store: Store, now: datetime) -> None:
    for name in list(store.list(SEARCH_KEYS)):
        if (match := NAME.fullmatch(name)) and int(match[1]) < int(now.timestamp()):
            store.delete(name)
