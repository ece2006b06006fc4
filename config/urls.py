from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerView

from governance.api import monitoring
from integrations.mcp import views as mcp
from memory.api import problems

urlpatterns = [
    path("api/v1/", include("memory.api.urls")),
    path("api/v1/", include("governance.api.urls")),
    path("api/v1/openapi.json", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/v1/docs", SpectacularSwaggerView.as_view(), name="reference"),
    path("console/", include("governance.console.urls")),
    path("console", RedirectView.as_view(url="/console/")),
    path("me/", include("governance.portal.urls")),
    path("me", RedirectView.as_view(url="/me/")),
    path("mcp", mcp.endpoint),
    path("mcp/<str:name>", mcp.endpoint),
    path(".well-known/oauth-protected-resource", mcp.metadata),
    path(".well-known/oauth-protected-resource/mcp", mcp.metadata),
    path(".well-known/oauth-protected-resource/mcp/<str:name>", mcp.metadata),
    path("mem0/", include("integrations.mem0.urls")),
    path("metrics", monitoring.metrics),
    path("healthz", monitoring.alive),
    path("readyz", monitoring.ready),
    path("", RedirectView.as_view(pattern_name="reference")),
]

handler400 = problems.bad_request
handler404 = problems.not_found
handler500 = problems.server_error
