"""Finishing an upgrade: the decision that no older release runs any more, which opens the gate."""

from typing import Literal

from django.db import transaction
from django.utils import timezone

from memory.access.releases import THIS_RELEASE, all_run, is_before
from memory.base import sql
from memory.base.errors import SetupError
from memory.job_kinds import FIND_REWRITES
from memory.jobs.queueing import enqueue
from memory.ledger.entries import Entry
from memory.models import Deployment

# A process names its connections "keepwell VERSION". Those of 0.1.0 have no name, and other programs give their own.
OTHERS = """
    SELECT coalesce(substring(application_name FROM '^keepwell (\\d+\\.\\d+)'), '0.1') FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user AND backend_type = 'client backend'
    AND pid <> pg_backend_pid() AND application_name ~ '^(keepwell \\d+\\.\\d+.*)?$'"""


class Upgrade(Entry):
    """In the ledger, since the vault goes on holding the later release's formats when the database is restored."""

    kind: Literal["upgrade"] = "upgrade"
    release: str

    def apply(self) -> None:
        deployment = Deployment.objects.select_for_update().get()
        if is_before(deployment.oldest_release, self.release):
            deployment.oldest_release = self.release
            deployment.save(update_fields=["oldest_release"])
            enqueue(FIND_REWRITES)


def is_finished() -> bool:
    return all_run(THIS_RELEASE)


@transaction.atomic
def finish(actor: str, force: bool = False) -> None:
    older = sum(is_before(release, THIS_RELEASE) for (release,) in sql.query(OTHERS))
    if older and not force:
        raise SetupError(
            f"The upgrade to {THIS_RELEASE} is not finished: an older release seems to be running (database "
            f"connections: {older}). Stop it, `keepwell mcp` included, then run `keepwell finish-upgrade`."
        )
    decision = Upgrade(namespace="", at=timezone.now(), actor=actor, release=THIS_RELEASE)
    decision.record()
    decision.apply()
