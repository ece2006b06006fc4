from django.urls import path

from governance.api import erasures

urlpatterns = [
    path("erasures", erasures.Erasures.as_view()),
    path("erasures/<uuid:id>", erasures.OneErasure.as_view()),
    path("signing-keys", erasures.SigningKeys.as_view()),
]
