"""Who said each message of an add. As in mem0, a user's message that has a name is by the user of that name."""

from typing import Any

from memory.access import accounts, releases
from memory.access.accounts import Address
from memory.commits.revisions import PINS_AND_ROLES_SINCE
from memory.language.normalising import normalise
from memory.language.transcripts import Message, is_the_assistants, is_the_persons

# Learning reads no message of this role.
PARTICIPANT = "participant"
# Some frameworks name every message, if only after its role.
NO_NAMES = ("user", "human", "assistant", "ai")
NAME_CHARACTERS = 200


def attributed(messages: list[Message], address: Address, infer: bool) -> list[Message]:
    """The same, but only the person's own keep the role of the user."""
    names = {_name(message) for message in messages if is_the_persons(message)}
    # Most ids are not names. What is inferred from a chat with one user is theirs, and can undo nothing if it is not.
    others = set() if infer and len(names) == 1 else _others(names - {""}, address)
    return [
        each.model_copy(update={"role": PARTICIPANT}) if is_the_persons(each) and _name(each) in others else each
        for each in messages
    ]


def _others(names: set[str], address: Address) -> set[str]:
    own = address.name
    if names and own is None and (account := accounts.readable(address.ref)):
        own = account.content.get("name")
    if own is not None:
        return {name for name in names if normalise(name) != normalise(own)}
    # A bound key knows its account only by a keyed hash of the name.
    return {
        name
        for name in names
        if address.ref not in (Address.of(address.namespace, n).ref for n in (name, name.lower()))
    }


def is_spoken(message: Message) -> bool:
    is_a_speaker = is_the_persons(message) or is_the_assistants(message) or message.role == PARTICIPANT
    return is_a_speaker and bool(message.content.strip())


def statement(message: Message, labels: list[str]) -> dict[str, Any]:
    """The fields of its save. What anybody else said is an episode, and no more trusted than what a model infers."""
    name = _name(message)
    fields: dict[str, Any] = {"labels": [*labels, f"actor_id:{name}"] if name else labels}
    if is_the_persons(message):
        return fields | {"kind": "fact", "text": message.content}
    if is_the_assistants(message) and releases.all_run(PINS_AND_ROLES_SINCE):
        fields["role"] = "assistant"
    else:
        role = "assistant" if is_the_assistants(message) else "user"
        fields["labels"], name = [*fields["labels"], f"role:{role}"], name or role
    # Most programs put only the text into their prompts.
    text = f"{name}: {message.content}" if name else message.content
    return fields | {"kind": "episode", "trust": "automatic", "text": text}


def _name(message: Message) -> str:
    name = " ".join((message.name or "").split())[:NAME_CHARACTERS]
    return "" if name.lower() in NO_NAMES else name
