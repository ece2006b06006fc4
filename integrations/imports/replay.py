"""Importing an export: its revisions are committed again in their first order, which also rebuilds what went stale."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from uuid import UUID

from integrations import foreign_ids
from integrations.imports.archive import Archive, Placed, RevisionRecord
from integrations.imports.histories import WITHOUT_ITS_PARTS, Judge, commit_key
from integrations.imports.mutes import import_mutes
from integrations.imports.report import CHANGED, Report, Result, Verdict
from integrations.imports.target import ACTOR, BATCH, Target, made
from memory.access.locking import LockedAccount
from memory.access.sharing import IMPORT_PERSON
from memory.base.errors import Invalid, Refusal, Unavailable
from memory.commits.actors import Permit
from memory.commits.commands import Command, Connect, ImportedReplace, ImportedSave, Part, Save
from memory.commits.receipts import Answer
from memory.commits.save import OPTIONAL
from memory.commits.transaction import Item, commit_batch
from memory.models import AuditEvent, Memory, Receipt, State, Trust
from memory.runs.switches import set_time_zone, switch


class Replay:
    def __init__(self, archive: Archive, target: Target, report: Report, dry_run: bool) -> None:
        self.archive, self.target, self.report, self.dry_run = archive, target, report, dry_run
        self.judge = Judge(archive, target)
        self._batch: dict[UUID, tuple[RevisionRecord, Command]] = {}

    def run(self) -> None:
        self.report.total = self.archive.size
        self._keep_from_being_shared()
        self._keep_opt_outs()
        self._keep_time_zone()
        for revision in self.archive.revisions():
            save = revision.as_save()
            if self._must_wait(revision, save):
                self._flush()
            wanted = self.judge.verdict(revision.memory_id).result in (Result.ADDED, Result.UPDATED)
            if not wanted or self.dry_run or self.archive.is_settled(revision):
                self._done(revision)
            elif command := self._command(revision, save):
                self._batch[revision.memory_id] = revision, command
            else:
                self._done(revision, WITHOUT_ITS_PARTS)
        self._flush()
        if not self.dry_run:
            _import_links(self.archive, self.target)
        # Last, or they would stop what the person had spared, or saved on purpose.
        import_mutes(self.archive, self.judge.source, self.target, self.report, self.dry_run)

    def _keep_from_being_shared(self) -> None:
        """The runs and sources that show whose it is are not imported."""
        if self.archive.is_a_persons and self.target.row.shared:
            raise Invalid("account: it is shared, and this is a person's export. Nothing was imported.")
        if self.archive.is_a_persons and not self.dry_run:
            address = self.target.address
            mark = {"namespace": address.namespace, "account_ref": address.ref, "action": IMPORT_PERSON}
            if not AuditEvent.objects.filter(**mark).exists():
                AuditEvent.objects.create(actor=ACTOR, **mark)

    def _keep_opt_outs(self) -> None:
        """A move switches nothing on, and yields to what the person has chosen here."""
        there = self.archive.account
        off = {name: False for name in ("memory", "learning") if getattr(there, f"{name}_on") is False}
        if off and self.target.row.switched_at is None:
            self.report.say(f"The person had switched {' and '.join(off)} off, and that is kept.")
            if not self.dry_run:
                switch(self.target.actor(Trust.EXPLICIT), **off)

    def _keep_time_zone(self) -> None:
        zone = self.archive.account.content and self.archive.account.content.time_zone
        here = self.target.row
        # An erasure took the zone away, and an older export must not bring it back.
        if zone and not self.dry_run and here.time_zone is None and here.erased_at is None:
            set_time_zone(self.target.actor(Trust.EXPLICIT), zone)

    def _must_wait(self, revision: RevisionRecord, save: Save) -> bool:
        """A batch has one actor, and so one trust; and a command needs the ids that earlier ones were given."""
        if not self._batch:
            return False
        first, _ = next(iter(self._batch.values()))
        needs = {revision.memory_id, *(part.memory for part in save.depends_on or ())}
        needs.update(self.archive.former_parts(revision.memory_id))
        return len(self._batch) >= BATCH or first.trust != revision.trust or not needs.isdisjoint(self._batch)

    def _command(self, revision: RevisionRecord, save: Save) -> Command | None:
        parts = []
        for part in save.depends_on or ():
            placed = self.archive.placed(part.memory, part.revision, part.revision)
            if placed is None:
                return None
            parts.append(Part(memory=placed.memory, revision=placed.revision))
        save = save.model_copy(update={"depends_on": parts})
        fields = {name: getattr(save, name) for name in ("text", "kind", "issued_at", *OPTIONAL)}
        if not self.archive.ever_had_pin_or_role(revision.memory_id):
            # Even a null is part of a replace's digest, and 0.1.0 may have left a receipt under this key.
            del fields["pinned"], fields["role"]
        if self.archive.is_last(revision):
            former = map(self.archive.placed, self.archive.former_parts(revision.memory_id))
            fields["former_parts"] = [placed.memory for placed in former if placed]
            fields["faded"] = self.archive.state(revision.memory_id) == State.FADED
        before = self.archive.placed(revision.memory_id, 1, revision.number)
        if before is None or not before.own:
            return ImportedSave(action="save", trust=save.trust, **fields)
        return ImportedReplace(action="replace", memory=before.memory, revision=before.revision, **fields)

    def _flush(self) -> None:
        batch, self._batch = list(self._batch.values()), {}
        if not batch:
            return
        items = [Item(commit_key(revision), command) for revision, command in batch]
        revisions = {commit_key(revision): revision for revision, _ in batch}
        results = commit_batch(
            self.target.actor(batch[0][0].trust, _Linker(self.archive, self.target, revisions)), items
        )
        ids = [result.receipt.memory_id for result in results if isinstance(result, Answer)]
        memories = Memory.objects.in_bulk(ids)
        for (revision, _), result in zip(batch, results, strict=True):
            if isinstance(result, Refusal):
                self._done(revision, Verdict.of(result))
            elif result.receipt.outcome == "conflict":
                self._done(revision, WITHOUT_ITS_PARTS if revision.content.get("depends_on") else CHANGED)
            else:
                receipt = result.receipt
                assert receipt.memory_id is not None
                assert receipt.revision is not None
                own = made(receipt, memories[receipt.memory_id])
                self.archive.place(revision, Placed(receipt.memory_id, receipt.revision, own))
                self._done(revision)

    def _done(self, revision: RevisionRecord, failure: Verdict | None = None) -> None:
        """A memory is reported once, by what became of its current revision."""
        if self.archive.is_last(revision):
            if failure:
                self.archive.decide(revision.memory_id, failure)
            self.report.add(f"line {revision.line}", self.judge.verdict(revision.memory_id))
        else:
            self.report.advance()


@dataclass(frozen=True)
class _Linker(Permit):
    """Records a memory's foreign ids with its current revision. The write path itself refuses a late forget."""

    archive: Archive
    target: Target
    revisions: dict[str, RevisionRecord]

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        revision = self.revisions[key]
        if receipt.memory_id is None or receipt.outcome == "conflict" or not self.archive.is_last(revision):
            return
        own = made(receipt, account.memory(receipt.memory_id))
        for each in self.archive.foreign_ids(revision.memory_id):
            if each.content:
                # What was changed at the source stays changed: no revision has the number 0.
                number = receipt.revision if each.revision == revision.number else 0
                namespace = self.target.address.namespace
                foreign_ids.link(account, namespace, each.content, receipt, revision=number, own=own and each.own)


def _import_links(archive: Archive, target: Target) -> None:
    """A link to a memory that was left out is left out with it."""
    items = _link_items(archive)
    while batch := list(islice(items, BATCH)):
        for result in commit_batch(target.actor(Trust.EXPLICIT), batch):
            if isinstance(result, Unavailable):
                raise result


def _link_items(archive: Archive) -> Iterator[Item]:
    for link in archive.links():
        one, other = (archive.placed(end) for end in (link.memory_id, link.target_id))
        if one and other and one.memory != other.memory:
            command = Connect(action="link", memory=one.memory, to=other.memory)
            yield Item(f"import/link/{one.memory}/{other.memory}", command)
