"""The ways a request can be refused. One handler turns each into a problem; a detail never quotes content."""

from typing import Any


class SetupError(Exception):
    """Something that the operator must put right, said in one sentence."""


class Refusal(Exception):
    status: int
    code: str
    title: str

    def __init__(self, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extra = extra

    def problem(self) -> dict[str, Any]:
        """RFC 9457 problem details."""
        return {
            "type": f"urn:keepwell:problem:{self.code}",
            "title": self.title,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            **self.extra,
        }


class KeyMissing(Refusal):
    status, code, title = 400, "idempotency_key_missing", "Idempotency key missing"


class MalformedJSON(Refusal):
    status, code, title = 400, "malformed_json", "Malformed JSON"


class Unauthenticated(Refusal):
    status, code, title = 401, "unauthenticated", "Not authenticated"


class Forbidden(Refusal):
    status, code, title = 403, "forbidden", "Forbidden"


class IntentRequired(Refusal):
    status, code, title = 403, "intent_required", "Intent or quote required"


class NotFound(Refusal):
    status, code, title = 404, "not_found", "Not found"


class MethodNotAllowed(Refusal):
    status, code, title = 405, "method_not_allowed", "Method not allowed"


class NotAcceptable(Refusal):
    status, code, title = 406, "not_acceptable", "Not acceptable"


class Conflict(Refusal):
    status, code, title = 409, "conflict", "Conflict"


class ValueForgotten(Refusal):
    status, code, title = 409, "value_forgotten", "Value forgotten"


class Muted(ValueForgotten):
    """To a caller it is the same: only the person can have this remembered."""


class ContextStale(Refusal):
    status, code, title = 409, "context_stale", "Context stale"


class RunEnded(Refusal):
    status, code, title = 409, "run_ended", "Run ended"


class UpgradeUnfinished(Refusal):
    status, code, title = 409, "upgrade_unfinished", "Upgrade unfinished"


class PartitionErased(Refusal):
    status, code, title = 410, "partition_erased", "Account erased"


class TooLarge(Refusal):
    status, code, title = 413, "too_large", "Too large"


class Invalid(Refusal):
    status, code, title = 422, "invalid", "Invalid request"


class KeyReused(Refusal):
    status, code, title = 422, "idempotency_key_reused", "Idempotency key reused"


class SecretRefused(Refusal):
    status, code, title = 422, "secret_refused", "Secret refused"


class RateLimited(Refusal):
    status, code, title = 429, "rate_limited", "Too many requests"


class Internal(Refusal):
    status, code, title = 500, "internal", "Internal error"


class Unavailable(Refusal):
    status, code, title = 503, "unavailable", "Temporarily unavailable"


class Fenced(Unavailable):
    """One account waits for a ledger entry. Work on many accounts goes on with the others."""


class Shredded(Unavailable):
    """A row's key is gone: a forget has overtaken this request, or the row came back with a restore."""
