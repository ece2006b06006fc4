from django.urls import path
from django.views.generic import RedirectView

app_name = "portal"
urlpatterns = [path("open/<slug:secret>", RedirectView.as_view(url="/me/"), name="open")]
