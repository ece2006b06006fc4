"""The certificates of forgets."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from governance.api.erasures import Signature
from governance.certificates import certificate_of, forget_named, forgets_of, summary_of
from memory.access import accounts
from memory.api import reading
from memory.api.answers import Described, Page
from memory.api.commits import ReceiptQuery
from memory.api.endpoints import Endpoint, answer, documented
from memory.api.memories import AccountPage
from memory.base.errors import NotFound
from memory.commits import receipts
from memory.commits.forget import FORGETS
from memory.commits.requests import ForAccount
from memory.models import Scope


class ShreddedRows(Described):
    name: str
    count: int


class ShreddedKeys(Described):
    destroyed: int
    """The keys of this forget's rows that were read back as gone. A row in format 1 has none of its own."""
    remaining: int
    """The keys that the vault still yields, of any row that the account had lost by then."""
    files_with_old_versions: int
    """The keyring's files of which a versioned bucket refuses to delete old versions."""


class Certificate(Described):
    format: int
    type: Literal["forget"]
    id: UUID
    status: Literal["verified", "failed"]
    namespace: str
    account_ref: UUID
    generation: int
    action: Literal["forget", "forget_about"]
    requested_by: str | None
    """As in the audit log. Null if a restore lost that event."""
    forgotten_at: datetime
    checked_at: datetime
    memories: list[UUID]
    shortened: list[UUID]
    """The kept messages that lost sentences, and stay."""
    rows: list[ShreddedRows]
    """The rows whose keys it destroyed."""
    keys: ShreddedKeys
    vectors: Literal["encrypted", "masked"]
    """`masked` if any of it may ever have had a masked vector, which older backups then keep."""
    in_format_1_backups: bool
    """Whether backups from before the upgrade to format 2 may still hold it, under a key that the vault has."""
    checked: list[str]
    kept: list[str]
    outside: list[str]
    """What this forget cannot reach, in this deployment."""
    signature: Signature


class ForgetInfo(Described):
    id: UUID
    """That of its certificate."""
    at: datetime
    memories: int
    by_description: bool


class ForgetPage(Page):
    results: list[ForgetInfo]


class Certificates(Endpoint):
    @documented(
        "get_certificate",
        "Get a forget's certificate",
        tag="Governance",
        query=ReceiptQuery,
        answers=Certificate,
        problems=[404],
    )
    def get(self, request: Request) -> HttpResponse:
        """By the Idempotency-Key of the forget's commit. The vault is read again each time, and the result signed."""
        self.caller.require(Scope.READ, Scope.WRITE, Scope.GOVERN)
        query = reading.query(request, ReceiptQuery)
        address = self.caller.address(query.account)
        receipt, account = receipts.look_up(address, query.key).receipt, accounts.unsealed(address.ref)
        assert account
        if receipt.action not in FORGETS or receipt.outcome != "forgotten":
            raise NotFound(f"key: its commit ({receipt.action}, {receipt.outcome}) forgot nothing.")
        return answer(certificate_of(account, receipt))


class Forgets(Endpoint):
    @documented("list_forgets", "List an account's forgets", tag="Governance", query=AccountPage, answers=ForgetPage)
    def get(self, request: Request) -> HttpResponse:
        """Oldest first. Among them are those of staff and of the person, whose commits' keys no caller knows."""
        self.caller.require(Scope.GOVERN)
        query = reading.query(request, AccountPage)
        account, start = accounts.unsealed(self.caller.address(query.account).ref), query.cursor or 0
        forgets = forgets_of(account).reverse()[start : start + query.limit + 1] if account else ()
        return answer(query.page([*enumerate(forgets, start + 1)], lambda row: row[0], lambda row: summary_of(row[1])))


class OneCertificate(Endpoint):
    @documented(
        "get_certificate_by_id",
        "Get a certificate by its id",
        tag="Governance",
        query=ForAccount,
        answers=Certificate,
        problems=[404],
    )
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """`GET /forgets` has the ids."""
        self.caller.require(Scope.GOVERN)
        account = accounts.unsealed(self.caller.address(reading.query(request, ForAccount).account).ref)
        if account is None:
            raise NotFound("There is no such certificate.")
        return answer(certificate_of(account, forget_named(account, id)))
