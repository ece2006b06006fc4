"""The routes by which a program sets a tenant up, looks after it and removes it."""

from django.urls import path

from governance.api import accounts, audit, jobs, keys, namespaces, staff

urlpatterns = [
    path("accounts", accounts.Accounts.as_view()),
    path("audit", audit.AuditLog.as_view()),
    path("keys", keys.Keys.as_view()),
    path("keys/<uuid:id>", keys.OneKey.as_view()),
    path("jobs", jobs.Jobs.as_view()),
    path("jobs/<uuid:id>/retry", jobs.Retry.as_view()),
    path("jobs/<uuid:id>/discard", jobs.Discard.as_view()),
    path("staff", staff.Members.as_view()),
    path("staff/<uuid:id>", staff.OneMember.as_view()),
    path("invitations", staff.Invitations.as_view()),
    path("invitations/<uuid:id>", staff.OneInvitation.as_view()),
    path("namespaces", namespaces.Namespaces.as_view()),
    path("namespaces/<str:namespace>", namespaces.OneNamespace.as_view()),
    path("namespaces/<str:namespace>/erasure", namespaces.NamespaceErasures.as_view()),
    path("namespaces/<str:namespace>/audit", audit.NamespaceAuditLog.as_view()),
    path("namespaces/<str:namespace>/keys", keys.NamespaceKeys.as_view()),
    path("namespaces/<str:namespace>/keys/<uuid:id>", keys.OneNamespaceKey.as_view()),
]
