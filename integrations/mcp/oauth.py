"""MCP as an OAuth protected resource: it says whose access tokens it takes, and turns one into a grant.

The address decides the namespace, and the token's audience is that address, so no claim can choose another.
"""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.conf import settings

from governance.access.provider_settings import ProtectedResource
from integrations.mcp.grants import Grant, LacksScope
from memory.access import accounts
from memory.access.accounts import Address
from memory.base.errors import Invalid, PartitionErased, Refusal, SetupError, Unauthenticated
from memory.base.values import validated
from memory.commits.requests import ForAccount
from memory.models import Namespace, Scope

METADATA_PATH = "/.well-known/oauth-protected-resource"
# RFC 9068's type. Many providers still say no more than "JWT", of access tokens and ID tokens alike.
ACCESS_TYPE = "at+jwt"
CLAIMS_OF_ID_TOKENS = {"nonce", "at_hash", "c_hash"}


class InvalidToken(Unauthenticated):
    def __init__(self, why: object) -> None:
        super().__init__(f"Authorization: the access token {why}.")


@dataclass(frozen=True)
class Resource:
    namespace: str
    options: ProtectedResource

    @classmethod
    def at(cls, path: str) -> "Resource | None":
        return next((cls(name, each) for name, each in settings.MCP_OAUTH.items() if each.path == path), None)

    @property
    def url(self) -> str:
        return f"{settings.PUBLIC_URL}{self.options.path}"

    @property
    def scopes(self) -> dict[Scope, str]:
        return {Scope.READ: self.options.read_scope, Scope.WRITE: self.options.write_scope}

    def metadata(self) -> dict[str, Any]:
        """RFC 9728."""
        return {
            "resource": self.url,
            "resource_name": "Keepwell",
            "authorization_servers": [self.options.issuer],
            "scopes_supported": list(dict.fromkeys(self.scopes.values())),
            "bearer_methods_supported": ["header"],
        }

    def challenge(self, refusal: Refusal) -> str:
        """RFC 6750. A request with no token gets no error code."""
        needed = refusal.needed if isinstance(refusal, LacksScope) else self.scopes
        fields = {
            "resource_metadata": f"{settings.PUBLIC_URL}{METADATA_PATH}{self.options.path}",
            "scope": " ".join(dict.fromkeys(self.scopes[each] for each in needed)),
        }
        if isinstance(refusal, LacksScope | InvalidToken):
            fields["error"] = "insufficient_scope" if isinstance(refusal, LacksScope) else "invalid_token"
            fields["error_description"] = refusal.detail.removeprefix("Authorization: ")
        return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items())

    def grant(self, token: str) -> Grant:
        from governance.access.issuers import BadToken, claim, issuer_at  # Its libraries are slow to import.

        try:
            signed = issuer_at(self.options.issuer).verify(token, self.options.audience_at(settings.PUBLIC_URL))
        except BadToken as fault:
            raise InvalidToken(fault) from None
        claims = signed.claims
        if not _is_access_token(signed.header, claims):
            raise InvalidToken("is an ID token, or another JWT that grants no access")
        client = str(claims.get("client_id") or claims.get("azp") or claims.get("cid") or "")
        account = self._account(claim(claims, self.options.account_claim), claims, client)
        scopes = [scope for scope, name in self.scopes.items() if name in _scopes_in(claims)]
        if not scopes:
            raise LacksScope("Authorization: the access token has no scope of this service.", tuple(self.scopes))
        issued_at = datetime.fromtimestamp(max(claims["iat"], 0), UTC)
        # A client may choose its own id, so the audit log gets only a hash of it.
        client_mark = hashlib.sha256(client.encode(errors="replace")).hexdigest()[:8]
        grant = Grant.of_token(Address.of(self._namespace(), account), scopes, client_mark, issued_at)
        known = accounts.find(grant.address.ref)
        # People may choose their own names, and one who chose a handbook's would own its page.
        if known and known.shared:
            raise InvalidToken("names a shared account, which is no person's")
        try:
            grant.check_not_erased(known)
        except PartitionErased:
            # A 401, so that the client gets a new token. Each call checks again, for an erasure that comes meanwhile.
            raise InvalidToken("was issued before the account was erased") from None
        return grant

    def _account(self, value: object, claims: dict[str, Any], client: str) -> str:
        if client and value == client:
            raise InvalidToken("is a client's own, and names no person")
        if self.options.account_claim == "email" and claims.get("email_verified", True) not in (True, "true"):
            raise InvalidToken("has an email address that is not verified")
        try:
            return validated(
                ForAccount.model_validate, {"account": str(value) if type(value) is int else value}
            ).account
        except Invalid:
            raise InvalidToken("has no account's name, of 1 to 200 characters, in the claim for it") from None

    def _namespace(self) -> Namespace:
        namespace = Namespace.objects.filter(name=self.namespace).first()
        if namespace is None:
            raise SetupError(
                f"KEEPWELL_MCP_OAUTH names the namespace {self.namespace}, and there is none of that name."
            )
        if namespace.erased_at:
            raise InvalidToken("is of a namespace that was erased")
        return namespace


def _is_access_token(header: dict[str, Any], claims: dict[str, Any]) -> bool:
    stated = str(header.get("typ", "jwt")).lower().removeprefix("application/")
    looks_like_one = bool({"scope", "scp"} & claims.keys()) and not CLAIMS_OF_ID_TOKENS & claims.keys()
    return stated == ACCESS_TYPE or (stated == "jwt" and looks_like_one)


def _scopes_in(claims: dict[str, Any]) -> list[Any]:
    granted = claims.get("scope") or claims.get("scp")
    return granted.split() if isinstance(granted, str) else granted if isinstance(granted, list) else []
