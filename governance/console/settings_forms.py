"""A form for settings that colleagues share."""

import json
from typing import Any

from django import forms

from governance.pages.forms import Form


class SettingsForm(Form):
    """It carries the values that it was drawn with, and gives only what was changed. So a stale tab undoes nothing."""

    drawn = forms.JSONField(widget=forms.HiddenInput)

    def __init__(self, data: Any, current: dict[str, Any]) -> None:
        super().__init__(None if data is None else data.copy(), initial=current | {"drawn": current})
        self.current = current
        self.changes: dict[str, Any] = {}

    def clean(self) -> None:
        drawn = self.cleaned_data.get("drawn")
        if not isinstance(drawn, dict) or drawn.keys() != self.current.keys():
            # As after an upgrade. What is sent next is compared with the settings as they stand.
            self._rebase(self.current)
            raise forms.ValidationError("This page was out of date. Reload it, and make your change again.")
        for name, value in self.current.items():
            if name in self.errors or not (self._differs(name, drawn[name]) and self._differs(name, value)):
                continue
            if drawn[name] == value:
                self.changes[name] = self.cleaned_data[name]
            else:
                self.add_error(
                    name, f"It was changed to {_in_words(value)} in the meantime. Save again to replace that."
                )
                drawn[name] = value
        self._rebase(drawn)

    def _differs(self, name: str, value: Any) -> bool:
        return self.fields[name].has_changed(value, self[name].data)

    def _rebase(self, drawn: dict[str, Any]) -> None:
        self.data["drawn"] = json.dumps(drawn)  # type: ignore[index]


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        value = [f"{name}: {each}" for name, each in value.items()]
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return f"“{text}”" if text else "nothing"
