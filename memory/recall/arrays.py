"""The form in which each part of an index goes into a snapshot: named arrays, and nothing of what it once held."""

from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


def together(**parts: Arrays) -> Arrays:
    return {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}


def apart(arrays: Arrays) -> dict[str, dict[str, NDArray[Any]]]:
    parts: dict[str, dict[str, NDArray[Any]]] = {}
    for path, array in arrays.items():
        part, _, name = path.partition(".")
        parts.setdefault(part, {})[name] = array
    return parts


def of_bytes(each: Collection[bytes]) -> Arrays:
    return {"joined": np.frombuffer(b"".join(each), np.uint8), "ends": _ends(each)}


def of_texts(each: Collection[str]) -> Arrays:
    return {"joined": np.frombuffer("".join(each).encode(), np.uint8), "ends": _ends(each)}


def bytes_in(arrays: Arrays) -> Iterator[bytes]:
    return map(arrays["joined"].tobytes().__getitem__, _slices(arrays))


def texts_in(arrays: Arrays) -> Iterator[str]:
    return map(arrays["joined"].tobytes().decode().__getitem__, _slices(arrays))


def _ends(each: Collection[Any]) -> NDArray[np.int32]:
    return np.fromiter(accumulate(map(len, each), initial=0), np.int32)


def _slices(arrays: Arrays) -> Iterator[slice]:
    return starmap(slice, pairwise(arrays["ends"].tolist()))
