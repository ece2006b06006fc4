"""The namespace's policy, as a form that is made from its schema and so has every field that the API has."""

from functools import cache
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpResponse
from pydantic import ValidationError

from governance.console.policy_words import SECTION_OF, SECTIONS, WORDS
from governance.console.settings_forms import SettingsForm
from governance.console.visits import May, StaffVisit, page
from governance.templatetags.pages import words
from memory.access.policy import Policy, change_policy, policy_of
from memory.base.errors import UpgradeUnfinished
from memory.learning.policy_warnings import warnings_about
from memory.models import Namespace

UNFINISHED = "Keeping conversations and deleting by age have to wait until an operator has finished the upgrade."


class Lines(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        lines = value if isinstance(value, list) else (value or "").splitlines()
        return [line.strip() for line in lines if line.strip()]


class NumbersWidget(forms.MultiWidget):
    template_name = "console/parts/numbers.html"

    def __init__(self, fields: dict[str, forms.Field]) -> None:
        super().__init__({name: field.widget for name, field in fields.items()})
        self.names = list(fields)

    def decompress(self, value: dict[str, int] | None) -> list[int | None]:
        return [(value or {}).get(name) for name in self.names]

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        return context | {"labelled": zip(self.names, context["widget"]["subwidgets"], strict=True)}


class Numbers(forms.MultiValueField):
    """A number for each of some names. One that is left empty is left out."""

    def __init__(self, names: list[str], shape: dict[str, Any], **common: Any) -> None:
        self.names, limits = names, {"min_value": shape["minimum"], "max_value": shape["maximum"]}
        fields: dict[str, forms.Field] = {name: forms.IntegerField(required=False, **limits) for name in names}
        super().__init__([*fields.values()], widget=NumbersWidget(fields), required=False, **common)

    def compress(self, data_list: list[int | None]) -> dict[str, int]:
        return {name: number for name, number in zip(self.names, data_list, strict=False) if number is not None}


def _field(name: str, described: dict[str, Any], definitions: dict[str, Any]) -> forms.Field:
    optional = {"type": "null"} in described.get("anyOf", ())
    shape = described["anyOf"][0] if optional else described
    label, help_text = WORDS.get(name, (words(name), described.get("description", "").replace("`", "")))
    common: dict[str, Any] = {"label": label, "help_text": help_text}

    def values_of(reference: dict[str, str]) -> list[str]:
        return list(definitions[reference["$ref"].rpartition("/")[2]]["enum"])

    if "enum" in shape:
        return forms.ChoiceField(choices=[(each, words(each)) for each in shape["enum"]], **common)
    if "$ref" in shape.get("items", {}):
        choices = [(each, words(each)) for each in values_of(shape["items"])]
        return forms.MultipleChoiceField(choices=choices, required=False, widget=forms.CheckboxSelectMultiple, **common)
    match shape["type"]:
        case "boolean":
            return forms.BooleanField(required=False, **common)
        case "integer" | "number" as kind:
            number = forms.IntegerField if kind == "integer" else forms.FloatField
            return number(
                min_value=shape.get("minimum"), max_value=shape.get("maximum"), required=not optional, **common
            )
        case "array":
            return Lines(required=False, **common)
        case "object":
            return Numbers(values_of(shape["propertyNames"]), shape["additionalProperties"], **common)
    return forms.CharField(required=False, empty_value=None if optional else "", **common)


class PolicyForm(SettingsForm):
    def clean(self) -> None:
        """Each field by itself, so that every mistake is told, and at its own field."""
        super().clean()
        for name, value in self.changes.items():
            try:
                Policy.model_validate({name: value})
            except ValidationError as refusal:
                error = refusal.errors()[0]
                cause = words(error["msg"].removeprefix("Value error, "))
                self.add_error(name, "This is not in the form asked for." if "pattern" in cause else f"{cause}.")


@cache
def _form() -> type[PolicyForm]:
    schema = Policy.model_json_schema()
    fields = {name: _field(name, each, schema["$defs"]) for name, each in schema["properties"].items()}
    return type("PolicyForm", (PolicyForm,), fields)


@page(get=May.MANAGE, post=May.MANAGE)
@transaction.atomic
def policy(visit: StaffVisit) -> HttpResponse:
    if visit.posted:
        visit.namespace.refresh_from_db(from_queryset=Namespace.objects.select_for_update(no_key=True))
    form = _form()(visit.posted, policy_of(visit.namespace).model_dump(mode="json"))
    if form.is_valid():
        if not form.changes:
            return visit.go("policy", done="There was nothing to change.")
        try:
            change_policy(visit.namespace, form.changes, visit.name)
            changed = "; ".join(str(form[name].label) for name in form.changes)
            return visit.go(
                "policy", done=f"The policy was saved, and holds from the next request. Changed: {changed}."
            )
        except UpgradeUnfinished:
            form.add_error(None, UNFINISHED)
    sections: dict[str, list[forms.BoundField]] = {title: [] for title in SECTIONS}
    for field in form.visible_fields():
        sections.setdefault(SECTION_OF.get(field.name, "More"), []).append(field)
    warnings = warnings_about(policy_of(visit.namespace))
    return visit.render("policy", 422 if form.errors else 200, form=form, sections=sections.items(), warnings=warnings)
