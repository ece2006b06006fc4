"""What to do with each foreign row of one account, and the record of it that is made with the commit."""

import uuid
from collections import Counter
from dataclasses import dataclass

from django.utils import timezone

from integrations import foreign_ids
from integrations.foreign_ids import Origin
from integrations.imports import pieces
from integrations.imports.report import CHANGED, FORGOTTEN, PRESENT, Result, Verdict
from integrations.imports.rows import Row
from integrations.imports.target import Target, made, says_the_same
from integrations.models import ForeignId
from memory.access.locking import LockedAccount
from memory.access.releases import all_run
from memory.base.errors import Conflict
from memory.commits.actors import Permit
from memory.commits.commands import Command, Replace
from memory.commits.revisions import PINS_AND_ROLES_SINCE
from memory.commits.save import OPTIONAL
from memory.models import Receipt, State, Trust
from memory.recall.eligibility import current_revisions, is_current

OLDER = Verdict(Result.SKIPPED, "a newer version of this row was imported.")


@dataclass
class Plan:
    row: Row
    verdict: Verdict
    key: str = ""
    command: Command | None = None


class Planner(Permit):
    """Plans one batch, and is then the permit of its commits."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._plans: dict[str, Plan] = {}
        # By memory, the rows of this batch that will stop sharing it.
        self._leaving: Counter[uuid.UUID] = Counter()

    def plan(self, row: Row) -> Plan:
        link = self._link(row)
        if verdict := self._objection(row, link):
            return Plan(row, verdict)
        # The key holds nothing of the text, since its hash outlives an erasure.
        name = foreign_ids.hash_id(self.target.address.namespace, row.origin.id) if row.origin else uuid.uuid4().bytes
        key = f"import:row:{name.hex()}:{link.writes if link else 0}"
        cause = f"it is {row.withdrawn} at its source, so its memory has ended." if row.withdrawn else ""
        plan = Plan(row, Verdict(Result.UPDATED if link else Result.ADDED, cause), key, self._command(row, link))
        self._plans[key] = plan
        return plan

    def _link(self, row: Row) -> ForeignId | None:
        if row.origin is None:
            return None
        id_hash = foreign_ids.hash_id(self.target.address.namespace, row.origin.id)
        return self.target.rows(ForeignId).filter(id_hash=id_hash).first()

    def _objection(self, row: Row, link: ForeignId | None) -> Verdict | None:
        target = self.target
        if row.withdrawn:
            return self._why_not_to_end(row, link)
        if link and (verdict := _since_the_last_import(target, row, link)):
            return verdict
        if verdict := target.bars([row.save.text], row.save.issued_at):
            return verdict
        saying = target.saying(row.save.text)
        # A row without an id is known by what it says.
        same = [] if row.origin else [revision for revision in saying if says_the_same(revision, row.save)]
        if same:
            return PRESENT if any(map(is_current, same)) else CHANGED
        if pieces.any_forgotten(target, row.pieces):
            return FORGOTTEN
        own_words = target.saying(row.pieces[-1]) if row.pieces and row.pieces[-1] != row.save.text else []
        return target.corrected_away([*saying, *own_words])

    def _why_not_to_end(self, row: Row, link: ForeignId | None) -> Verdict | None:
        """Such a row makes no memory, but it ends the one that it made while it still counted."""
        cause = f"it is {row.withdrawn} at its source"
        if link is None or link.ciphertext is None:
            return Verdict(Result.SKIPPED, f"{cause}.")
        if verdict := _since_the_last_import(self.target, row, link):
            return Verdict(Result.SKIPPED, f"{cause}.") if verdict == PRESENT else verdict
        if self._is_shared(link):
            return Verdict(Result.SKIPPED, f"{cause}, but its memory stays, since that was also saved otherwise.")
        return None

    def _is_shared(self, link: ForeignId) -> bool:
        sharing = self.target.rows(ForeignId).filter(memory_id=link.memory_id).count() - self._leaving[link.memory_id]
        return not link.own or sharing > 1

    def _command(self, row: Row, link: ForeignId | None) -> Command:
        # A file that the previous release could import is not refused for its roles while an upgrade is unfinished.
        save = row.save
        if save.role and not all_run(PINS_AND_ROLES_SINCE):
            save = save.model_copy(update={"role": None})
        if link is None:
            return save
        if row.withdrawn:
            current, now = current_revisions(memory_id=link.memory_id).get(), timezone.now()
            # It may have ended already, or not yet have begun.
            has_begun = current.valid_from and current.valid_from < now
            ended = {
                "valid_from": current.valid_from if has_begun else None,
                "valid_until": min(now, current.valid_until or now),
            }
            return Replace(action="replace", memory=link.memory_id, revision=link.revision, **ended)
        if self._is_shared(link):
            # Others still stand by the old text, so the row moves to a memory of its own.
            self._leaving[link.memory_id] += 1
            return save
        fields = {name: getattr(save, name) for name in ("text", "kind", "issued_at", *OPTIONAL)}
        # No row tells of a pin, and most do not tell who spoke. What the memory has of those stays.
        fields = {name: value for name, value in fields.items() if value or name not in ("pinned", "role")}
        return Replace(action="replace", memory=link.memory_id, revision=link.revision, **fields)

    def check(self, account: LockedAccount, command: Command) -> None:
        """Ask again under the lock: the person, or another import, may have got there first."""
        plan = next(plan for plan in self._plans.values() if plan.command is command)
        self.target = Target(self.target.address, account.row)
        if verdict := self._objection(plan.row, self._link(plan.row)):
            plan.verdict = verdict
            raise Conflict(verdict.cause)

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        row = self._plans[key].row
        origin = row.origin
        if row.may_move and receipt.memory_id:
            pieces.trace(account, receipt.memory_id, row.pieces[-1])
        if origin is None or receipt.memory_id is None or receipt.revision is None or receipt.outcome == "conflict":
            return
        others = account.rows(ForeignId).filter(memory_id=receipt.memory_id, revision=receipt.revision, own=True)
        own = made(receipt, account.memory(receipt.memory_id)) or others.exists()
        foreign_ids.link(account, self.target.address.namespace, origin, receipt, own=own)


def _since_the_last_import(target: Target, row: Row, link: ForeignId) -> Verdict | None:
    if link.ciphertext is None:
        return FORGOTTEN
    current = current_revisions(memory_id=link.memory_id).filter(number=link.revision)
    trust = current.exclude(memory__state=State.MERGED).values_list("trust", flat=True).first()
    if trust is None:
        return CHANGED
    before = Origin(**link.content)
    assert row.origin
    if (before.digest, before.has_ended) == (row.digest, row.origin.has_ended):
        return PRESENT
    # A file from before the end must not undo it, and not every source dates an end.
    is_newer = before.updated_at and row.origin.updated_at and row.origin.updated_at > before.updated_at
    if before.has_ended and not (row.origin.has_ended or is_newer):
        return OLDER
    if link.own and trust != Trust.AUTOMATIC:
        return CHANGED
    return OLDER if before.updated_at and row.save.issued_at and row.save.issued_at < before.updated_at else None
