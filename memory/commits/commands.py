"""The changes that a caller can ask for."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_args
from uuid import UUID

from pydantic import Field, model_validator

from memory.base.errors import Invalid
from memory.base.values import EndInstant, Flag, Instant, Labels, Metadata, Name, RevisionNumber, Shape, Text, validated
from memory.models import Kind, Role

PREVIEW_ID = r"^p(?:[A-Za-z0-9_-]{8})*$"
HostTrust = Literal["explicit", "automatic"]


class Part(Shape):
    """One revision of a memory that another was derived from."""

    memory: UUID
    revision: RevisionNumber

    @model_validator(mode="before")
    @classmethod
    def _from_an_item(cls, given: Any) -> Any:
        """Hosts hand a context's items back as they got them."""
        return (
            {name: given[name] for name in given if name not in ("excerpt", "account")}
            if isinstance(given, dict)
            else given
        )


Parts = Annotated[list[Part], Field(max_length=1000)]

About = Annotated[Text, Field(max_length=2000)]
ItemIds = Annotated[list[Annotated[str, Field(strict=True, max_length=100)]], Field(max_length=200_000)]


class Write(Shape):
    """A request that may be delivered more than once."""

    issued_at: Instant | None = None
    """When the caller first made this request. It lets a late delivery be refused, and is no part of its identity."""

    def identity(self) -> dict[str, Any]:
        """What makes two requests the same. Defaults are left out, so a new optional field changes no digest."""
        return self.model_dump(exclude={"issued_at"}, exclude_defaults=True)


class Command(Write):
    action: str


class Statement(Command):
    """The fields that a new memory can be given."""

    text: Text
    trust: HostTrust | None = None
    """`automatic` if a model inferred it. Such a write never brings back a forgotten value."""
    labels: Labels | None = None
    metadata: Metadata | None = None
    valid_from: Instant | None = None
    valid_until: EndInstant | None = None
    """Exclusive. A bare date means the end of that day in UTC."""
    observed_at: Instant | None = None
    """When it was said."""
    thread: Name | None = None
    """Groups the episodes of one conversation."""
    depends_on: Parts | None = None
    """What the text was derived from. Correcting a part makes this memory stale, and forgetting one forgets it."""
    pinned: Flag | None = None
    """It is in every context that may see it, and never fades. What supersedes a pinned memory is pinned by default."""
    role: Role | None = None
    """Who said it. Only an episode has one."""

    @model_validator(mode="after")
    def _window_is_open(self) -> Self:
        check_window(self.valid_from, self.valid_until)
        return self


class Save(Statement):
    """Remember something. Saying what an active memory already says answers with that memory."""

    action: Literal["save"]
    kind: Kind = Kind.PREFERENCE


class Supersede(Statement):
    """Things changed: save a new memory, and end the old one's window where the new one starts (by default, now)."""

    action: Literal["supersede"]
    memory: UUID
    revision: RevisionNumber
    kind: Kind | None = None
    """By default, the kind of the memory that it supersedes."""


class Replace(Command):
    """The memory was wrong: change the fields that are named and keep the rest. Null clears an optional field."""

    action: Literal["replace"]
    memory: UUID
    revision: RevisionNumber
    text: Text | None = None
    kind: Kind | None = None
    trust: HostTrust | None = None
    labels: Labels | None = None
    metadata: Metadata | None = None
    valid_from: Instant | None = None
    valid_until: EndInstant | None = None
    observed_at: Instant | None = None
    thread: Name | None = None
    depends_on: Parts | None = None
    pinned: Flag | None = None
    role: Role | None = None
    """Only an episode has one, so a change to another kind clears it."""

    @property
    def changes(self) -> dict[str, Any]:
        named = (self.model_fields_set & set(Replace.model_fields)) - {"action", "issued_at", "memory", "revision"}
        values = {name: getattr(self, name) for name in named}
        return {k: v for k, v in values.items() if v is not None or k not in ("text", "kind", "trust")}

    def identity(self) -> dict[str, Any]:
        return self.model_dump(include={"action", "memory", "revision", *self.changes})

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.changes:
            raise ValueError("name at least one field to change, such as text")
        return self


class Retract(Command):
    """Undo the latest correction, by appending a revision that says what the one before it said.

    On a learned memory that superseded another and is unchanged since, it undoes that: the old one holds
    again, and this one ends.
    """

    action: Literal["retract"]
    memory: UUID
    revision: RevisionNumber


class Forget(Command):
    """Stop using a memory for good: every revision of it, and all that was derived from it."""

    action: Literal["forget"]
    memory: UUID
    revision: RevisionNumber | None = None
    """If given, the memory is forgotten only while this is its current revision."""
    preview: Annotated[str, Field(strict=True, pattern=PREVIEW_ID)] | None = None
    """The `id` of a preview. If the forget would take anything that the preview did not show, it is a conflict."""


class ForgetAbout(Command):
    """Forget what a plan chose, in one step. If more would go than the plan showed, it is a conflict."""

    action: Literal["forget_about"]
    plan: UUID
    add: ItemIds = []
    """Items that were offered, and are to go too."""
    spare: ItemIds = []
    """Items that are to stay."""
    mute: Flag = False
    """Also keep the subject from being learned or inferred again. Its words are then kept, until `unmute`."""
    about: About | None = None
    """With `mute`, the words that the plan was made with. A plan does not keep them."""

    @model_validator(mode="after")
    def _mutes_its_words(self) -> Self:
        if self.mute and self.about is None:
            raise ValueError("mute needs about, the words that the plan was made with")
        return self


class Unmute(Command):
    """Lift a mute, and destroy its words. What was forgotten stays forgotten."""

    action: Literal["unmute"]
    mute: UUID


class Confirm(Command):
    """The person agrees: with a candidate, or with a memory that was inferred."""

    action: Literal["confirm"]
    candidate: UUID | None = None
    memory: UUID | None = None
    revision: RevisionNumber | None = None
    text: Text | None = None
    """With a candidate: the text to keep in place of the one proposed."""
    kind: Kind | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if self.candidate and (self.memory or self.revision):
            raise ValueError("give either candidate, or memory and revision")
        if not self.candidate and not (self.memory and self.revision):
            raise ValueError("confirm needs candidate, or memory and revision")
        if not self.candidate and (self.text or self.kind):
            raise ValueError("text and kind go with a candidate; to change a memory, use replace")
        return self


class Reject(Command):
    """Turn a candidate down. Learning will not propose it again."""

    action: Literal["reject"]
    candidate: UUID


class Revive(Command):
    """Bring a faded memory back, and start its time under the retention policy afresh."""

    action: Literal["revive"]
    memory: UUID
    revision: RevisionNumber


class Pair(Command):
    memory: UUID
    to: UUID
    """The other memory."""

    @model_validator(mode="after")
    def _names_two(self) -> Self:
        if self.memory == self.to:
            raise ValueError("to must be another memory than memory")
        return self


class Connect(Pair):
    """State that two memories belong together, so that a recall which finds one is led to the other."""

    action: Literal["link"]


class Disconnect(Pair):
    """Remove the link between two memories, if there is one."""

    action: Literal["unlink"]


# Those that a caller may send.
COMMANDS: dict[str, type[Command]] = {
    get_args(command.model_fields["action"].annotation)[0]: command
    for command in (
        Save,
        Replace,
        Supersede,
        Retract,
        Forget,
        ForgetAbout,
        Unmute,
        Confirm,
        Reject,
        Revive,
        Connect,
        Disconnect,
    )
}


def check_window(valid_from: datetime | None, valid_until: datetime | None) -> None:
    if valid_from and valid_until and valid_until <= valid_from:
        raise Invalid("valid_until: must be later than valid_from.")


def parse_command(fields: dict[str, Any]) -> Command:
    action = fields.get("action")
    if not isinstance(action, str) or action not in COMMANDS:
        raise Invalid(f"action: must be one of {', '.join(COMMANDS)}.")
    return validated(COMMANDS[action].model_validate, fields)


# Only Keepwell itself sends the rest: learning, upkeep, the person's page and imports.


class LearnedChange(Supersede):
    """One statement can end several memories, such as the same home under two agents' labels."""

    also_ends: list[Part] = []


class Fade(Command):
    """Take a memory out of use until it is revived."""

    action: Literal["fade"]
    memory: UUID
    revision: RevisionNumber
    idle_since: Instant | None = None
    """If given, it is a conflict if the memory was used or said again after this."""


class Pin(Command):
    """Pin or unpin a memory, and change nothing that it says."""

    action: Literal["pin"]
    memory: UUID
    revision: RevisionNumber
    pinned: Flag


class Merge(Command):
    """Let another memory, which says the same, stand for this one."""

    action: Literal["merge"]
    memory: UUID
    revision: RevisionNumber
    into: Part


class Withdraw(Command):
    """Remove a memory as a forget does, but block no value. A conflict unless its trust is still `automatic`."""

    action: Literal["withdraw"]
    memory: UUID
    revision: RevisionNumber
    lapsed_before: Instant | None = None
    """For retention: whatever its trust, it goes if it had faded or expired by this time, and its dependents stay."""


class WithdrawOld(Command):
    """For retention: withdraw those of these memories that are of this kind and were said or stored by this time.

    It takes several, since every kept message comes to this, and each ledger entry is a file that stays.
    """

    action: Literal["withdraw"]
    memories: Annotated[list[UUID], Field(min_length=1)]
    kind: Kind
    before: Instant


class Imported(Shape):
    """What an export tells of a memory beyond its last revision. It is no part of the request's identity."""

    faded: bool = Field(False, exclude=True)
    former_parts: list[UUID] = Field([], exclude=True)


class ImportedSave(Save, Imported): ...


class ImportedReplace(Replace, Imported): ...


class ImportedMute(Command):
    """Make a mute that an export has. It forgets nothing."""

    action: Literal["mute"]
    about: About
    names: Annotated[list[Name], Field(max_length=1000)]
