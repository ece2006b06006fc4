"""Makes a plan, and shows it page by page."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from memory.access import accounts
from memory.access.accounts import Address
from memory.access.locking import lock_for_writing
from memory.access.releases import require_release
from memory.base.errors import NotFound
from memory.commits.digests import about_digest
from memory.commits.earlier_revisions import numbered, repeats_of
from memory.commits.takings import ItemType, PlanItem, Taking, Thing, name_mark
from memory.language.names import names_among
from memory.language.secrets import find_secret
from memory.language.subjects import Subject, Verdict, Why
from memory.models import Account, Evidence, Plan
from memory.plans.findings import Found
from memory.plans.holdings import texts_of
from memory.plans.matching import Search, spelling_out
from memory.recall.deadline import Deadline

KEPT_FOR = timedelta(hours=1)
IN_WORDS = {
    Why.WORDS: "It has the words that you gave.",
    Why.LABEL: "Its labels or other details have the words that you gave.",
    Why.MEANING: "It says much the same.",
    Why.RELATED: "It may be about this.",
    Why.ALIKE: "It is much like other items that are about this.",
    Why.GOES_ON: "It goes on from a sentence that is about this.",
    Why.TOPIC: "It is about that topic.",
    Why.NAME: "It names {name}, as other items do.",
    Why.EARLIER: "It is about this, and no longer holds.",
    Why.CURRENT: "It is what holds now, so it stays unless you add it.",
    Why.LEARNED: "It was learned from a sentence that is about this.",
    Why.FOLLOWS: "It was derived from another item, or rests on the same words, and goes if that does.",
}


@dataclass(frozen=True)
class ShownItem:
    item: PlanItem
    text: str
    why: str


def make_plan(address: Address, about: str, actor: str, spotted: Collection[UUID] | None = None) -> Plan:
    """It changes no memory. The search runs without the account's lock: the commit checks again under it.

    After a search of the namespace, `spotted` has the memories that it found, and the plan offers all that it did.
    """
    require_release(Plan.handling.since)
    generation, account = accounts.generation_of(address.ref), accounts.readable(address.ref)
    # The commit looks for what has changed since then, which takes in what the search may have missed.
    began = timezone.now()
    items, by_words_only = _items(account, about, spotted) if account else ([], 0)
    with lock_for_writing(address, generation) as locked:
        plan = locked.pending.add(
            Plan,
            about_digest=about_digest(locked.row, about),
            items=items,
            by_words_only=by_words_only,
            created_at=began,
            expires_at=locked.now + KEPT_FOR,
        )
        locked.pending.audit(actor, "plan_forget", subject=plan.id)
        return plan


def _found(account: Account, about: str) -> tuple[dict[Thing, Found], int]:
    found: dict[Thing, Found] = {}
    by_words_only = 0
    for subject in Subject.each_asked(about):
        embedding = None if find_secret(about) else Deadline().embed(subject.text)
        search = Search(account, subject.understood(embedding), timezone.now())
        found |= {thing: each for thing, each in search.run().items() if thing not in found or each.verdict.is_sure}
        by_words_only = max(by_words_only, search.by_words_only)
    return found, by_words_only


def _items(account: Account, about: str, spotted: Collection[UUID] | None) -> tuple[list[PlanItem], int]:
    found, by_words_only = _found(account, about)
    for thing, why in () if spotted is None else spelling_out(account, about, spotted):
        if not (thing in found and found[thing].verdict.is_sure):
            found[thing] = Found(Verdict(False, why))
    said = [bytes.fromhex(t.id) for t, each in found.items() if t.type == ItemType.MESSAGE and each.verdict.is_sure]
    quoting = account.rows(Evidence).filter(sentences__holds_any=said) if said else Evidence.objects.none()
    for id, revision in quoting.values_list("memory_id", "memory__revision"):
        found.setdefault(Thing.memory(id, revision), Found(Verdict(False, Why.LEARNED)))
    earlier = numbered(thing.id for thing in found if thing.type == ItemType.REVISION)
    for repeat in repeats_of(account, earlier):
        if repeat.is_current:
            found.setdefault(Thing.memory(repeat.memory, repeat.number), Found(Verdict(False, Why.CURRENT)))
    # What goes with a sure item is sure too, and what would go with an offered one is shown as well.
    for is_sure in (True, False):
        if not any(each.verdict.is_sure == is_sure for each in found.values()):
            continue
        things = [thing for thing, each in found.items() if each.verdict.is_sure or not is_sure]
        for thing in Taking.of(account, things).things:
            if thing not in found or is_sure > found[thing].verdict.is_sure:
                found[thing] = Found(Verdict(is_sure, Why.FOLLOWS, 0))
    going = {thing.id for thing, each in found.items() if thing.type == ItemType.MEMORY and each.verdict.is_sure}
    ordered = sorted(found.items(), key=lambda item: (not item[1].verdict.is_sure, -item[1].verdict.likeness, item[0]))
    return [
        PlanItem(*thing, verdict.is_sure or thing.memory_id in going, verdict.why, name and name_mark(account, name))
        for thing, (verdict, name) in ordered
    ], by_words_only


def find_plan(address: Address, id: UUID) -> tuple[Account, Plan]:
    account = accounts.readable(address.ref)
    plan = account and account.rows(Plan).filter(id=id, expires_at__gt=timezone.now()).first()
    if not account or not plan:
        raise NotFound("id: this account has no such plan, or it has expired. Make another.")
    return account, plan


def shown(account: Account, items: list[PlanItem]) -> list[ShownItem]:
    """Without those that have gone since."""
    texts = texts_of(account, [item.thing for item in items], timezone.now())
    return [ShownItem(item, text, _why(account, item, text)) for item in items if (text := texts.get(item.thing))]


def _why(account: Account, item: PlanItem, text: str) -> str:
    named = (word for word, name in names_among(text) if name_mark(account, name) == item.name)
    return IN_WORDS[Why(item.why)].format(name=next(named, "someone") if item.name else "")
