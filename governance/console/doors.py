"""The ways into the console: signing in, and joining by a one-use link."""

from typing import Any

from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone

from governance.console.desk import roles_of
from governance.models import Invitation, Membership
from memory.credentials import hash_secret
from memory.models import AuditEvent

sign_in = views.LoginView.as_view(template_name="console/sign_in.html", redirect_authenticated_user=True)
sign_out = views.LogoutView.as_view()
change_password = views.PasswordChangeView.as_view(
    template_name="console/password.html", success_url=reverse_lazy("console:home")
)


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
    if invitation is None:
        return render(request, "console/join.html", status=410)
    data = request.POST if request.method == "POST" else None
    member = request.user if isinstance(request.user, User) and invitation.namespace_id else None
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
        AuditEvent.objects.create(
            namespace=invitation.namespace, actor=f"staff:{user.username}", action="join_staff", outcome=invitation.role
        )
    user.is_staff = True
    user.is_superuser |= invitation.namespace is None and invitation.user is None
    user.save()
    invitation.delete()
