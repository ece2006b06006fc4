"""Merge: one memory stands for another from now on, and the two are forgotten together."""

from memory.access.locking import LockedAccount
from memory.base.errors import Invalid
from memory.commits.actors import Actor
from memory.commits.commands import Merge, Part
from memory.commits.links import hand_over
from memory.commits.outcomes import Outcome, Outdated
from memory.commits.revisions import Draft, raise_trust, seen_revision, set_pinned
from memory.commits.states import set_state, touch
from memory.commits.twins import can_stand_for, merged_origin, take_kind
from memory.models import Kind, Memory, Revision, State, Trust


def merge(account: LockedAccount, command: Merge, actor: Actor) -> Outcome:
    """Nobody is asked, so the two must say the same."""
    return join(account, command, agreed=False)


def join(account: LockedAccount, command: Merge, agreed: bool) -> Outcome:
    """With `agreed`, a person has judged that two texts mean the same. All else must be equal even then."""
    member, leaving = _standing(account, Part(memory=command.memory, revision=command.revision))
    survivor, staying = _standing(account, command.into)
    one, other = Draft.of(leaving), Draft.of(staying)
    across_doors = can_stand_for(survivor, other, member, one)
    if member.id == survivor.id or one.kind == Kind.EPISODE or not (across_doors or one.setting == other.setting):
        raise Invalid("into: only two memories that differ in nothing but their words merge, and episodes never do.")
    if not (agreed or across_doors) and one.meaning != other.meaning:
        raise Invalid("into: the texts differ, so a person must agree to the merge.")
    take_kind(account, survivor, staying, one)
    raise_trust(account, survivor, staying, Trust(leaving.trust))
    if leaving.pinned and not staying.pinned:
        set_pinned(account, survivor, staying, True)
    _inherit(survivor, member, leaving)
    hand_over(account, member, survivor)
    touch(account, survivor)
    # Every member names the survivor itself, so that no chain has to be followed.
    account.rows(Memory).filter(merged_into=member.id).update(merged_into=survivor.id)
    member.merged_into = survivor.id
    set_state(account, member, State.MERGED)
    return Outcome("updated", survivor, {"merged": str(member.id)})


def _standing(account: LockedAccount, seen: Part) -> tuple[Memory, Revision]:
    memory = account.memory(seen.memory)
    current = seen_revision(account, memory, seen.revision)
    if memory.state != State.ACTIVE:
        raise Outdated(memory)
    return memory, current


def _inherit(survivor: Memory, member: Memory, leaving: Revision) -> None:
    """The survivor fades no sooner than the member would have."""
    survivor.uses += member.uses
    survivor.last_used_at = max(filter(None, [survivor.last_used_at, member.last_used_at]), default=None)
    survivor.renewed_at = max(filter(None, [survivor.renewed_at, member.renewed_at, leaving.created_at]))
    survivor.origin = merged_origin(survivor, member)
