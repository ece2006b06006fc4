"""One revision of one memory as text, such as `0199c82c-….2`. A history may name thousands, and text is cheap."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

RevisionId = Annotated[str, Field(strict=True, pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.[1-9][0-9]{0,9}$")]


def revision_id(memory: UUID, number: int) -> RevisionId:
    return f"{memory}.{number}"


def memory_in(revision: RevisionId) -> str:
    return revision.partition(".")[0]


def number_in(revision: RevisionId) -> int:
    return int(revision.partition(".")[2])
