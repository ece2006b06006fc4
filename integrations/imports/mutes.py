"""The mutes of an export. A move must not let a subject be learned again, nor undo the lifting of a mute."""

from integrations.imports.archive import Archive, MuteRecord
from integrations.imports.report import ERASED, PRESENT, Report, Result, Verdict
from integrations.imports.target import Target
from memory.base.errors import Refusal
from memory.commits import receipts
from memory.commits.digests import about_digest
from memory.commits.transaction import commit
from memory.models import Account, Mute, Receipt, Trust

LIFTED = Verdict(Result.SKIPPED, "this mute was lifted here.")


def import_mutes(archive: Archive, source: Account | None, target: Target, report: Report, dry_run: bool) -> None:
    """`source` is the account that the export was made of, if it is in the same namespace."""
    added = 0
    for record in archive.mutes():
        key = f"import:keepwell:mute:{record.id}"
        verdict = _why_not(record, key, source, target) or Verdict(Result.ADDED)
        if verdict.result == Result.ADDED and not dry_run:
            try:
                commit(target.actor(Trust.EXPLICIT), key, record.as_command())
            except Refusal as refusal:
                verdict = Verdict.of(refusal)
        added += verdict.result == Result.ADDED
        report.add(f"line {record.line}", verdict)
    if added:
        report.say(f"The person had muted {added:,} {'subject' if added == 1 else 'subjects'}, and that is kept.")


def _why_not(record: MuteRecord, key: str, source: Account | None, target: Target) -> Verdict | None:
    here = target.row
    if here.erased_at and record.created_at < here.erased_at:
        return ERASED
    if here.mutes and target.rows(Mute).filter(about_digest=about_digest(here, record.content["about"])).exists():
        return PRESENT
    liftings = Receipt.objects.filter(account=source, action="unmute", details__mute=str(record.id))
    return LIFTED if receipts.find(here, [key]) or (source and liftings.exists()) else None
