"""How an answer is read into its dataclass."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from types import UnionType
from typing import Any, Self, dataclass_transform, get_args, get_origin, get_type_hints

Json = dict[str, Any]


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class _Frozen:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Result(_Frozen):
    raw: Json = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, data: Json) -> Self:
        known = {
            name: read(data[name]) if read and data[name] is not None else data[name]
            for name, read in _readers(cls).items()
            if name in data
        }
        return cls(**known | {"raw": data})


Reader = Callable[[Any], Any]


_readers: Callable[[type], dict[str, Reader | None]] = cache(
    lambda kind: {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
)


def _reader(hint: Any) -> Reader | None:
    """None for a value that stays as JSON has it."""
    if get_origin(hint) is UnionType:
        return _reader(get_args(hint)[0])
    if get_origin(hint) is list:
        read = _reader(get_args(hint)[0])
        return (lambda values: list(map(read, values))) if read else list
    if hint is datetime:
        return datetime.fromisoformat
    return hint.of if isinstance(hint, type) and issubclass(hint, Result) else None
