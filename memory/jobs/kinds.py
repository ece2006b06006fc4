"""What a kind of job declares. Each application lists its kinds in its module `job_kinds`."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from django.utils.module_loading import autodiscover_modules


class Queue(StrEnum):
    # Erasures and catch-up, which never wait behind other work.
    URGENT = "urgent"
    DEFAULT = "default"
    MAINTENANCE = "maintenance"
    # Learning from an import. It may take days, behind which neither live learning nor expiry may wait.
    BULK = "bulk"


@dataclass(frozen=True)
class JobKind:
    name: str
    # The dotted path of a function that takes a Work. It may be run again at any point, and must then add nothing.
    handler: str
    queue: Queue
    # The processor version. A checkpoint of another version is discarded, and an older worker leaves the job alone.
    version: int = 1
    # For a recurring job, the seconds between two runs.
    every: float | None = None

    def __post_init__(self) -> None:
        _kinds[self.name] = self


_kinds: dict[str, JobKind] = {}


@cache
def kinds() -> dict[str, JobKind]:
    autodiscover_modules("job_kinds")
    return _kinds
