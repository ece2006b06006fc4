"""What happened, one JSON object a line. Times are seconds on the one clock that clients and faults share."""

import json
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

# Each sends a text that may become a memory.
WRITES = ("save", "replace", "learn", "finish", "import_row")
LEARNINGS = ("learn", "finish")
# Each names a revision, and makes the next.
CORRECTIONS = ("replace", "pin", "retract")
# A batch of `size` corrections of a memory, or of memories that depend on it. Each text is the first and a number.
GROWTHS = ("revise", "derive")
FORGETS = ("forget", "forget_about")
CONTEXTS = ("context", "turn", "model_call")
READS = ("list", "get", "search", "nearest", "recall", "source", "history", "search_results", *CONTEXTS)


@dataclass
class Op:
    """One delivery of a request. A redelivery is another Op with the same account and key."""

    action: str
    account: str
    start: float = 0
    end: float = 0
    # None if no answer came.
    status: int | None = None
    via: str = ""

    key: str | None = None
    text: str | None = None
    memory: str | None = None
    revision: int | None = None
    issued: float | None = None
    sealed: bool = False
    # Of a growth, or the words that are put before a query to make it long.
    size: int | None = None
    # Of a save: it is inferred, and not stated; it was said longer ago than the policy allows.
    automatic: bool = False
    old: bool = False
    # What a `pin` or a `share` sets.
    on: bool | None = None
    # The subject of a plan, or the one that a `forget_about` mutes.
    about: str | None = None
    # The plan that was made or is committed. Each item is a type, an id, a text and whether it is chosen.
    # A commit has those that it is to take.
    plan: str | None = None
    items: list = field(default_factory=list)
    spare: list = field(default_factory=list)
    # The ids of the mutes that were made, listed or to be lifted.
    mutes: list = field(default_factory=list)
    # The shared accounts that it names, or that its run does.
    shared: list = field(default_factory=list)
    run: str | None = None
    context: str | None = None
    # A transcript: each message's role, id and text.
    messages: list = field(default_factory=list)
    # What the host would show the model, each as an account, an id, a revision and a text. A message of the person's
    # has no id.
    offered: list = field(default_factory=list)
    search: str | None = None
    # The key of the forget whose certificate is asked for.
    forget: str | None = None
    # The items of a batch or the rows of an import. Each is recorded as an Op that is `inside`, and is not counted.
    members: list = field(default_factory=list)
    inside: bool = False

    # The problem's code, or the status of an erasure, a certificate or a search.
    code: str | None = None
    # Outcome, memory and revision. A source stands in the memory's place, with revision 0.
    receipt: list | None = None
    replayed: bool | None = None
    # Each memory's id, revision and text.
    found: list = field(default_factory=list)
    # Likewise from other accounts, each after its account.
    foreign: list = field(default_factory=list)
    # The ids of those that were listed as no longer active.
    ended: list = field(default_factory=list)
    # The answer says that it left something out.
    partial: bool = False
    # The places in `offered` of what a projection dropped.
    dropped: list = field(default_factory=list)
    # Of a certificate: the memories that it names, when the forgotten one's rows were copied, and how many still open.
    certified: list = field(default_factory=list)
    copied: float | None = None
    opens: int | None = None

    @property
    def ok(self):
        return self.status in (200, 201, 202)

    @property
    def namespace(self):
        return self.account.partition("/")[0]

    @property
    def passed(self):
        """What was offered, and may go to the model."""
        dropped = set(self.dropped)
        return [each for n, each in enumerate(self.offered) if n not in dropped] if self.ok else []

    @property
    def answered(self):
        """Otherwise it may have taken effect, may yet, or may never."""
        return self.status is not None and self.status < 500 and self.status != 429


@dataclass
class Fault:
    name: str
    start: float
    end: float
    detail: str = ""
    # Of a restore: when the making of its backup began.
    backup: float | None = None


@dataclass
class Ending:
    """What was left, by kind, once the faults were over and the cluster had been given time."""

    unsettled: dict


@dataclass
class Keys:
    """What the vault's keys did at the end."""

    opened: int
    # Rows of the database whose keys are gone.
    unopened: int
    # Retired leaves of ledger entries that the vault still holds.
    unshredded: int
    # How often a process had found revisions without keys that no ledger entry accounted for, and dropped them.
    dropped: int


KINDS = {kind.__name__: kind for kind in (Op, Fault, Ending, Keys)}


class History:
    def __init__(self, path):
        self._file = Path(path).open("w")  # noqa: SIM115
        self._lock = threading.Lock()
        self._began, self.time_of_day = time.monotonic(), time.time()
        self.answered = self.forgets = 0

    def now(self):
        return time.monotonic() - self._began

    def add(self, event):
        blank = vars(Op(None, None)) if isinstance(event, Op) else {}
        fields = {name: value for name, value in vars(event).items() if value != blank.get(name)}
        for member in fields.pop("members", ()):
            self.add(member)
        line = json.dumps({"is": type(event).__name__, **fields}, separators=(",", ":"))
        with self._lock:
            self._file.write(line + "\n")
            self.answered += isinstance(event, Op) and event.answered and not event.inside
            self.forgets += isinstance(event, Op) and event.action in FORGETS and event.ok and not event.replayed

    def close(self):
        with self._lock:
            self._file.close()


def read(path):
    with Path(path).open() as lines:
        return [KINDS[fields.pop("is")](**fields) for fields in map(json.loads, lines)]
