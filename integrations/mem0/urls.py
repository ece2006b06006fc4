from typing import NoReturn

from django.urls import path, re_path

from integrations.mem0 import adding, changing, clearing, reading
from integrations.mem0.door import Call, route
from memory.base.errors import Invalid
from memory.models import Scope

READ, WRITE = Scope.READ, Scope.WRITE
ANY = (READ, WRITE, Scope.GOVERN)


def unsupported(call: Call, **_: str) -> NoReturn:
    # The client would take a 404 for a memory that is missing.
    raise Invalid(
        "Keepwell does not support this call of mem0's. It has add, get, get_all, search, update, delete, delete_all, "
        "history, users, delete_users, reset, batch_update and batch_delete, as mem0ai 2.2 sends them."
    )


UNSUPPORTED = (unsupported, *ANY)
urlpatterns = [
    path("v1/ping/", route(GET=(reading.ping, *ANY))),
    path("v3/memories/", route(POST=(reading.get_all, READ))),
    # Its plugins for coding agents list here what they are to delete.
    path("v2/memories/", route(POST=(reading.get_all, READ))),
    path("v3/memories/add/", route(POST=(adding.add, WRITE))),
    path("v3/memories/search/", route(POST=(reading.search, READ))),
    path("v1/memories/", route(DELETE=(clearing.delete_all, WRITE))),
    path("v1/memories/<path:id>/history/", route(GET=(reading.history, READ))),
    path(
        "v1/memories/<path:id>/",
        route(GET=(reading.get, READ), PUT=(changing.update, WRITE), DELETE=(changing.delete, WRITE)),
    ),
    path("v1/batch/", route(PUT=(changing.batch_update, WRITE), DELETE=(changing.batch_delete, WRITE))),
    path("v1/event/<str:id>/", route(GET=(adding.event, READ, WRITE))),
    path("v1/entities/", route(GET=(reading.users, READ))),
    path("v2/entities/<str:kind>/<path:name>/", route(DELETE=(clearing.delete_entity, WRITE), GET=UNSUPPORTED)),
    re_path("", route(**dict.fromkeys(("GET", "POST", "PUT", "PATCH", "DELETE"), UNSUPPORTED))),
]
