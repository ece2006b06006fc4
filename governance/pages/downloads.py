"""Files that a page gives to keep."""

from typing import Any

from django.http import JsonResponse
from django.utils.http import content_disposition_header


def attachment(name: str) -> dict[str, str]:
    """The headers of a download."""
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def json_file(name: str, document: dict[str, Any]) -> JsonResponse:
    return JsonResponse(document, headers=attachment(name), json_dumps_params={"indent": 2, "ensure_ascii": False})
