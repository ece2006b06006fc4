"""Importing the rows of another system, a batch at a time, and its conversations."""

import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from integrations.imports.conversations import Learner
from integrations.imports.dates import Dates
from integrations.imports.entries import Conversation
from integrations.imports.plans import Plan, Planner
from integrations.imports.report import CHANGED, PRESENT, Report, Result, Verdict
from integrations.imports.rows import Row
from integrations.imports.target import BATCH, Target
from memory.access import accounts
from memory.access.accounts import Address
from memory.base.errors import Conflict, Fenced, PartitionErased, Refusal
from memory.commits.receipts import Answer
from memory.commits.transaction import Item, commit_batch
from memory.models import Namespace, Trust
from memory.vault.ciphers import keyed_hash

TRIMMED = "Spaces around the name of an account are dropped."
NOT_TRIMMED = "The name of an account has spaces around it. They are kept, since an account of just that name exists."


@dataclass(frozen=True)
class Options:
    account: str | None = None
    dry_run: bool = False
    dates: Dates = field(default_factory=Dates)
    encoding: str = "utf-8-sig"
    format: str | None = None
    owner: str | None = None


class ForeignImport:
    def __init__(self, namespace: Namespace, options: Options, report: Report, scratch: sqlite3.Connection) -> None:
        self.namespace, self.options, self.report = namespace, options, report
        self._seen = Seen(scratch)
        self._told: set[str] = set()

    def run(self, entries: Iterable[tuple[str, Row | Conversation | Verdict]]) -> None:
        account = self.options.account
        learner = Learner(Address.of(self.namespace, account), self.options.dry_run) if account else None
        batch: list[tuple[str, Row | Verdict]] = []
        for place, entry in entries:
            if isinstance(entry, Conversation):
                assert learner
                self._flush(batch)
                self.report.add(place, learner.take(entry))
                continue
            if isinstance(entry, Row):
                entry = self._in_its_account(entry)
                entry = self._seen.again(place, entry) or entry
            batch.append((place, entry))
            if len(batch) == BATCH:
                self._flush(batch)
        self._flush(batch)
        for line in learner.outlook() if learner else ():
            self.report.say(line)

    def _in_its_account(self, row: Row) -> Row:
        """An account that has the spaces in its name may have forgotten things, which another must not be given."""
        if row.account == row.account_as_written:
            return row
        exists = accounts.find(Address.of(self.namespace, row.account_as_written).ref)
        if (note := NOT_TRIMMED if exists else TRIMMED) not in self._told:
            self._told.add(note)
            self.report.say(note)
        return replace(row, account=row.account_as_written) if exists else row

    def _flush(self, batch: list[tuple[str, Row | Verdict]]) -> None:
        by_account: dict[str, dict[int, Row]] = {}
        verdicts = {}
        for number, (_, row) in enumerate(batch):
            if isinstance(row, Row):
                by_account.setdefault(row.account, {})[number] = row
            else:
                verdicts[number] = row
        for account, share in by_account.items():
            verdicts |= zip(share, self._write(Address.of(self.namespace, account), [*share.values()]), strict=True)
        for number, (place, _) in enumerate(batch):
            self.report.add(place, verdicts[number])
        batch.clear()

    def _write(self, address: Address, rows: list[Row]) -> list[Verdict]:
        target = Target(address)
        planner = Planner(target)
        plans = [planner.plan(row) for row in rows]
        items = [Item(plan.key, plan.command) for plan in plans if plan.command]
        if not items or self.options.dry_run:
            return [plan.verdict for plan in plans]
        try:
            results = iter(commit_batch(target.actor(Trust.AUTOMATIC, planner), items))
        except (PartitionErased, Fenced) as refusal:
            results = iter([refusal] * len(items))
        return [_outcome(plan, next(results)) if plan.command else plan.verdict for plan in plans]


def _outcome(plan: Plan, result: Answer | Refusal) -> Verdict:
    if isinstance(result, Conflict):
        # The permit's objection.
        return plan.verdict
    if isinstance(result, Refusal):
        return Verdict.of(result)
    if result.receipt.outcome == "conflict":
        return CHANGED
    return PRESENT if result.replayed else plan.verdict


class Seen:
    """The rows so far, on disk under a key that dies with the process. Two with one id would take turns for ever."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch, self._key = scratch, os.urandom(32)
        scratch.execute("CREATE TABLE seen (name PRIMARY KEY, digest, place) WITHOUT ROWID")

    def again(self, place: str, row: Row) -> Verdict | None:
        name = keyed_hash(self._key, row.account, row.origin.id if row.origin else row.digest + row.withdrawn)
        digest = keyed_hash(self._key, row.digest, row.withdrawn)
        earlier = self._scratch.execute("SELECT digest, place FROM seen WHERE name = ?", [name]).fetchone()
        if earlier is None:
            self._scratch.execute("INSERT INTO seen VALUES (?, ?, ?)", [name, digest, place])
            return None
        return PRESENT if earlier[0] == digest else Verdict(Result.REJECTED, f"id: {earlier[1]} has the same one.")
