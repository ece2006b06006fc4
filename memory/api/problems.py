"""Every error leaves as RFC 9457 problem details."""

import logging
import math
from typing import Any

import psycopg
from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from psycopg.errors import IdleInTransactionSessionTimeout, LockNotAvailable
from pydantic_core import to_json
from rest_framework import exceptions

from memory.base import errors, logs

logger = logging.getLogger(__name__)
causes = logs.Sparing(logger)


def respond(refusal: errors.Refusal) -> HttpResponse:
    body = to_json(refusal.problem())
    response = HttpResponse(body, status=refusal.status, content_type="application/problem+json")
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if refusal.status in (429, 503):
        response["Retry-After"] = "1"
    return response


def as_refusal(error: Exception) -> errors.Refusal:
    """Every door passes its errors through here, so this is where the cause of a 503 or a 500 is logged."""
    if isinstance(error, errors.Unavailable):
        log_unavailable(error.detail, error.__cause__)
    if isinstance(error, errors.Refusal):
        return error
    if isinstance(error, exceptions.NotAuthenticated | exceptions.AuthenticationFailed):
        return errors.Unauthenticated("Authorization: this route needs other credentials.")
    if isinstance(error, exceptions.PermissionDenied | PermissionDenied):
        return errors.Forbidden("This route does not permit the request.")
    if isinstance(error, exceptions.Throttled):
        return errors.RateLimited("This route takes no more requests just now.")
    # The schema and the reference page are the framework's own views, and refuse in its way.
    if isinstance(error, exceptions.MethodNotAllowed):
        return errors.MethodNotAllowed("This route takes only the methods in the Allow header.")
    if isinstance(error, exceptions.NotAcceptable):
        return errors.NotAcceptable("Accept: this route has none of those formats.")
    if isinstance(error.__cause__, LockNotAvailable):
        log_unavailable("An account's lock was not free in time.")
        return errors.Unavailable("The account is busy with other writes. Send the request again with the same key.")
    was_ended = isinstance(error.__cause__, IdleInTransactionSessionTimeout)
    # Django does not wrap what closing a server-side cursor raises.
    if was_ended or isinstance(error, OperationalError | InterfaceError | psycopg.OperationalError):
        log_unavailable("The database is unavailable.", error.__cause__ or error)
        return errors.Unavailable("The database is unavailable. Send the request again, a write with the same key.")
    if isinstance(error, errors.SetupError):
        causes.log(logging.ERROR, str(error))
        return errors.Unavailable("The service is not set up correctly, and its log says how.")
    logger.error("A request failed.", exc_info=error)
    return errors.Internal("The request failed, and the cause is in the service's log.")


def log_unavailable(detail: str, cause: BaseException | None = None) -> None:
    """Only the type of the cause, whose own words might quote a memory."""
    causes.log(logging.WARNING, f"Unavailable: {detail}" + (f" ({type(cause).__name__})" if cause else ""))


def handle(error: Exception, context: Any = None) -> HttpResponse:
    response = respond(as_refusal(error))
    if isinstance(error, exceptions.Throttled) and (seconds := getattr(error, "wait", None)):
        response["Retry-After"] = str(math.ceil(seconds))
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(errors.Invalid("The request's host, path or query could not be accepted."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "There is no such route. None ends in a slash, an id in one is a UUID, and /api/v1/docs lists them."
    return respond(errors.NotFound(detail))


def server_error(request: HttpRequest) -> HttpResponse:
    return respond(errors.Internal("The request failed, and the cause is in the service's log."))
