"""A search's filter. It is read in full before any item is, so that one which cannot be read always raises."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

Test = Callable[[Any], bool]

JOINS = {"$and": all, "$or": any}
ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
OPERATORS = ("$eq", "$ne", "$in", "$nin", *ORDERINGS)
INDEX = re.compile(r"\[([0-9]+)\]")


def parse(wanted: Any) -> Test:
    if not isinstance(wanted, Mapping):
        raise ValueError("filter: each condition must be a dictionary.")
    tests = [_join(name, each) if name.startswith("$") else _field(name, each) for name, each in wanted.items()]
    return lambda value: isinstance(value, dict) and all(test(value) for test in tests)


def _join(name: str, conditions: Any) -> Test:
    if name not in JOINS:
        raise ValueError(f"filter: there is no operator {name} that joins conditions. Use $and or $or.")
    if not isinstance(conditions, list | tuple) or not conditions:
        raise ValueError(f"filter: {name} takes a list of at least one condition.")
    tests = [parse(each) for each in conditions]
    return lambda value: JOINS[name](test(value) for test in tests)


def _field(name: str, wanted: Any) -> Test:
    """A key that has the dots in its own name comes before a path."""
    test, path = _condition(wanted), INDEX.sub(r".\1", name).split(".")
    if "*" in path or "[*]" in name:
        raise ValueError("filter: a path cannot have a wildcard.")
    return lambda value: test(value[name] if name in value else _follow(value, path))


def _follow(value: Any, path: list[str]) -> Any:
    for step in path:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _condition(wanted: Any) -> Test:
    if isinstance(wanted, Mapping) and any(name.startswith("$") for name in wanted):
        tests = [_comparison(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, Mapping):
        return parse(wanted)
    if isinstance(wanted, list | tuple):
        tests = [_condition(each) for each in wanted]
        return lambda value: (
            isinstance(value, list) and len(value) == len(tests) and all(map(operator.call, tests, value))
        )
    return _comparison("$eq", wanted)


def _comparison(name: str, operand: Any) -> Test:
    # A stored tuple has become a list.
    operand = list(operand) if isinstance(operand, tuple | set) else operand
    if name in ("$eq", "$ne"):
        return lambda value: bool(value == operand) == (name == "$eq")
    if name in ("$in", "$nin"):
        if not isinstance(operand, list):
            raise ValueError(f"filter: {name} takes a list.")
        return lambda value: (value in operand) == (name == "$in")
    if name not in ORDERINGS:
        raise ValueError(f"filter: there is no operator {name} for a field. There are {', '.join(OPERATORS)}.")
    if (bound := _number(operand)) is not None:
        return lambda value: (number := _number(value)) is not None and ORDERINGS[name](number, bound)
    if not isinstance(operand, str):
        raise ValueError(f"filter: {name} takes a number, or text such as an ISO 8601 date.")
    return lambda value: isinstance(value, str) and ORDERINGS[name](value, operand)


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
