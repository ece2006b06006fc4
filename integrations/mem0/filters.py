"""mem0's filters. One that cannot be read in full is refused, since leaving a part out would widen it."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from integrations.imports.rows import LABELLED
from integrations.mem0.shapes import entity_id
from memory.base.errors import Invalid

Record = dict[str, Any]
Test = Callable[[Any], bool]

LEVELS = 10
CONDITIONS = 200
ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATORS = {"eq", "ne", "in", "nin", "contains", "icontains", *ORDERINGS}
SPEAKER = ("role", "actor_id")
FIELDS = (
    "user_id",
    *LABELLED,
    *SPEAKER,
    "metadata",
    "created_at",
    "updated_at",
    "categories",
    "keywords",
    "memory_ids",
)
# Any other name is taken for a key of the metadata, but for these in any spelling. They would match nothing in silence.
RESERVED = {
    name.replace("_", "")
    for name in (*FIELDS, "and", "or", "not", "id", "memory_id", "memory", "timestamp", "expiration_date")
}
ONE_USER = "filters: must name exactly one user_id, which holds for the whole filter. No call spans several users."


@dataclass(frozen=True)
class Filter:
    matches: Callable[[Record], bool]
    # What every match has, so that the engine can narrow the search.
    user_id: str | None = None
    labels: frozenset[str] = frozenset()
    # Whether those two say it all.
    plain: bool = False
    size: int = 1
    # A name that is no field, and was taken for a key of the metadata.
    guessed: str = ""


def parse(filters: dict[str, Any] | None, **further: Any) -> Filter:
    """`further` are conditions that were given beside the filters."""
    parts = [filters, {field: value for field, value in further.items() if value is not None}]
    return _all([_object(part, LEVELS) for part in parts if part])


def _object(given: Any, levels: int) -> Filter:
    if not isinstance(given, dict) or not given:
        raise Invalid("filters: each condition must be an object with at least one field.")
    if not levels:
        raise Invalid(f"filters: are nested deeper than {LEVELS} levels.")
    return _all(_few(_field(name, value, levels) for name, value in given.items()))


def _all(parts: list[Filter]) -> Filter:
    users = {part.user_id for part in parts} - {None}
    if len(users) > 1:
        raise Invalid(ONE_USER)
    return Filter(
        lambda record: all(part.matches(record) for part in parts),
        next(iter(users), None),
        frozenset().union(*(part.labels for part in parts)),
        all(part.plain for part in parts),
        _size(parts),
        _guessed(parts),
    )


def _guessed(parts: list[Filter]) -> str:
    return max((part.guessed for part in parts), default="")


def _size(parts: list[Filter]) -> int:
    if (size := sum(part.size for part in parts)) > CONDITIONS:
        raise Invalid(f"filters: may have at most {CONDITIONS} conditions.")
    return size


def _few(parts: Iterable[Filter]) -> list[Filter]:
    """Stops reading at the limit."""
    read: list[Filter] = []
    for part in parts:
        read.append(part)
        _size(read)
    return read


def _logic(name: str, value: Any, levels: int) -> Filter:
    conditions = [value] if name == "NOT" and isinstance(value, dict) else value
    if not isinstance(conditions, list) or not conditions:
        raise Invalid(f"filters: {name} takes a list of at least one condition.")
    parts = _few(_object(each, levels - 1) for each in conditions)
    if name == "AND" or (name == "OR" and len(parts) == 1):
        return _all(parts)
    users = {part.user_id for part in parts}
    if len(users) > 1 or (name == "NOT" and users != {None}):
        raise Invalid(ONE_USER)
    wanted = name == "OR"
    return Filter(
        lambda record: any(part.matches(record) for part in parts) == wanted,
        users.pop(),
        size=_size(parts),
        guessed=_guessed(parts),
    )


def _field(name: Any, value: Any, levels: int) -> Filter:
    if name in ("AND", "OR", "NOT"):
        return _logic(name, value, levels)
    if name == "user_id":
        if (user_id := _only_value(value)) is None:
            raise Invalid(ONE_USER)
        return Filter(lambda record: True, entity_id(name, user_id), plain=True)
    if name in LABELLED:
        if (only := _only_value(value)) is not None:
            id = entity_id(name, only)
            return Filter(lambda record: id in record[name], labels=frozenset([f"{name}:{id}"]), plain=True)
        return _on(name, _conditions(name, value, lambda each: entity_id("filters", each)))
    if name == "metadata":
        return _all(_metadata(value, ()))
    if name in ("created_at", "updated_at"):
        return _on(name, _times(name, value))
    if name == "keywords":
        return _on("memory", _conditions(name, {"icontains": value} if isinstance(value, str) else value))
    if name in (*SPEAKER, "categories", "memory_ids"):
        return _on(name, _conditions(name, value))
    if name.startswith("metadata."):
        return _on_metadata(name.split(".")[1:], value)
    if not name or name.startswith("$") or name.lower().replace("_", "") in RESERVED:
        raise Invalid(f"filters: {unknown(name)}")
    return replace(_on_metadata([name], value), guessed=name)


def unknown(name: str) -> str:
    return f"{name[:60]!r} is not one of {', '.join(FIELDS)}. If it is a key of the metadata, put it under metadata."


def _only_value(value: Any) -> Any:
    if isinstance(value, dict) and list(value) in (["eq"], ["in"]):
        (value,) = value.values()
    if isinstance(value, list) and len(value) == 1:
        (value,) = value
    return None if isinstance(value, dict | list) or value == "*" else value


def _on(field: str, test: Test) -> Filter:
    return Filter(lambda record: test(record[field]))


def _metadata(given: Any, path: tuple[str, ...]) -> list[Filter]:
    if len(path) > LEVELS:
        raise Invalid(f"filters: are nested deeper than {LEVELS} levels.")
    if isinstance(given, dict) and given and not (path and OPERATORS & set(given)):
        return _few(part for key, value in given.items() for part in _metadata(value, (*path, key)))
    if not path:
        raise Invalid("filters: metadata takes an object with at least one key.")
    return [_on_metadata(path, {"eq": given} if isinstance(given, list) else given)]


def _on_metadata(path: Sequence[str], condition: Any) -> Filter:
    test = _conditions(f"the metadata's {'.'.join(path)[:60]!r}", condition)

    def found(value: Any) -> bool:
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return test(value)

    return _on("metadata", found)


def _conditions(field: str, given: Any, read: Callable[[Any], Any] = lambda value: value) -> Test:
    if given == "*":
        return lambda value: value not in (None, [])
    if not isinstance(given, dict):
        given = {"in" if isinstance(given, list) else "eq": given}
    if not given:
        raise Invalid(f"filters: the condition on {field} is empty.")
    tests = [_comparison(field, name, operand, read) for name, operand in given.items()]
    return lambda value: all(test(value) for test in tests)


def _comparison(field: str, name: Any, operand: Any, read: Callable[[Any], Any]) -> Test:
    """A field with several values meets a condition if one of them does."""
    if name in ("ne", "nin"):
        opposite = _comparison(field, "eq" if name == "ne" else "in", operand, read)
        return lambda value: not opposite(value)
    if operand is None:
        raise Invalid(f"filters: {field} is compared with null. Leave the condition out, or give a value.")
    test: Test
    if name == "eq" or (name == "in" and isinstance(operand, list) and operand):
        options = [read(each) for each in (operand if name == "in" else [operand])]
        test = lambda value: any(_alike(value, each) and value == each for each in options)  # noqa: E731
    elif name in ("contains", "icontains") and isinstance(operand, str) and operand:
        fold = str.casefold if name == "icontains" else str
        test = lambda value: isinstance(value, str) and fold(operand) in fold(value)  # noqa: E731
    elif name in ORDERINGS and isinstance(operand, str | int | float):
        test = lambda value: _alike(value, operand) and ORDERINGS[name](value, operand)  # noqa: E731
    else:
        raise Invalid(
            f"filters: the condition on {field} cannot be read. Use eq, ne, gt, gte, lt or lte with a value, "
            "in or nin with a list of values, or contains or icontains with text."
        )
    return lambda value: test(value) or (isinstance(value, list) and any(map(test, value)))


def _alike(one: Any, other: Any) -> bool:
    """Python takes true for 1, and cannot order text among numbers."""
    return type(one) is type(other) or {type(one), type(other)} == {int, float}


def _times(field: str, given: Any) -> Test:
    conditions = given if isinstance(given, dict) else {"eq": given}
    if not conditions or not set(conditions) <= {"eq", "ne", *ORDERINGS}:
        raise Invalid(f"filters: {field} takes eq, ne, gt, gte, lt and lte.")
    spans = {name: _span(field, written) for name, written in conditions.items()}
    compare = ORDERINGS | {"eq": operator.eq, "ne": operator.ne}
    # A time counts as before, within or after the span: -1, 0 or 1.
    return lambda at: all(compare[name]((at > last) - (at < first), 0) for name, (first, last) in spans.items())


def _span(field: str, written: Any) -> tuple[datetime, datetime]:
    """A bare date stands for the whole of its day in UTC."""
    try:
        first = datetime.fromisoformat(written)
    except (TypeError, ValueError):
        raise Invalid(f"filters: {field} takes a date such as 2026-08-25, or an ISO 8601 time.") from None
    first = first.replace(tzinfo=first.tzinfo or UTC)
    return first, first + timedelta(days=1, microseconds=-1) if len(written) <= len("2026-08-25") else first
