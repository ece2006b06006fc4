"""What an identity provider publishes, as this process last fetched it, and the tokens that its keys have signed."""

import logging
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Annotated, Any
from urllib.parse import urlsplit

import httpx2
from joserfc import errors, jwt
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import AfterValidator, BaseModel

from governance.access.provider_settings import secure_url
from memory.base import causes
from memory.base.errors import Invalid, Unavailable
from memory.base.values import validated

# With a shared secret, whoever can check a token can make one.
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA", "Ed25519"]
TIMEOUT_SECONDS = 5
CLOCK_SKEW_SECONDS = 30
# A key that the provider withdraws is trusted for the first of these, and for the second while the provider is down.
FRESH_SECONDS, USABLE_SECONDS = 300, 3600
# Anyone can send a token with an unknown key, so that must not cause a request each time.
PAUSE_SECONDS = 5
# How long a request waits for another's fetch. A provider that hangs must not take all of the web server's threads.
WAIT_SECONDS = 1

Endpoint = Annotated[str, AfterValidator(secure_url)]

logger = logging.getLogger(__name__)


class ProviderDown(Unavailable):
    """It does not answer, or not as a provider does."""


class BadToken(Exception):
    """Why, in words that follow "the token" and quote nothing of it."""


class Metadata(BaseModel):
    issuer: str
    jwks_uri: Endpoint
    authorization_endpoint: Endpoint | None = None
    token_endpoint: Endpoint | None = None
    userinfo_endpoint: Endpoint | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


@dataclass(frozen=True)
class Published:
    metadata: Metadata
    keys: KeySet
    fetched_at: float

    @property
    def age(self) -> float:
        return time.monotonic() - self.fetched_at


class Issuer:
    def __init__(self, url: str) -> None:
        self.url = url
        self._published: Published | None = None
        self._fetching = threading.Lock()
        self._tried_at = -inf
        self._failure = ""

    def published(self) -> Published:
        if self._published is None or self._published.age > FRESH_SECONDS:
            self._refresh(wait=self._published is None or self._published.age > USABLE_SECONDS)
        if self._published is None or self._published.age > USABLE_SECONDS:
            raise self.down(self._failure or "it is slow to answer")
        return self._published

    def verify(self, token: str, audience: str) -> jwt.Token:
        """The token, if this issuer signed it for that audience and it is in date."""
        expected = jwt.JWTClaimsRegistry(
            leeway=CLOCK_SKEW_SECONDS,
            iss={"essential": True, "value": self.url},
            aud={"essential": True, "value": audience},
            exp={"essential": True},
            iat={"essential": True},
        )
        try:
            signed = self._decode(token)
            expected.validate(signed.claims)
        except errors.ExpiredTokenError:
            raise BadToken("has expired") from None
        except errors.ClaimError as error:
            raise BadToken(f"has a missing or wrong {error.claim} claim") from None
        except (errors.InvalidKeyIdError, errors.BadSignatureError):
            raise BadToken("was not signed with a key of the issuer") from None
        except (errors.JoseError, ValueError, TypeError):
            raise BadToken("is not a JWT with an asymmetric signature") from None
        return signed

    def down(self, why: str) -> ProviderDown:
        return ProviderDown(f"The identity provider {self.url} cannot be used: {why}.")

    def _decode(self, token: str) -> jwt.Token:
        # Providers add header fields of their own.
        registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
        try:
            return jwt.decode(token, lambda _: self.published().keys, registry=registry)
        except (errors.InvalidKeyIdError, errors.BadSignatureError):
            # The provider may have a new key. While that cannot be known, a client should keep its token.
            if not self._refresh(wait=True) or self._failure:
                raise self.down(self._failure or "it is slow to answer") from None
        return jwt.decode(token, self.published().keys, registry=registry)

    def _refresh(self, wait: bool) -> bool:
        """False if another thread is still at it."""
        if not self._fetching.acquire(timeout=WAIT_SECONDS if wait else 0):
            return False
        try:
            if time.monotonic() - self._tried_at >= PAUSE_SECONDS:
                try:
                    self._published, self._failure = self._fetch(), ""
                except Invalid as fault:
                    self._failure = fault.detail.removesuffix(".")
                    logger.warning("%s", self.down(self._failure))
                self._tried_at = time.monotonic()
        finally:
            self._fetching.release()
        return True

    def _fetch(self) -> Published:
        try:
            with httpx2.Client(timeout=TIMEOUT_SECONDS) as http:
                metadata = validated(Metadata.model_validate, self._discover(http))
                if metadata.issuer != self.url:
                    raise Invalid(f"it calls itself {metadata.issuer[:200]}, and the setting must be exactly that")
                keys = KeySet.import_key_set(http.get(metadata.jwks_uri).raise_for_status().json())
        except httpx2.HTTPError as error:
            raise Invalid(cause_of(error)) from None
        except (errors.JoseError, ValueError, TypeError, KeyError):
            raise Invalid("its metadata or its keys cannot be read") from None
        return Published(metadata, keys, time.monotonic())

    def _discover(self, http: httpx2.Client) -> Any:
        """OpenID Connect puts its document after the issuer's path, and OAuth (RFC 8414) before it."""
        base = self.url.rstrip("/")
        answer = http.get(f"{base}/.well-known/openid-configuration")
        if not answer.is_success:
            parts = urlsplit(base)
            answer = http.get(f"{parts.scheme}://{parts.netloc}/.well-known/oauth-authorization-server{parts.path}")
        return answer.raise_for_status().json()


@cache
def issuer_at(url: str) -> Issuer:
    return Issuer(url)


def cause_of(error: httpx2.HTTPError) -> str:
    if isinstance(error, httpx2.HTTPStatusError):
        return f"it answered {error.response.status_code} for {error.request.url.path}"
    return f"no answer came ({causes.of_connection(error)})"


def claim(claims: Mapping[str, Any], name: str) -> Any:
    """A name with dots is a claim of that name, such as a URL, or else a path, such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    inner = claims.get(first)
    return claim(inner, rest) if rest and isinstance(inner, dict) else None
