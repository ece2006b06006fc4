"""What lets a model write: an intent that the host gave, or the person's own words."""

from dataclasses import dataclass
from typing import Any, Literal, Self
from uuid import UUID

from django.db.models import F, Q, QuerySet
from pydantic import model_validator

from memory.access.locking import LockedAccount
from memory.access.releases import require_release
from memory.base.errors import IntentRequired, SecretRefused
from memory.base.values import RevisionNumber, Text
from memory.commits.actors import Permit
from memory.commits.citing import cite
from memory.commits.commands import Command, ForgetAbout, Write
from memory.commits.digests import about_digest, value_digest
from memory.commits.receipts import Once
from memory.commits.sentences import Sentences
from memory.language.quotes import is_quoted
from memory.language.secrets import find_secret
from memory.language.transcripts import own_words
from memory.models import Intent, Plan, Receipt, Run, RunCommit, RunMessage, Scope
from memory.models.handling import new_id
from memory.runs.turns import Turn

Action = Literal["save", "replace", "supersede", "retract", "forget"]
WITH_TEXT = ("save", "replace", "supersede")


class Approval(Write):
    action: Literal[Action, "forget_about"]
    text: Text | None = None
    """The approved text. A save needs it; without it, a correction may say anything. Or the subject to forget."""
    memory: UUID | None = None
    revision: RevisionNumber | None = None

    @model_validator(mode="after")
    def _names_what_is_approved(self) -> Self:
        if self.action in ("save", "forget_about"):
            if self.text is None or self.memory or self.revision:
                raise ValueError(f"an intent to {self.action} takes text, and no memory or revision")
            return self
        if not (self.memory and self.revision):
            raise ValueError(f"an intent to {self.action} needs memory and revision")
        if self.action not in WITH_TEXT and self.text is not None:
            raise ValueError(f"an intent to {self.action} takes no text")
        return self


def grant_intent(turn: Turn, key: str | None, request: Approval) -> dict[str, Any]:
    turn.caller.require(Scope.WRITE)
    with turn.locked() as (account, turn):
        once = Once(account, "intent", key and f"{turn.run.id}:{key}", request)
        if once.earlier:
            return once.earlier
        turn.check_open()
        turn.check_has_tools()
        digest = request.text and value_digest(account, request.text)
        if request.action == "forget_about" and request.text:
            require_release(Plan.handling.since)
            digest = about_digest(account.row, request.text)
        intent = account.pending.add(
            Intent,
            id=new_id(),
            run_id=turn.run.id,
            action=request.action,
            value_digest=digest,
            memory_id=request.memory and account.memory(request.memory).id,
            revision=request.revision,
            created_at=min(account.now, request.issued_at or account.now),
        )
        once.record(id=str(intent.id))
        return {"id": intent.id}


@dataclass
class ToolPermit(Permit):
    turn: Turn
    quote: str | None
    _intent: Intent | None = None
    _message: RunMessage | None = None

    def check(self, account: LockedAccount, command: Command) -> Command:
        self.turn = turn = self.turn.reloaded(account)
        turn.check_open()
        turn.check_has_tools()
        message = account.rows(RunMessage).filter(run=turn.run).first() if self.quote else None
        if message and self.quote and is_quoted(self.quote, message.content["text"]):
            self._message = message
            if command.action not in ("forget", "forget_about") and (secret := find_secret(self.quote)):
                raise SecretRefused(f"quote: it holds {secret}, and credentials are not stored. Quote other words.")
        # An intent that names the text goes first, and leaves one that does not for another commit.
        narrowest = F("value_digest").asc(nulls_last=True)
        self._intent = self._matching(account, command).order_by(narrowest, "-created_at").first()
        if self._intent is None:
            self._check_quote()
        # The person asked when the run began or the intent was given. A forget that came after that stands.
        return command.model_copy(update={"issued_at": (self._intent or turn.run).created_at})

    def record(self, account: LockedAccount, key: str, receipt: Receipt) -> None:
        run = self.turn.run
        account.pending.add(RunCommit, run_id=run.id).content = {"key": key}
        if receipt.outcome == "conflict":
            return
        if self._intent:
            account.rows(Intent).filter(id=self._intent.id).update(spent=True)
        forgot = receipt.outcome == "forgotten"
        quoted = run.quoted_commits + (self._intent is None)
        account.rows(Run).filter(id=run.id).update(quoted_commits=quoted, forgot=run.forgot or forgot)
        if forgot:
            # The request to forget something most likely repeats it.
            return
        if self._message:
            cited = {"message_digest": self._message.message_digest, "run_id": run.id}
            quote, said = self.quote or "", Sentences(account.row.key, own_words(self._message.content["text"]))
            cite(account, receipt.memory_id, receipt.revision, quote, said.under(quote), **cited)

    def _matching(self, account: LockedAccount, command: Command) -> QuerySet[Intent]:
        if isinstance(command, ForgetAbout):
            # The host approved a subject, and not what a model adds to it.
            subject = account.rows(Plan).filter(id=command.plan).values("about_digest")
            intents = account.rows(Intent).filter(run=self.turn.run, spent=False, action=command.action)
            return intents.none() if command.add else intents.filter(value_digest__in=subject)
        text = getattr(command, "text", None)
        return account.rows(Intent).filter(
            Q(value_digest=None) | Q(value_digest=text and value_digest(account, text)),
            run=self.turn.run,
            spent=False,
            action=command.action,
            memory_id=getattr(command, "memory", None),
            revision=getattr(command, "revision", None),
        )

    def _check_quote(self) -> None:
        policy = self.turn.policy
        if policy.tool_writes == "intent":
            raise IntentRequired("Nothing was changed: the application must approve this exact change first.")
        if self._message is None:
            raise IntentRequired(
                "quote: nothing was changed. Copy a whole sentence, or at least three words in a row, exactly from "
                "the user's current message. If they did not ask for this, do not commit it."
            )
        if self.turn.run.quoted_commits >= policy.quoted_commits:
            raise IntentRequired(f"Nothing was changed: one turn may make {policy.quoted_commits} commits by quote.")
