"""Adding a namespace, which only an owner may."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from governance.pages.forms import Form
from memory.access.credentials import NAMESPACE_NAME
from memory.base.errors import Forbidden
from memory.models import AuditEvent, Namespace


class NewNamespace(Form):
    name = forms.RegexField(
        rf"\A{NAMESPACE_NAME.pattern}\Z",
        strip=True,
        help_text="Up to 64 letters, digits, dots, dashes and underscores. It cannot be changed or deleted later.",
        error_messages={"invalid": "Start with a letter or a digit, and use no spaces or other signs."},
    )


@login_required
@transaction.atomic
def add(request: HttpRequest) -> HttpResponse:
    if not (isinstance(request.user, User) and request.user.is_superuser):
        raise Forbidden("Only an owner can add a namespace.")
    form = NewNamespace(request.POST if request.method == "POST" else None)
    if form.is_valid():
        namespace, is_new = Namespace.objects.get_or_create(name=form.cleaned_data["name"])
        if is_new:
            actor = f"staff:{request.user.username}"
            AuditEvent.objects.create(namespace=namespace, actor=actor, action="create_namespace")
            messages.success(request, f"The namespace {namespace.name} was added.")
            return redirect("console:overview", namespace.name)
        form.add_error("name", "There is a namespace of that name already.")
    return render(request, "console/new_namespace.html", {"form": form}, status=422 if form.errors else 200)
