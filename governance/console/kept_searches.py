"""What was typed into a search, kept so that Back and reload find it again.

It is content, so it is in no address. The session holds it encrypted, and the address holds a random token. Opening
it takes both, and the account's key.
"""

import base64
import json
import secrets
from typing import Any

from governance.console.visits import StaffVisit
from memory.access.credentials import hash_secret
from memory.models import Account

MOST_KEPT = 30
PLACE = "search"


def keep(visit: StaffVisit, account: Account, typed: dict[str, Any]) -> str:
    """Returns the token for the address."""
    token, session = secrets.token_hex(16), visit.request.session
    sealed = account.key.joined_with(token.encode()).encrypt(json.dumps(typed).encode(), PLACE)
    session["searches"] = [
        *session.get("searches", [])[1 - MOST_KEPT :],
        [_name(account, token), base64.b64encode(sealed).decode()],
    ]
    return token


def kept(visit: StaffVisit, account: Account) -> dict[str, Any] | None:
    """What the address names: nothing if it names no search, and None if that is no longer kept."""
    if not (token := visit.request.GET.get("search")):
        return {}
    sealed = dict(visit.request.session.get("searches", [])).get(_name(account, token))
    if sealed is None or not account.has_key:
        return None
    return dict(json.loads(account.key.joined_with(token.encode()).decrypt(base64.b64decode(sealed), PLACE)))


def _name(account: Account, token: str) -> str:
    return hash_secret(f"{account.id}/{account.generation}/{token}").hex()[:32]
