"""Exporting an account."""

import logging
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from rest_framework.request import Request

from governance.export.streaming import export_account
from memory.accounts import Address
from memory.api import reading
from memory.api.answers import Described
from memory.api.endpoints import Endpoint, documented
from memory.api.problems import as_refusal
from memory.commits.requests import ForAccount
from memory.models import Scope

logger = logging.getLogger(__name__)


class AccountExport(Described):
    format: Literal["keepwell-export"]
    version: int
    namespace: str
    account: str
    account_ref: UUID
    generation: int
    records: list[dict[str, Any]]
    """One a line. Each names its type in `record`."""
    sha256: str
    """Of every line before this one, which is the last."""


def download(address: Address, actor: str) -> StreamingHttpResponse:
    """The export as an attachment, for any view that has authorised its caller."""
    headers = {"Content-Disposition": 'attachment; filename="keepwell-export.json"', "Cache-Control": "no-store"}
    return StreamingHttpResponse(_until_failure(export_account(address, actor)), "application/json", headers=headers)


def _until_failure(chunks: Generator[bytes, None, None]) -> Iterator[bytes]:
    with closing(chunks):
        try:
            yield from chunks
        except Exception as error:
            # The status has been sent, and the web server would log the error's own words. The document stays open.
            refusal = as_refusal(error)
            logger.warning("An export was cut short: %s", refusal.code)
            yield f"This export is incomplete. {refusal.detail}\n".encode()


class Export(Endpoint):
    @documented("export", "Export an account", tag="Governance", query=ForAccount, answers=AccountExport)
    def get(self, request: Request) -> StreamingHttpResponse:
        """All that is held about the account, streamed. An answer that was cut short is not valid JSON."""
        self.caller.require(Scope.GOVERN)
        return download(self.caller.address(reading.query(request, ForAccount).account), self.caller.name)
