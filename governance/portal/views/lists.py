"""The lists, and search."""

from typing import Any

from django.http import HttpResponse

from governance.portal import kept
from governance.portal import questions as waiting
from governance.portal.forms import Choosing, Searching, valid
from governance.portal.groups import TOPIC_NAMES, Groups
from governance.portal.items import Item
from governance.portal.listings import Listing
from governance.portal.recent_changes import DAYS, recent_changes
from governance.portal.search import search
from governance.portal.views.forgetting import MOST
from governance.portal.visits import Visit, for_the_person, go

# How much of the two other lists the first page shows.
GLIMPSE = 3


@for_the_person("GET")
def home(visit: Visit) -> HttpResponse:
    groups = Groups(visit.account)
    return visit.show(
        "home",
        questions=waiting.questions(visit.account).page(size=GLIMPSE),
        topics=[(each, visit.seal(each.slug)) for each in groups.topics()],
        page=groups.facts().page(),
        conversations=len(groups.conversations().keys),
        past=groups.no_longer_used().page(size=GLIMPSE),
        most=MOST,
    )


@for_the_person("GET")
def questions(visit: Visit) -> HttpResponse:
    return _show(visit, "questions", waiting.questions(visit.account))


@for_the_person("GET")
def remembered(visit: Visit) -> HttpResponse:
    return _show_to_tick(visit, "remembered", Groups(visit.account).facts())


@for_the_person("GET")
def topic(visit: Visit, sealed: str) -> HttpResponse:
    """Sealed, since an address with "health" in it would tell a log something of the person."""
    slug = visit.unseal(sealed)
    if slug is None or slug not in TOPIC_NAMES:
        return _home_instead(visit)
    return _show_to_tick(visit, "remembered", Groups(visit.account).facts(slug), topic=TOPIC_NAMES[slug])


@for_the_person("GET")
def conversations(visit: Visit) -> HttpResponse:
    return _show_to_tick(visit, "conversations", Groups(visit.account).conversations())


@for_the_person("GET")
def past(visit: Visit) -> HttpResponse:
    return _show_to_tick(visit, "past", Groups(visit.account).no_longer_used())


@for_the_person("GET")
def recent(visit: Visit) -> HttpResponse:
    return _show(visit, "recent", recent_changes(visit.account), days=DAYS)


@for_the_person("GET")
def messages(visit: Visit) -> HttpResponse:
    return _show(visit, "messages", kept.messages(visit.account))


@for_the_person("GET")
def earlier(visit: Visit) -> HttpResponse:
    return _show(visit, "earlier", kept.earlier_wordings(visit.account))


@for_the_person("GET", "POST")
def find(visit: Visit) -> HttpResponse:
    """By POST, so that the words reach no history and no proxy's log unsealed."""
    form = Searching(visit.posted)
    return go("found", "", visit.seal(form.cleaned_data["words"])) if form.is_valid() else go("home")


@for_the_person("GET")
def found(visit: Visit, sealed: str) -> HttpResponse:
    words = visit.unseal(sealed)
    if words is None:
        return _home_instead(visit, "words-gone")
    listing, related = search(visit.account, words)
    with_words = len(listing.keys) - len(related)
    return _show_to_tick(visit, "search", listing, words=words, related=related, with_words=with_words)


def _home_instead(visit: Visit, notice: str = "") -> HttpResponse:
    """For an address from an earlier session. A change may have led to it, and its notice comes first."""
    return go("home", visit.request.GET.get("notice", notice))


def _show(visit: Visit, name: str, listing: Listing[Any], **context: Any) -> HttpResponse:
    return visit.show(name, page=listing.page(visit.request.GET.get("page")), **context)


def _show_to_tick(visit: Visit, name: str, listing: Listing[Item], **context: Any) -> HttpResponse:
    """Without a script, the ticks go from page to page in the address."""
    page, ticked = listing.page(visit.request.GET.get("page")), valid(Choosing(visit.request.GET)).cleaned_data["item"]
    elsewhere = set(ticked) - {item.id for item in page}
    return visit.show(name, page=page, ticked=ticked, elsewhere=sorted(elsewhere), most=MOST, **context)
