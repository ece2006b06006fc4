"""The forms of the person's page."""

from datetime import date
from typing import TypeVar
from uuid import UUID

from django import forms
from django.utils.functional import lazy
from django.utils.timezone import get_current_timezone_name, localdate
from django.utils.translation import gettext_lazy as _

from governance.pages.forms import Day, Form, KeyedForm, Prose
from governance.portal.notices import NOTICES
from memory.base.errors import Invalid
from memory.base.values import TEXT_CHARACTERS
from memory.commits.commands import PREVIEW_ID
from memory.models import Kind

F = TypeVar("F", bound=Form)

LARGEST = 2**31 - 1
# Of a search or a subject. Sealed, they must fit in an address.
WORDS_CHARACTERS = 200
# A browser takes a half-typed year, such as 20, for a whole one.
EARLIEST_DAY = date(1900, 1, 1)


class Typed(Form):
    """A form in which a person can make a mistake. The layout lists the mistakes at the top of the page."""

    template_name = "portal/parts/fields.html"
    # The browser is left to check only what the server cannot see: it sends a half-typed date as none.
    use_required_attribute = False


def _text() -> Prose:
    label = _("What should the assistant remember?")
    help_text = _("One thing at a time works best, such as “I eat no meat”. Leave out passwords: they may be kept too.")
    errors = {"required": _("Write what the assistant should remember.")}
    return Prose(label=label, help_text=help_text, max_length=TEXT_CHARACTERS, error_messages=errors)


def _when_a_day_ends() -> str:
    told = _("The assistant stops using it when this day ends, at midnight (%(zone)s). Leave it empty for no end.")
    return told % {"zone": get_current_timezone_name().replace("_", " ")}


def _last_day() -> Day:
    return Day(label=_("End date (optional)"), help_text=lazy(_when_a_day_ends, str)(), required=False)


class Adding(Typed, KeyedForm):
    text = _text()
    kind = forms.ChoiceField(
        label=_("What sort of thing is it?"),
        choices=[
            (Kind.FACT.value, _("Something about me")),
            (Kind.PREFERENCE.value, _("Something I like or prefer")),
            (Kind.RESPONSE_CONSTRAINT.value, _("How I want the assistant to answer")),
        ],
        initial=Kind.FACT.value,
        widget=forms.RadioSelect,
    )
    last_day = _last_day()

    def clean_last_day(self) -> date | None:
        day: date | None = self.cleaned_data["last_day"]
        if day and day < localdate():
            raise forms.ValidationError(_("That day has passed. Choose today or a later day, or leave it empty."))
        return day


class OnRevision(KeyedForm):
    revision = forms.IntegerField(min_value=1, max_value=LARGEST, widget=forms.HiddenInput)


class Pinning(OnRevision):
    pinned = forms.BooleanField(required=False)


class Changing(Typed, OnRevision):
    text = _text()
    last_day = _last_day()


class Answering(KeyedForm):
    answer = forms.ChoiceField(choices=[("yes", "yes"), ("no", "no")])


class Rewording(Typed, KeyedForm):
    text = _text()


class Searching(Form):
    words = forms.CharField(max_length=WORDS_CHARACTERS)


class Describing(Form):
    about = forms.CharField(max_length=WORDS_CHARACTERS)


class Switching(Form):
    switch = forms.ChoiceField(choices=[("memory", "memory"), ("learning", "learning")])
    to = forms.ChoiceField(choices=[("on", "on"), ("off", "off")])


class Erasing(Typed):
    understood = forms.BooleanField(
        label=_("I understand that this cannot be undone"),
        error_messages={"required": _("Tick the box if you want to erase everything.")},
    )


class Forgetting(KeyedForm):
    """`item` names each memory with the revision that was shown, and `shown` all that the preview held."""

    item = forms.Field(widget=forms.MultipleHiddenInput)
    shown = forms.RegexField(PREVIEW_ID)

    def clean_item(self) -> dict[UUID, int]:
        try:
            pairs = (each.split(":") for each in self.cleaned_data["item"])
            return {UUID(id): int(revision) for id, revision in pairs}
        except ValueError:
            raise forms.ValidationError("Not a memory and its revision.") from None


class Choosing(Form):
    item = forms.Field(widget=forms.MultipleHiddenInput, required=False)

    def clean_item(self) -> list[UUID]:
        return [forms.UUIDField().clean(each) for each in self.cleaned_data["item"] or ()]


class AfterForgetting(Form):
    memory = forms.IntegerField(min_value=0, required=False)
    revision = forms.IntegerField(min_value=0, required=False)
    candidate = forms.IntegerField(min_value=0, required=False)
    message = forms.IntegerField(min_value=0, required=False)
    left = forms.IntegerField(min_value=0, required=False)
    muted = forms.BooleanField(required=False)


class AlreadyGone(Form):
    already = forms.IntegerField(min_value=0, required=False)


class Told(Form):
    notice = forms.ChoiceField(choices=[(name, name) for name in NOTICES])
    about = forms.UUIDField(required=False)


def valid(form: F) -> F:
    """For a form in which a person types nothing, so that there is no mistake to show them."""
    if not form.is_valid():
        raise Invalid(f"{', '.join(form.errors)}: not as the page sends it.")
    return form
