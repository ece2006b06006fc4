"""An account's memories in the person's lists: facts by topic, conversations, and what is no longer used."""

from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.utils import timezone
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from governance.portal.items import CONVERSATION_KINDS, Item, listing_of
from governance.portal.listings import Listing
from memory.language import topics
from memory.language.topics import Topic
from memory.models import Account, Memory, State
from memory.recall.corpus import KINDS, Corpus, Mask
from memory.recall.index import index_of

OTHER = "other"
TOPIC_NAMES: dict[str, Promise] = {
    Topic.IDENTITY: _("Personal details"),
    Topic.HOME: _("Home"),
    Topic.FAMILY: _("Family"),
    Topic.FRIENDS: _("Friends"),
    Topic.WORK: _("Work"),
    Topic.EDUCATION: _("Education"),
    Topic.MONEY: _("Money"),
    Topic.HEALTH: _("Health"),
    Topic.FOOD: _("Food and drink"),
    Topic.FITNESS: _("Exercise"),
    Topic.TRAVEL: _("Travel"),
    Topic.TRANSPORT: _("Getting around"),
    Topic.PETS: _("Pets"),
    Topic.HOBBIES: _("Hobbies"),
    Topic.ENTERTAINMENT: _("Entertainment"),
    Topic.SHOPPING: _("Shopping"),
    Topic.APPEARANCE: _("Clothes and looks"),
    Topic.TECHNOLOGY: _("Technology"),
    Topic.SCHEDULE: _("Routines and plans"),
    Topic.COMMUNICATION: _("How to answer you"),
    Topic.BELIEFS: _("Beliefs"),
    Topic.SEXUALITY: _("Private life"),
    Topic.LEGAL: _("Legal matters"),
    OTHER: _("Everything else"),
}
PLACES = {topic: place for place, topic in enumerate([*topics.TOPICS, OTHER])}


class TopicCount(NamedTuple):
    slug: str
    name: Promise
    total: int


class Groups:
    """Each list is newest first, after what is pinned. The index knows enough for that, so nothing is decrypted."""

    def __init__(self, account: Account) -> None:
        self._account = account
        with index_of(account) as index:
            corpus, self._ids = index.corpus, index.ids
            unended = corpus["ends"] > timezone.now().timestamp()
            remembered, self._ended = corpus["active"] & unended, corpus["active"] & ~unended
            said = of_conversations(corpus)
            self._facts, self._conversations = remembered & ~said, remembered & said
            self._pinned, self._topics = corpus["pinned"] & remembered, _likeliest_topics(corpus)

    def facts(self, topic: str | None = None) -> Listing[Item]:
        return self._listing(self._facts & (self._topics == PLACES[topic]) if topic else self._facts)

    def conversations(self) -> Listing[Item]:
        return self._listing(self._conversations)

    def no_longer_used(self) -> Listing[Item]:
        ids = {at: self._ids[at] for at in np.flatnonzero(self._ended).tolist()} | set_aside(self._account)
        return listing_of(self._account, [ids[at] for at in sorted(ids, reverse=True)])

    def topics(self) -> list[TopicCount]:
        """Each fact is under one, so the counts add up."""
        counts = np.bincount(self._topics[self._facts], minlength=len(PLACES)).tolist()
        return [TopicCount(slug, TOPIC_NAMES[slug], counts[at]) for slug, at in PLACES.items() if counts[at]]

    def _listing(self, among: Mask) -> Listing[Item]:
        parts = (np.flatnonzero(among & part)[::-1].tolist() for part in (self._pinned, ~self._pinned))
        return listing_of(self._account, [self._ids[at] for part in parts for at in part])


def of_conversations(corpus: Corpus) -> Mask:
    return np.isin(corpus["kind"], [KINDS[kind] for kind in CONVERSATION_KINDS])


def set_aside(account: Account) -> dict[int, UUID]:
    """The faded and stale memories by position. The index holds nothing of them."""
    return dict(account.rows(Memory).filter(state__in=(State.FADED, State.STALE)).values_list("position", "id"))


def _likeliest_topics(corpus: Corpus) -> np.ndarray:
    chances = corpus.chances[:, : len(topics.TOPICS)]
    is_told = corpus["understood"] & (chances.max(axis=1) >= topics.POSSIBLE)
    return np.where(is_told, chances.argmax(axis=1), PLACES[OTHER])
