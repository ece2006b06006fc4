"""What processes cost, as Linux counts it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def pss_megabytes(pids: Iterable[int]) -> float:
    """Shared pages are divided among the processes that share them."""
    kibibytes = 0
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
            kibibytes += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return kibibytes * 1024 / 1e6


def cpu_seconds(pids: Iterable[int]) -> float:
    """With that of the children which have ended."""
    ticks = 0
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")
