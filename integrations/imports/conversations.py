"""Handing conversations to learning, as a host would: each becomes a source, or several if it is long."""

import hashlib
import json
from collections.abc import Iterator

from integrations.imports.entries import Conversation, Said
from integrations.imports.report import ERASED, MUTED, PRESENT, Result, Verdict
from integrations.imports.target import Target
from memory.access.accounts import Address
from memory.access.pauses import was_paused
from memory.access.policy import policy_of
from memory.base.errors import Fenced, Invalid, PartitionErased
from memory.base.values import validated
from memory.commits.digests import is_same_request
from memory.language.transcripts import MESSAGE_CHARACTERS, is_the_persons
from memory.learning import intake, sources, withholding
from memory.learning.intake import NewSource
from memory.models import Source, SourceStatus, Trust

# Far below what a source may have: the account is locked while one is taken in, and reading stops at 500 proposals.
SOURCE_MESSAGES = 200
SOURCE_CHARACTERS = 200_000

# A conversation counts as the first of these that any of its parts does.
BY_WEIGHT = [Result.REJECTED, Result.ADDED, Result.PRESENT, Result.SKIPPED]
ADDED = Verdict(Result.ADDED)
SWITCHED_OFF = Verdict(Result.SKIPPED, "memory or learning is switched off for this account.")
WITHOUT_WORDS = Verdict(Result.SKIPPED, "the person wrote nothing in it.")
UNDATED = Verdict(Result.SKIPPED, "it has no times, and may be older than a forget or a pause.")
DELETED = Verdict(Result.SKIPPED, "it was deleted here, or learning was switched off before it was read.")
# By a skipped source's reason. The rest were taken before, or forgotten since.
NOT_TAKEN = {
    "switched_off": SWITCHED_OFF,
    "learning_disabled": Verdict(Result.REJECTED, "the namespace stopped learning during the import."),
    intake.SECRET: Verdict(Result.SKIPPED, "it holds a credential, and nothing else that is new."),
    "muted": MUTED,
    withholding.BEFORE_ERASURE: ERASED,
    withholding.WHILE_OFF: Verdict(Result.SKIPPED, "it was said while memory or learning was off."),
}


def requests_for(conversation: Conversation, account: str) -> list[NewSource]:
    """Cut from the start, so that a conversation which has grown keeps its earlier parts."""
    parts: list[list[Said]] = [[]]
    size = 0
    for said in _dated(conversation):
        if len(said.text) > MESSAGE_CHARACTERS:
            continue
        is_full = len(parts[-1]) >= SOURCE_MESSAGES or size >= SOURCE_CHARACTERS
        # A reply stays with what it answers, by which learning tells whether it may be kept.
        if is_full and (said.role == "user" or len(parts[-1]) >= 2 * SOURCE_MESSAGES):
            parts.append([])
            size = 0
        parts[-1].append(said)
        size += len(said.text)
    return [_request(account, conversation, part) for part in parts if any(said.role == "user" for said in part)]


def _dated(conversation: Conversation) -> Iterator[Said]:
    """One without a time takes the earliest that it can have, so that no forget or erasure seems older than it is."""
    at = conversation.started_at or next((said.at for said in conversation.messages if said.at), None)
    for said in conversation.messages:
        at = said.at or at
        if said.text.strip():
            yield said._replace(at=at)


def _request(account: str, conversation: Conversation, part: list[Said]) -> NewSource:
    messages = [{"id": said.id, "role": said.role, "content": said.text, "observed_at": said.at} for said in part]
    fields = {"account": account, "thread": conversation.id, "observed_at": part[-1].at, "messages": messages}
    return validated(NewSource.model_validate, fields)


class Learner:
    def __init__(self, address: Address, dry_run: bool) -> None:
        self.address, self.dry_run = address, dry_run
        self.policy = policy_of(address.namespace)
        # The person's messages that were handed in, and those of them that learning did not take.
        self.sent = self.left_out = 0

    def take(self, conversation: Conversation) -> Verdict:
        assert self.address.name
        try:
            verdicts = [self._take(request) for request in requests_for(conversation, self.address.name)]
        except (Invalid, PartitionErased, Fenced) as refusal:
            return Verdict.of(refusal)
        verdict = min(verdicts, key=lambda each: BY_WEIGHT.index(each.result), default=WITHOUT_WORDS)
        too_long = sum(said.role == "user" and len(said.text) > MESSAGE_CHARACTERS for said in conversation.messages)
        if too_long and verdict in (ADDED, WITHOUT_WORDS):
            return verdict._replace(cause=f"messages over {MESSAGE_CHARACTERS:,} characters are left out: {too_long}.")
        return verdict

    def _take(self, request: NewSource) -> Verdict:
        target = Target(self.address)
        if verdict := self._objection(target, request):
            return verdict
        key, earlier = _key_for(target, request)
        if earlier:
            return earlier
        written = sum(map(is_the_persons, request.messages))
        self.sent += written
        if self.dry_run:
            return ADDED
        source = intake.add_source(target.actor(Trust.AUTOMATIC), key, request, in_bulk=True)
        self.left_out += written - source.messages
        return _verdict(source, ADDED)

    def _objection(self, target: Target, request: NewSource) -> Verdict | None:
        """The intake would refuse these too, but would give an erased account a key, or bar the messages for good."""
        if target.row.shared:
            return Verdict(Result.REJECTED, "account: it is shared, and nothing is learned in it.")
        account = target.row
        if sources.is_switched_off(account, self.policy):
            return SWITCHED_OFF
        times = [message.observed_at for message in request.messages if is_the_persons(message)]
        if not all(times):
            return target.erased_since(None) or (UNDATED if account.forgot_at or account.pauses else None)
        dated = [at for at in times if at]
        is_off_the_record = all(was_paused(account, at) for at in dated)
        return target.erased_since(max(dated)) or (NOT_TAKEN[withholding.WHILE_OFF] if is_off_the_record else None)

    def outlook(self) -> Iterator[str]:
        """What the person who ran the import should expect."""
        if not self.sent:
            return
        if self.dry_run:
            yield (
                f"{self.sent:,} of the person's messages would go to learning, which leaves out any that it has taken "
                "before, that were forgotten or muted, or that hold a credential."
            )
        else:
            yield f"{self.sent - self.left_out:,} of the person's messages wait for a worker to learn from them."
        if self.left_out:
            yield f"{self.left_out:,} more were taken before, forgotten, muted or off the record, or hold a credential."
        if self.policy.learning == "shadow":
            yield "The namespace learns in `shadow`, so they can only become candidates."
        elif Target(self.address).row.forgot_at:
            yield "Those from before the account's latest forget can only become candidates."
        yield f"Any still unread in {self.policy.source_days} days are deleted: import the file again for those."


def _key_for(target: Target, request: NewSource) -> tuple[str, Verdict | None]:
    """The key to send it under, or else what became of it. No text is in a key, since its hash outlives an erasure."""
    known_by = [request.thread, *((message.id, str(message.observed_at)) for message in request.messages)]
    name = hashlib.sha256(json.dumps(known_by).encode()).hexdigest()
    number = 0
    while True:
        key = f"import:conversation:{target.row.generation}:{name}:{number}"
        receipt = intake.receipt_of(target.row, key) if target.row.has_key else None
        if receipt is None:
            return key, None
        if is_same_request(receipt, request):
            source = target.rows(Source).filter(id=receipt.details["id"]).first()
            if source is None or not sources.was_left_unread(source):
                return key, _verdict(source, PRESENT) if source else PRESENT
        number += 1


def _verdict(source: Source, if_taken: Verdict) -> Verdict:
    if source.status == SourceStatus.SKIPPED:
        return NOT_TAKEN.get(source.reason, PRESENT)
    return DELETED if source.status == SourceStatus.CANCELLED else if_taken
