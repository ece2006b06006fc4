"""Before what cannot be undone, staff prove again who they are: by their password, or at the identity provider."""

import time

from django import forms
from django.contrib.auth import authenticate
from django.views.decorators.debug import sensitive_variables

from governance.access.staff import has_password
from governance.console.visits import StaffVisit
from governance.pages.forms import KeyedForm

# In the session: when the provider last asked who they are.
AUTHENTICATED_AT = "authenticated_at"
RECENT_SECONDS = 300


def is_recent(authenticated_at: float) -> bool:
    return abs(time.time() - authenticated_at) <= RECENT_SECONDS


class ConfirmedForm(KeyedForm):
    """Call `is_confirmed` last, so that a slip in another field uses up no attempt at the password."""

    template_name = "console/parts/confirmed_form.html"

    def __init__(self, visit: StaffVisit) -> None:
        super().__init__(visit.posted)
        self.visit = visit
        if has_password(visit.user):
            widget = forms.PasswordInput({"autocomplete": "current-password"})
            self.fields["password"] = forms.CharField(label="Your password", strip=False, widget=widget)

    @property
    def needs_sign_in(self) -> bool:
        return "password" not in self.fields and not is_recent(self.visit.request.session.get(AUTHENTICATED_AT, 0))

    @sensitive_variables()
    def is_confirmed(self) -> bool:
        request, user = self.visit.request, self.visit.user
        if self.needs_sign_in:
            self.add_error(None, "You have not signed in within the last five minutes.")
        elif "password" in self.fields:
            known = authenticate(request, username=user.username, password=self.cleaned_data["password"])
            if known != user:
                self.add_error("password", "This is not your password.")
        return not self.errors
