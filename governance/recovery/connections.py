"""No request is served through a database connection until the ledger has been applied through it."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakKeyDictionary

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse

from governance.recovery.catchup import catch_up
from governance.recovery.shredded_rows import mend
from memory.access.epochs import INCARNATION
from memory.access.locking import left_unapplied
from memory.api.problems import handle
from memory.base import sql
from memory.base.errors import Refusal, SetupError, Unavailable
from memory.vault.account_keys import met_shredded

# The database that each connection led to when the ledger was last applied through it.
_known: WeakKeyDictionary[object, object] = WeakKeyDictionary()
# The connection that this thread last made sure of.
_checked = threading.local()
# A request that reads a row, and finds its key shredded by a forget meanwhile, is run again.
ATTEMPTS = 3

logger = logging.getLogger(__name__)


def _incarnation() -> object:
    """A pooler keeps a connection open across a failover or a restore. Either of them changes this."""
    return sql.query(f"SELECT {INCARNATION}") if settings.DATABASE_POOLER == "transaction" else None


def catch_up_on_new_connection() -> object:
    """A new connection may lead to a database that was restored or failed over, so the ledger is applied first."""
    connection.ensure_connection()
    raw, incarnation = connection.connection, _incarnation()
    if raw not in _known or _known[raw] != incarnation:
        catch_up(lambda _: False, in_haste=True)
        _known[raw] = incarnation
    _checked.raw = connection.connection
    _catch_up_after_failure()
    return incarnation if connection.connection is _checked.raw else catch_up_on_new_connection()


def _has_reconnected() -> bool:
    """Django replaces a connection that is lost in a transaction, so whoever gets over that error goes on unawares."""
    return connection.connection not in (None, _checked.raw)


def _catch_up_after_failure() -> None:
    if left_unapplied.is_set():
        left_unapplied.clear()
        # Whoever happens to be here must not fail for it. The scheduled catch-up tries again.
        with suppress(Error, Refusal, SetupError):
            catch_up(lambda _: False, in_haste=True)
    while met_shredded.accounts:
        account = met_shredded.accounts.pop()
        try:
            mend(account)
        except (Error, Refusal, SetupError) as error:
            logger.warning("Account %s has shredded rows, and is not yet mended.", account, exc_info=error)
        # Or a row that cannot be mended would keep this going.
        met_shredded.accounts.discard(account)


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def caught_up(request: HttpRequest) -> HttpResponse:
        if request.path in ("/healthz", "/api/v1/docs", "/api/v1/openapi.json"):
            return get_response(request)
        try:
            incarnation = catch_up_on_new_connection()
        except Exception as error:
            return handle(error)
        for _ in range(ATTEMPTS):
            response, has_reconnected = get_response(request), _has_reconnected()
            was_overtaken = response.status_code == 503 and bool(met_shredded.accounts)
            _catch_up_after_failure()
            if not was_overtaken:
                break
        try:
            if response.status_code != 503 and (has_reconnected or _incarnation() != incarnation):
                raise Unavailable("The database changed during the request. Send it again, a write with the same key.")
        except Exception as error:
            return handle(error)
        return response

    return caught_up
