from django.urls import path

from governance.api import (
    administration,
    certificates,
    erasures,
    exports,
    learning,
    namespace,
    portal,
    searches,
    tools,
    webhooks,
)

urlpatterns = [
    path("erasures", erasures.Erasures.as_view()),
    path("erasures/<uuid:id>", erasures.OneErasure.as_view()),
    path("certificates", certificates.Certificates.as_view()),
    path("signing-keys", erasures.SigningKeys.as_view()),
    path("export", exports.Export.as_view()),
    path("searches", searches.Searches.as_view()),
    path("searches/<uuid:id>", searches.OneSearch.as_view()),
    path("portal-links", portal.PortalLinks.as_view()),
    path("tools/forget_about", tools.ForgetAboutTool.as_view()),
    path("learning", learning.Learning.as_view()),
    path("namespace", namespace.NamespacePolicy.as_view()),
    path("webhooks", webhooks.Webhooks.as_view()),
    path("webhooks/<uuid:id>", webhooks.OneWebhook.as_view()),
    path("webhooks/<uuid:id>/secret", webhooks.Secret.as_view()),
    path("webhooks/<uuid:id>/resend", webhooks.Resend.as_view()),
    path("webhooks/<uuid:id>/deliveries", webhooks.Deliveries.as_view()),
    path("webhooks/<uuid:id>/test", webhooks.Test.as_view()),
    path("forgets", certificates.Forgets.as_view()),
    path("certificates/<uuid:id>", certificates.OneCertificate.as_view()),
    *administration.urlpatterns,
]
