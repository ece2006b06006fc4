"""Erasures, their reports, and the keys that sign them."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from django.http import HttpResponse
from pydantic import AfterValidator, Field, RootModel
from rest_framework.request import Request

from governance import signing
from governance.erasure.reports import erasures_in, report_of
from governance.erasure.requests import dry_run, request_erasure
from governance.models import Erasure, ErasureStatus
from memory.access import spanning_keys
from memory.access.credentials import Caller
from memory.access.spanning_keys import SpanningCaller
from memory.api import reading
from memory.api.answers import Described, Page
from memory.api.endpoints import IDEMPOTENCY_KEY, Endpoint, answer, documented
from memory.api.paging import Paged
from memory.base.errors import NotFound
from memory.base.values import AccountName, Flag, Instant, validated
from memory.commits.requests import ForAccount
from memory.models import Scope


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("must be one line of printable characters")
    return text


Ticket = Annotated[str, Field(strict=True, max_length=200), AfterValidator(_one_line)]


class ErasureRequest(ForAccount):
    sealed: Flag
    """True closes the account for good. False lets it start again, empty. No request unseals."""
    reference: Ticket | None = None
    """Such as a ticket number. It stays readable in the report, so keep personal data out of it."""
    issued_at: Instant | None = None
    """When it was first asked for. An unsealed erasure that was issued before the latest one is refused."""
    dry_run: Flag = False
    """Only count what would go. It changes nothing, and needs no Idempotency-Key."""


class ErasuresQuery(Paged):
    account: AccountName | None = None
    """Without it, those of every account that the key reaches."""


class Store(Described):
    name: str
    removed: int
    remaining: int | None
    """Null until the store has been read again."""


class SigningKey(Described):
    algorithm: Literal["Ed25519"]
    key_id: str
    public_key: str
    """32 bytes in base64."""


class Signature(SigningKey):
    value: str
    """In base64, over the report without `signature` in the canonical form of RFC 8785."""


class Report(Described):
    format: int
    id: UUID
    status: ErasureStatus
    namespace: str
    account_ref: UUID
    generation: int
    sealed: bool
    reference: str | None
    requested_by: str
    requested_at: datetime
    finished_at: datetime | None
    stores: list[Store]
    vectors: Literal["encrypted", "masked"] | None = None
    """`masked` if the account ever had masked vectors. Null if it held nothing, and missing in a report of 0.1.0."""
    checked: list[str]
    kept: list[str]
    """The content-free stubs that stay."""
    outside: list[str]
    """What an erasure cannot reach."""
    signature: Signature | None


class ErasurePreview(Described):
    dry_run: Literal[True]
    account_ref: UUID
    sealed: bool
    stores: list[Store]
    """Under `remaining`, what an erasure would remove."""
    outside: list[str]


class ReportOrPreview(RootModel[Report | ErasurePreview]):
    pass


class ReportPage(Page):
    results: list[Report]


class SigningKeyPage(Page):
    results: list[SigningKey]


class Erasures(Endpoint):
    @documented(
        "erase",
        "Erase an account",
        tag="Governance",
        body=ErasureRequest,
        headers=[IDEMPOTENCY_KEY],
        answers={200: ReportOrPreview, 202: Report},
        examples={"For good": {"account": "ada", "sealed": True, "reference": "DSR-1042"}},
    )
    def post(self, request: Request) -> HttpResponse:
        """The account is fenced when this answers: 200 with the signed report, or 202 while the rest runs."""
        self.caller.require(Scope.GOVERN)
        body = validated(ErasureRequest.model_validate, reading.json_object(request))
        address = self.caller.address(body.account)
        if body.dry_run:
            return answer(dry_run(address, body.sealed))
        key = reading.idempotency_key(request)
        erasure = request_erasure(
            address,
            key,
            sealed=body.sealed,
            actor=self.caller.name,
            reference=body.reference or "",
            issued_at=body.issued_at,
        )
        response = answer(report_of(erasure), 202 if erasure.status == ErasureStatus.RUNNING else 200)
        response["Location"] = f"{request.path}/{erasure.id}"
        return response

    @documented("list_erasures", "List erasures", tag="Governance", query=ErasuresQuery, answers=ReportPage)
    def get(self, request: Request) -> HttpResponse:
        """An account's are found by its name, although that is no longer stored. Oldest first."""
        self.caller.require(Scope.GOVERN)
        query = reading.query(request, ErasuresQuery)
        ref = self.caller.key.account_ref if query.account is None else self.caller.address(query.account).ref
        start = query.cursor or 0
        numbered = list(enumerate(erasures_in(self.caller.namespace, ref)[start : start + query.limit + 1], start + 1))
        return answer(query.page(numbered, lambda row: row[0], lambda row: report_of(row[1])))


class OneErasure(Endpoint):
    @documented("get_erasure", "Read an erasure's report", tag="Governance", answers=Report, problems=[404])
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """While the status is `running` it shows progress, and has no signature."""
        self.caller.require(Scope.GOVERN)
        erasure = Erasure.objects.filter(id=id, namespace=self.caller.namespace).select_related("namespace").first()
        if erasure is None or self.caller.key.account_ref not in (None, erasure.account_ref):
            raise NotFound(f"id: there is no erasure {id}.")
        return answer(report_of(erasure))


class SigningKeys(Endpoint):
    def identify(self, secret: str) -> Caller | SpanningCaller:
        """Once a namespace is erased, only a key that spans namespaces is left to ask."""
        return spanning_keys.holder_of(secret) or super().identify(secret)

    @documented("list_signing_keys", "List the keys that sign reports", tag="Governance", answers=SigningKeyPage)
    def get(self, request: Request) -> HttpResponse:
        """Every public key that has signed a report or a certificate. An auditor needs nothing else to check one."""
        if isinstance(request.auth, Caller):
            request.auth.require(Scope.GOVERN)
        return answer({"results": signing.public_keys(), "next": None})
