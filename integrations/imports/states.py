"""The ways in which other systems mark a record as deleted, archived or invalid, and go on exporting it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from integrations.imports.dates import Dates
from integrations.imports.names import NOTHING, plain_name

STATES = ("deleted", "archived", "paused", "invalid", "invalidated", "expired", "inactive", "removed", "forgotten")
NO = ("false", "f", "no", "n", "0", "0.0", "", *NOTHING)
# By the plain name of a field, the state of a record in which it is set,
FLAGS = {name: state for state in STATES for name in (state, f"is{state}")} | {
    f"{state}at": state for state in ("deleted", "archived", "removed")
}
# in which it holds a time that is past,
ENDS = {"invalidat": "invalid", "invalidatedat": "invalid", "expiredat": "expired"}
# or in which it is off.
SWITCHES = {"active": "inactive", "isactive": "inactive"}
NAMING = ("state", "status")


def is_a_mark(name: str) -> bool:
    return any(plain_name(name) in names for names in (NAMING, FLAGS, ENDS, SWITCHES))


def withdrawn_as(cells: Iterable[tuple[str, Any]], dates: Dates) -> str:
    """The state in which the record no longer counts at its source, if it is in one."""
    for written, value in cells:
        if not is_a_mark(written) or isinstance(value, dict | list):
            continue
        name, word = plain_name(written), str(value).strip().lower()
        # Python writes an enum as MemoryState.deleted.
        if name in NAMING and (state := word.rpartition(".")[2]) in STATES:
            return state
        if name in SWITCHES and word in NO and word not in ("", *NOTHING):
            return SWITCHES[name]
        if name in FLAGS and word not in NO:
            return FLAGS[name]
        if name in ENDS and word not in NO and (end := dates.stamp(written, value)) and end <= datetime.now(UTC):
            return ENDS[name]
    return ""
