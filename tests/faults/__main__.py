"""Run the harness, or check a history again. The exit status is 1 if a property was broken."""

import argparse
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.faults import history
from tests.faults.checker import check
from tests.faults.guards import GUARDS
from tests.faults.report import report
from tests.faults.run import run


def count(text):
    if int(text) < 0:
        raise ValueError
    return int(text)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--operations", type=count, default=5000, help="at least this many get an answer")
    parser.add_argument("--faults", type=count, default=20, help="at least this many")
    parser.add_argument("--largest", type=count, default=60, help="the most that any size is drawn up to")
    parser.add_argument("--only", action="append", metavar="FAULT", help="deal only this kind; may be repeated")
    parser.add_argument("--without", choices=GUARDS, help="remove a guard from the cluster's copy of the source")
    parser.add_argument("--fierce", action="store_true", help="more writes, on fewer accounts")
    parser.add_argument("--slowness", type=count, default=1, help="multiply time limits and faults' lengths by this")
    parser.add_argument("--no-tmpfs", action="store_true", help="keep the database on the real disk")
    parser.add_argument("--out", type=Path, help="the folder for the history and the logs (default: a new one)")
    parser.add_argument("--check", type=Path, metavar="HISTORY", help="run nothing, and check this file")
    given = parser.parse_args()
    # Unwinds the stack, which stops the cluster.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not (path := given.check):
        folder = given.out or Path(tempfile.mkdtemp(prefix="keepwell-faults-"))
        say = partial(print, flush=True)
        say(f"Seed {given.seed}. The history and the logs go to {folder}.")
        options = {"only": given.only, "without": given.without, "fierce": given.fierce, "tmpfs": not given.no_tmpfs}
        options |= {"largest": max(given.largest, 1), "slowness": max(given.slowness, 1)}
        path = run(folder, given.seed, given.operations, given.faults, say=say, **options)
    events = history.read(path)
    violations = check(events)
    report(events, violations)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
