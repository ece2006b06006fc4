"""Listing, adding and erasing namespaces, which only an owner may."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_variables
from django.views.decorators.http import require_safe

from governance.administration import namespaces as managing
from governance.console.erasure import Erase, split_stores
from governance.console.visits import May, StaffVisit, page
from governance.erasure.namespace_reports import report_of
from governance.pages.downloads import json_file
from governance.pages.forms import Form
from memory.access.accounts import namespace_named
from memory.access.credentials import NAMESPACE_NAME, ensure_namespace
from memory.base.errors import Forbidden, PartitionErased
from memory.models import Namespace

SHOWN = 50
View = Callable[..., HttpResponse]


class NewNamespace(Form):
    name = forms.RegexField(
        rf"\A{NAMESPACE_NAME.pattern}\Z",
        strip=True,
        help_text="Up to 64 letters, digits, dots, dashes and underscores. It cannot be changed later.",
        error_messages={"invalid": "Start with a letter or a digit, and use no spaces or other signs."},
    )


class EraseNamespace(Erase):
    field_order = ["reference", "namespace"]
    sealed = account = None  # type: ignore[assignment]
    namespace = forms.CharField(label="Type the namespace's name", max_length=64)
    namespace.widget.attrs.update(autocomplete="off")


def _check_is_owner(user: object) -> None:
    if not (isinstance(user, User) and user.is_superuser):
        raise Forbidden("Only an owner can list, add or erase namespaces.")


def _for_an_owner(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        _check_is_owner(request.user)
        return view(request, **arguments)

    return login_required(guarded)


@_for_an_owner
@require_safe
def namespaces(request: HttpRequest) -> HttpResponse:
    every = Namespace.objects.select_related("erasure").order_by("name")
    listed = Paginator(every, SHOWN).get_page(request.GET.get("page"))
    shown = {"page": listed, "namespaces": [*map(managing.NamespaceInfo.of, listed)]}
    return render(request, "console/namespaces.html", shown)


@_for_an_owner
def add(request: HttpRequest) -> HttpResponse:
    form = NewNamespace(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            namespace, is_new = ensure_namespace(form.cleaned_data["name"], f"staff:{request.user.get_username()}")
            if is_new:
                messages.success(request, f"The namespace {namespace.name} was added.")
                return redirect("console:overview", namespace.name)
            form.add_error("name", "There is a namespace of that name already.")
        except PartitionErased:
            form.add_error("name", "A namespace of that name was erased, and the name cannot be used again.")
    return render(request, "console/new_namespace.html", {"form": form}, status=422 if form.errors else 200)


@page(get=May.MANAGE, post=May.MANAGE)
@sensitive_variables()
def erase(visit: StaffVisit) -> HttpResponse:
    _check_is_owner(visit.user)
    form = EraseNamespace(visit)
    if form.is_valid():
        given = form.cleaned_data
        if given["namespace"] != visit.namespace.name:
            form.add_error("namespace", "This is not the namespace's name. It must match exactly.")
        elif form.is_confirmed():
            managing.erase(visit.namespace, visit.name, given["reference"])
            return redirect("console:namespace-report", visit.namespace.name)
    preview = managing.preview_erasure(visit.namespace)
    stores = [store for store in preview["stores"] if store["remaining"]]
    return visit.render("erase_namespace", 422 if form.is_bound else 200, form=form, preview=preview, stores=stores)


@_for_an_owner
@require_safe
def report(request: HttpRequest, name: str, as_file: bool = False) -> HttpResponse:
    shown = report_of(managing.erasure_of(namespace_named(name)))
    if as_file:
        return json_file(f"erasure-{name}.json", shown)
    context = {"report": shown, **split_stores(shown["stores"]), "total": sum(shown["accounts"].values())}
    return render(request, "console/namespace_report.html", context)
