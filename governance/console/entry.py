"""The ways into the console: signing in, and joining by a one-use link."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import authenticate, login, views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone
from django.views.decorators.http import require_safe

from governance.access.staff import is_still_allowed, subject_of
from governance.console.visits import roles_of
from governance.models import Invitation, Membership
from memory.access.credentials import hash_secret
from memory.models import AuditEvent


class NewPassword(PasswordChangeForm):
    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean_old_password(self) -> str:
        """Django's own check goes round the backends, and so round the throttle."""
        password: str = self.cleaned_data["old_password"]
        if authenticate(self.request, username=self.user.get_username(), password=password) != self.user:
            raise ValidationError("This is not your password.")
        return password


class ChangePassword(views.PasswordChangeView):
    form_class = NewPassword
    template_name = "console/password.html"
    success_url = reverse_lazy("console:home")

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"request": self.request}

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password was changed, and your other sessions have ended.")
        return super().form_valid(form)


sign_in = views.LoginView.as_view(template_name="console/sign_in.html", redirect_authenticated_user=True)
sign_out = views.LogoutView.as_view()
change_password = ChangePassword.as_view()


@require_safe
def session(request: HttpRequest) -> HttpResponse:
    """The forms' token, for a page that was drawn before its reader signed in again."""
    return HttpResponse(get_token(request), "text/plain") if request.user.is_authenticated else HttpResponse(status=401)


@login_required
def home(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    namespace = next(iter(roles_of(request.user)), None)
    return redirect("console:overview", namespace.name) if namespace else render(request, "console/no_namespace.html")


@transaction.atomic
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends the link, so a mail scanner's visit does not."""
    good = Invitation.objects.filter(digest=hash_secret(secret), expires_at__gt=timezone.now())
    invitation = good.select_for_update().first()
    if invitation is None or not is_still_allowed(invitation):
        return render(request, "console/join.html", status=410)
    data = request.POST if request.method == "POST" else None
    member = request.user if isinstance(request.user, User) and invitation.namespace_id else None
    # An admin who tries out a link that they made would otherwise spend it, and demote themselves.
    if member and invitation.namespace in roles_of(member):
        return render(request, "console/join.html", {"invitation": invitation, "is_member": True})
    form: Any = None
    if invitation.user:
        form = SetPasswordForm(invitation.user, data)
    elif member is None:
        form = UserCreationForm(data)
    if data is None or (form and not form.is_valid()):
        return render(request, "console/join.html", {"invitation": invitation, "form": form})
    user = member or form.save()
    _admit(user, invitation)
    if member is None:
        login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("console:overview", invitation.namespace.name) if invitation.namespace else redirect("console:home")


def _admit(user: User, invitation: Invitation) -> None:
    if invitation.namespace:
        granted = {"role": invitation.role, "granted_at": timezone.now()}
        Membership.objects.update_or_create(user=user, namespace=invitation.namespace, defaults=granted)
        joined = {"actor": f"staff:{user.username}", "action": "join_staff", "outcome": invitation.role}
        AuditEvent.objects.create(namespace=invitation.namespace, subject=subject_of(user.pk), **joined)
        used = joined | {"action": "use_invitation", "subject": invitation.reference}
        AuditEvent.objects.create(namespace=invitation.namespace, **used)
    elif invitation.user is None:
        if not User.objects.filter(is_superuser=True).exists():
            # Every start so far has printed such a link into a log.
            Invitation.objects.filter(namespace=None, user=None).exclude(id=invitation.id).delete()
        User.objects.filter(id=user.pk).update(is_superuser=True)
    invitation.delete()
