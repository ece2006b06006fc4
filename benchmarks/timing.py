"""Timing several operations so that a busy moment falls on all alike."""

import random
import time
from collections.abc import Callable, Mapping

WARM_UP = 20

Operations = dict[str, Callable[[int], object]]
Times = dict[str, list[float]]


def interleave(
    operations: Operations, calls: int, before: Mapping[str, Callable[[int], object]] | None = None
) -> Times:
    """Milliseconds for each call, in shuffled rounds. `before` is run ahead of the operation of its name, untimed."""
    times: Times = {name: [] for name in operations}
    shuffler = random.Random(0)
    for turn in range(WARM_UP + calls):
        for name in shuffler.sample(list(operations), len(operations)):
            if before and name in before:
                before[name](turn)
            times[name].append(timed(operations[name], turn))
    return {name: samples[WARM_UP:] for name, samples in times.items()}


def timed(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return (time.perf_counter() - started) * 1000
