"""Every error leaves as RFC 9457 problem details."""

import logging
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from psycopg.errors import IdleInTransactionSessionTimeout, LockNotAvailable
from pydantic_core import to_json
from rest_framework import exceptions

from memory.errors import Internal, Invalid, MethodNotAllowed, NotAcceptable, NotFound, Refusal, SetupError, Unavailable

logger = logging.getLogger(__name__)


def respond(refusal: Refusal) -> HttpResponse:
    body = to_json(refusal.problem())
    response = HttpResponse(body, status=refusal.status, content_type="application/problem+json")
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if refusal.status in (429, 503):
        response["Retry-After"] = "1"
    return response


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    # The schema and the reference page are the framework's own views, and refuse in its way.
    if isinstance(error, exceptions.MethodNotAllowed):
        return MethodNotAllowed("This route takes only the methods in the Allow header.")
    if isinstance(error, exceptions.NotAcceptable):
        return NotAcceptable("Accept: this route has none of those formats.")
    if isinstance(error.__cause__, LockNotAvailable):
        return Unavailable("The account is busy with other writes. Send the request again with the same key.")
    was_ended = isinstance(error.__cause__, IdleInTransactionSessionTimeout)
    if was_ended or isinstance(error, OperationalError | InterfaceError):
        logger.warning("The database is unavailable: %s", type(error.__cause__ or error).__name__)
        return Unavailable("The database is unavailable. Send the request again, a write with the same key.")
    if isinstance(error, SetupError):
        logger.error("%s", error)
        return Unavailable("The service is not set up correctly, and its log says how.")
    logger.error("A request failed.", exc_info=error)
    return Internal("The request failed, and the cause is in the service's log.")


def handle(error: Exception, context: Any = None) -> HttpResponse:
    return respond(as_refusal(error))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(Invalid("The request's host, path or query could not be accepted."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(
        NotFound("There is no such route. None ends in a slash, an id in one is a UUID, and /api/v1/docs lists them.")
    )


def server_error(request: HttpRequest) -> HttpResponse:
    return respond(Internal("The request failed, and the cause is in the service's log."))
