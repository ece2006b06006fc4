"""The three ways in which a call can fail: refused, not carried out, or with an outcome that nobody here knows."""

from collections.abc import Callable, Sequence
from typing import Any

from keepwell_client.results import Receipt


class KeepwellError(Exception):
    pass


class Unavailable(KeepwellError):
    """A read failed, or a write never left this process. Nothing was changed."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OutcomeUnknown(KeepwellError):
    """A write may or may not have been made. Do not report success, and do not repeat it under a new key."""

    outcome = "unknown"

    def __init__(self, cause: str, keys: Sequence[str], resend: Callable[[], Any]) -> None:
        super().__init__(f"The write may or may not have been made; reconcile() settles it. Last cause: {cause}")
        self.keys = list(keys)
        self.key = keys[0] if len(keys) == 1 else None
        self._resend = resend

    def reconcile(self) -> Any:
        """Deliver the same request again, and return or raise what the call would have. Await it if the call was."""
        return self._resend()


class Refused(KeepwellError):
    """The service said no, and nothing was changed. `problem` holds its problem details."""

    def __init__(self, problem: dict[str, Any], retry_after: float | None = None) -> None:
        super().__init__(problem)
        self.problem, self.retry_after = problem, retry_after
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.detail: str = problem.get("detail", "")

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.detail}"


class Conflict(Refused):
    @property
    def receipt(self) -> Receipt:
        """Its `current` tells how the memory stands."""
        return Receipt.of(self.problem["receipt"])


class Unauthenticated(Refused): ...


class Forbidden(Refused): ...


class NotFound(Refused): ...


class Invalid(Refused): ...


class ValueForgotten(Refused): ...


class ContextStale(Refused): ...


class RunEnded(Refused): ...


class PartitionErased(Refused): ...


class RateLimited(Refused): ...


BY_CODE: dict[str, type[Refused]] = {
    "conflict": Conflict,
    "unauthenticated": Unauthenticated,
    "forbidden": Forbidden,
    "intent_required": Forbidden,
    "not_found": NotFound,
    "invalid": Invalid,
    "value_forgotten": ValueForgotten,
    "context_stale": ContextStale,
    "run_ended": RunEnded,
    "partition_erased": PartitionErased,
    "rate_limited": RateLimited,
}


def refusal(problem: dict[str, Any], retry_after: float | None = None) -> Refused:
    return BY_CODE.get(problem["code"], Refused)(problem, retry_after)
