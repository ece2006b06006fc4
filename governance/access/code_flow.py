"""OpenID Connect's authorization code flow, with PKCE: where to send a browser, and who comes back."""

import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc.errors import ClaimError

from governance.access.identities import Person
from governance.access.issuers import CLOCK_SKEW_SECONDS, TIMEOUT_SECONDS, BadToken, cause_of, claim, issuer_at
from governance.access.provider_settings import StaffProvider
from memory.base.errors import Forbidden

# OpenID Connect allows up to 255 ASCII characters.
SUBJECT = re.compile(r"[ -~]{1,255}")


def _random() -> str:
    return secrets.token_urlsafe(32)


@dataclass(frozen=True)
class Attempt:
    """What one browser keeps while it is at the provider."""

    next: str
    # Whether the provider must ask who they are, even if it remembers.
    afresh: bool
    # Attempts sort by it, the oldest first.
    state: str = field(default_factory=lambda: f"{time.time_ns():x}-{_random()}")
    nonce: str = field(default_factory=_random)
    verifier: str = field(default_factory=_random)


class CodeFlow:
    def __init__(self, provider: StaffProvider, redirect_uri: str) -> None:
        self.provider, self.redirect_uri = provider, redirect_uri
        self.issuer = issuer_at(provider.issuer)
        self.metadata = self.issuer.published().metadata
        if not (self.metadata.authorization_endpoint and self.metadata.token_endpoint):
            raise self.issuer.down("its metadata lacks authorization_endpoint or token_endpoint")

    def address(self, attempt: Attempt) -> str:
        asked = {"nonce": attempt.nonce} | ({"prompt": "login", "max_age": "0"} if attempt.afresh else {})
        with self._client() as client:
            endpoint = str(self.metadata.authorization_endpoint)
            return client.create_authorization_url(endpoint, attempt.state, attempt.verifier, **asked)[0]

    def person(self, attempt: Attempt, code: str) -> Person:
        try:
            with self._client() as client:
                tokens = client.fetch_token(self.metadata.token_endpoint, code=code, code_verifier=attempt.verifier)
                claims = self._id_claims(str(tokens.get("id_token")), attempt)
                # Some providers keep all but the subject out of the ID token.
                if claim(claims, self.provider.groups_claim) is None and self.metadata.userinfo_endpoint:
                    claims = self._user_info(client, claims["sub"]) | claims
        except AuthlibBaseError as error:
            raise refusal(error.error) from None
        except BadToken as fault:
            raise Forbidden(f"The identity provider's ID token {fault}.") from None
        except httpx2.HTTPError as error:
            raise self.issuer.down(cause_of(error)) from None
        except ValueError:
            raise self.issuer.down("its answer cannot be read") from None
        groups = claim(claims, self.provider.groups_claim)
        return Person(
            issuer=self.issuer.url,
            subject=claims["sub"],
            name=str(claims.get("preferred_username") or claims.get("email") or claims["sub"]),
            groups={each for each in (groups if isinstance(groups, list) else [groups]) if isinstance(each, str)},
            authenticated_at=claims.get("auth_time") or 0,
        )

    def _client(self) -> OAuth2Client:
        takes_basic = "client_secret_basic" in self.metadata.token_endpoint_auth_methods_supported
        method = "client_secret_basic" if takes_basic else "client_secret_post"
        return OAuth2Client(
            self.provider.client_id,
            self.provider.client_secret,
            token_endpoint_auth_method=method if self.provider.client_secret else "none",
            scope=self.provider.scopes,
            redirect_uri=self.redirect_uri,
            code_challenge_method="S256",
            # The access token is used at once, however short its life.
            leeway=0,
            timeout=TIMEOUT_SECONDS,
        )

    def _id_claims(self, id_token: str, attempt: Attempt) -> dict[str, Any]:
        token = self.issuer.verify(id_token, self.provider.client_id)
        expected = {"nonce": attempt.nonce, "client_id": self.provider.client_id}
        try:
            CodeIDToken(token.claims, token.header, params=expected).validate(leeway=CLOCK_SKEW_SECONDS)
        except ClaimError as error:
            raise BadToken(f"has a missing or wrong {error.claim} claim") from None
        if not SUBJECT.fullmatch(token.claims["sub"]):
            raise BadToken("has a missing or wrong sub claim")
        return {"auth_time": None} | token.claims

    def _user_info(self, client: OAuth2Client, subject: str) -> dict[str, Any]:
        info = client.get(str(self.metadata.userinfo_endpoint)).raise_for_status().json()
        if not isinstance(info, dict) or info.get("sub") != subject:
            raise Forbidden("The identity provider's user info is about someone else.")
        return info


def refusal(code: object) -> Forbidden:
    """Only a code is repeated. Anyone can write a link whose `error` or its description is a sentence."""
    named = f" ({code})" if isinstance(code, str) and re.fullmatch("[a-z_]{1,40}", code) else ""
    hint = " An operator should check the client's id and secret." if code == "invalid_client" else ""
    return Forbidden(f"The identity provider refused the sign-in{named}.{hint}")
