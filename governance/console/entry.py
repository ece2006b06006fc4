"""The ways into the console: signing in, and joining by a one-use link."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login, views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone
from django.views.decorators.http import require_safe

from governance.access.staff import end_first_links, find_invitation, has_password, subject_of
from governance.console.visits import roles_of
from governance.models import Invitation, Membership
from memory.base.errors import Forbidden
from memory.models import AuditEvent


def _ways_in() -> dict[str, bool]:
    return {"passwords": settings.PASSWORDS, "has_provider": settings.OIDC is not None}


class SignIn(views.LoginView):
    template_name = "console/sign_in.html"
    redirect_authenticated_user = True

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context) | _ways_in()

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not settings.PASSWORDS:
            raise Forbidden("Passwords are switched off. Use single sign-on.")
        return super().post(request, *args, **kwargs)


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

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if isinstance(request.user, User) and not has_password(request.user):
            raise Forbidden("Your account has no password here. Change it at your identity provider.")
        return super().dispatch(request, *args, **kwargs)

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"request": self.request}

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password was changed, and your other sessions have ended.")
        return super().form_valid(form)


sign_in = SignIn.as_view()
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
    invitation = find_invitation(secret)
    if invitation is None:
        return render(request, "console/join.html", status=410)
    data = request.POST if request.method == "POST" else None
    member, shown = _joining_as(request, invitation), {"invitation": invitation} | _ways_in()
    # An admin who tries out a link that they made would otherwise spend it, and demote themselves.
    if member and (member.is_superuser or invitation.namespace in roles_of(member)):
        return render(request, "console/join.html", shown | {"is_member": True})
    if member is None and not settings.PASSWORDS:
        return render(request, "console/join.html", shown, status=200 if data is None else 403)
    form: Any = None
    if invitation.user:
        form = SetPasswordForm(invitation.user, data)
    elif member is None:
        form = UserCreationForm(data)
    if data is None or (form and not form.is_valid()):
        return render(request, "console/join.html", shown | {"form": form, "member": member})
    user = member or form.save()
    _admit(user, invitation)
    if member is None:
        login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect("console:overview", invitation.namespace.name) if invitation.namespace else redirect("console:home")


def _joining_as(request: HttpRequest, invitation: Invitation) -> User | None:
    """Whoever is signed in, if the link can be for them. With a password, an owner's link makes another account."""
    if not isinstance(request.user, User) or invitation.user_id:
        return None
    return request.user if invitation.namespace_id or not has_password(request.user) else None


def _admit(user: User, invitation: Invitation) -> None:
    if invitation.namespace:
        granted = {"role": invitation.role, "granted_at": timezone.now()}
        Membership.objects.update_or_create(user=user, namespace=invitation.namespace, defaults=granted)
        joined = {"actor": f"staff:{user.username}", "action": "join_staff", "outcome": invitation.role}
        AuditEvent.objects.create(namespace=invitation.namespace, subject=subject_of(user.pk), **joined)
        used = joined | {"action": "use_invitation", "subject": invitation.reference}
        AuditEvent.objects.create(namespace=invitation.namespace, **used)
    elif invitation.user is None:
        end_first_links()
        User.objects.filter(id=user.pk).update(is_superuser=True)
    invitation.delete()
