"""Reading a request's body, query and headers."""

import json
import re
from functools import cache
from typing import Any, NoReturn, TypeVar, get_args, get_origin
from urllib.parse import parse_qs

from django.conf import settings
from django.http import HttpRequest

from memory.base.errors import Invalid, KeyMissing, MalformedJSON, TooLarge
from memory.base.values import METADATA_LEVELS, Shape, validated
from memory.recall.deadline import Deadline

S = TypeVar("S", bound=Shape)


def json_object(request: HttpRequest) -> dict[str, Any]:
    """The body is JSON whatever its Content-Type says, so that `curl -d` works."""
    return parse_object(raw_body(request))


def raw_body(request: HttpRequest) -> bytes:
    # A request that a forget overtakes is run again.
    if "keepwell.body" not in request.META:
        request.META["keepwell.body"] = _read_body(request)
    return bytes(request.META["keepwell.body"])


def _read_body(request: HttpRequest) -> bytes:
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    # Django reads nothing of a chunked body, which states no length.
    stream = request.META["wsgi.input"] if request.META.get("HTTP_TRANSFER_ENCODING") else request
    body = b"" if length > limit else stream.read(limit + 1)
    if max(length, len(body)) > limit:
        raise TooLarge(f"The body is over the limit of {limit // 2**20} MB.")
    return bytes(body)


def body(request: HttpRequest, shape: type[S]) -> S:
    return validated(shape.model_validate, json_object(request))


def parse_object(body: bytes) -> dict[str, Any]:
    try:
        data = json.loads(body, parse_constant=_no_constant) if body else {}
    except json.JSONDecodeError as error:
        raise MalformedJSON(
            f"The body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from None
    except ValueError:
        raise MalformedJSON("The body is not JSON: it is not UTF-8, or holds a number that JSON cannot.") from None
    except RecursionError:
        raise Invalid(f"The body is nested too deeply; metadata may have {METADATA_LEVELS} levels.") from None
    if not isinstance(data, dict):
        raise Invalid("The body must be a JSON object.")
    return data


def _no_constant(name: str) -> NoReturn:
    raise ValueError(name)


def query(request: HttpRequest, shape: type[S]) -> S:
    fields: dict[str, Any] = {}
    try:
        # Django would decode by the Content-Type's charset and replace bad bytes, and so name another account.
        text = request.META.get("QUERY_STRING", "").encode("latin-1").decode()
        given = parse_qs(text, keep_blank_values=True, errors="strict", max_num_fields=1000)
    except UnicodeError:
        raise Invalid("The query must be UTF-8.") from None
    except ValueError:
        raise Invalid("The query has too many parameters.") from None
    for name, values in given.items():
        if name in _repeatable(shape):
            fields[name] = values
        elif len(values) > 1:
            raise Invalid(f"{name[:60]}: may be given only once.")
        else:
            fields[name] = values[0]
    return validated(shape.model_validate, fields)


@cache
def _repeatable(shape: type[Shape]) -> set[str]:
    def is_list(annotation: Any) -> bool:
        return get_origin(annotation) is list or any(map(is_list, get_args(annotation)))

    return {name for name, field in shape.model_fields.items() if is_list(field.annotation)}


def idempotency_key(request: HttpRequest) -> str:
    header = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip(" \t")
    try:
        # WSGI hands headers over as Latin-1, and the same key may come again in a query or a batch.
        key: str = header.encode("latin-1").decode()
    except UnicodeError:
        raise Invalid("Idempotency-Key: must be UTF-8.") from None
    if len(key) >= 2 and key[0] == key[-1] == '"':
        key = re.sub(r'\\(["\\])', r"\1", key[1:-1])
    if not key:
        raise KeyMissing("Idempotency-Key: this header is required. Send ASCII text that is unique to the change.")
    if len(key) > 255:
        raise Invalid("Idempotency-Key: may have at most 255 characters.")
    return key


def optional_key(request: HttpRequest) -> str | None:
    return idempotency_key(request) if "HTTP_IDEMPOTENCY_KEY" in request.META else None


def deadline(request: HttpRequest) -> Deadline:
    header = request.META.get("HTTP_KEEPWELL_TIMEOUT")
    if header is not None and not re.fullmatch(r"[0-9]{1,9}", header):
        raise Invalid("Keepwell-Timeout: must be a whole number of milliseconds.")
    return Deadline(None if header is None else int(header))
