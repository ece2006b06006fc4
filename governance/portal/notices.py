"""What a person is told after a change."""

from typing import NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _


class Notice(NamedTuple):
    tone: str
    text: Promise


NOTICES = {
    "added": Notice("good", _("Added. The assistant will remember it.")),
    "known": Notice("off", _("The assistant remembers this already, so it was not added again.")),
    "ended": Notice("wait", _("Saved. Its end date has passed, so the assistant does not use it.")),
    "unsupported": Notice("wait", _("It is based on something that has changed, so the assistant does not use it.")),
    "pinned": Notice("good", _("Pinned. It stays at the top, and is never set aside for lack of use.")),
    "unpinned": Notice("good", _("It is no longer pinned, and is still remembered.")),
    "undone": Notice("good", _("That change is undone.")),
    "changed": Notice("good", _("Your change is saved.")),
    "same": Notice("off", _("You made no change, so it stays as it was.")),
    "confirmed": Notice("good", _("Thank you. It is now marked as confirmed by you.")),
    "combined": Notice("good", _("Thank you. The two are now kept as one.")),
    "declined": Notice("good", _("Thank you. That suggestion is gone, and will not be made again.")),
    "revived": Notice("good", _("The assistant can use it again.")),
    "answered": Notice("wait", _("That question was already answered or withdrawn, so nothing was changed.")),
    "outdated": Notice("wait", _("That has changed since you opened the page, so nothing was done. Look again.")),
    "gone": Notice("wait", _("That has been forgotten already, so nothing was changed.")),
    "all-gone": Notice("wait", _("What you chose had been forgotten already, so nothing was changed.")),
    "words-gone": Notice("wait", _("The words that you typed are not kept once you are signed out. Type them again.")),
    "none": Notice("wait", _("First tick the things that you want forgotten.")),
    "many": Notice("wait", _("That is too many at once. Tick fewer, and forget the rest afterwards.")),
    "more": Notice("wait", _("More would go than you were shown. Nothing is forgotten yet, so check the list again.")),
    "left": Notice("wait", _("These changed after you opened the page, so they are not forgotten yet. Check them.")),
    "bound": Notice("wait", _("Nothing is forgotten yet. The marked things go with the others, and are now ticked.")),
    "expired": Notice("wait", _("That list was too old, so this is a new one. Nothing is forgotten yet.")),
    "upgrading": Notice("wait", _("This is not available until the service has finished an update. Nothing changed.")),
    "secret": Notice("wait", _("Nothing is forgotten yet. These words look like a password, so they cannot be kept.")),
    "full": Notice("wait", _("Nothing is forgotten yet. Your list of subjects not to remember is full.")),
    "unmuted": Notice("good", _("Those words are removed, and the assistant may remember that subject again.")),
    "not-muted": Notice("wait", _("That was removed already, so nothing was changed.")),
    "later": Notice("wait", _("Your choice is saved, but has no effect yet. The reason is given below.")),
    "memory-off": Notice("good", _("Memory is paused.")),
    "memory-on": Notice("good", _("Memory is on.")),
    "learning-off": Notice("good", _("Learning is off.")),
    "learning-on": Notice("good", _("Learning is on.")),
}
