"""One attempt at one kind of upkeep in one account."""

import hashlib
from typing import Any

from memory.access.locking import LockedAccount
from memory.access.policy import policy_of
from memory.commits.actors import Actor, Permit
from memory.commits.commands import Command
from memory.commits.transaction import commit
from memory.jobs.work import Cancelled, Work
from memory.models import Namespace, Receipt, Trust, Visit


class Chore(Permit):
    """It is the permit of its own commits: they count only under the job's lease and the policy that it began with."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.policy = policy_of(work.address.namespace)

    def commit(self, command: Command, origin: str = "") -> bool:
        """Whether it changed anything. After a conflict the account has changed, so the next pass comes back to it."""
        job = self.work.job
        actor = Actor(self.work.address, "upkeep", Trust.AUTOMATIC, job.generation, permit=self, origin=origin)
        # Nothing of a text goes into a key, whose hash outlives an erasure. So a step may be made again with
        # other words, and only its attempt tells the two apart.
        step = fingerprint(command.model_dump_json(exclude={"text"}))
        attempt = f":{job.lease}" if "text" in command.model_fields_set else ""
        answer = commit(actor, f"upkeep:{job.id}:{step}{attempt}", command)
        return not answer.replayed and answer.receipt.outcome != "conflict"

    def check(self, account: LockedAccount, command: Command) -> None:
        self.work.hold()
        self.check_policy()

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        if receipt.outcome != "conflict":
            self.count(receipt.action, 1 + len(receipt.details.get("also_forgotten", ())))

    def check_policy(self) -> None:
        if policy_of(Namespace.objects.get(id=self.work.address.namespace.id)) != self.policy:
            raise Cancelled("The namespace's policy has changed. The next pass follows the new one.")

    def count(self, effect: str, times: int = 1) -> None:
        self.work.save(**{effect: self.work.checkpoint.get(effect, 0) + times})

    def last_visit(self) -> Visit:
        return Visit.objects.filter(account_id=self.work.address.ref, handler=self.work.job.handler).first() or Visit()

    def note_visit(self, **progress: Any) -> None:
        with self.work.locked() as account:
            row = account.row
            Visit.objects.update_or_create(
                progress, account=row, generation=row.generation, handler=self.work.job.handler
            )


def fingerprint(ids: str) -> str:
    return hashlib.sha256(ids.encode()).hexdigest()[:32]
