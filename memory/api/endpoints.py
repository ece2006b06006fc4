"""What every route shares: authentication, JSON answers and its entry in the OpenAPI schema."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar
from urllib.parse import parse_qsl

from django.http import HttpRequest, HttpResponse
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import BaseModel
from pydantic_core import to_json
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from memory.access import credentials
from memory.access.accounts import Address
from memory.access.credentials import Caller
from memory.access.spanning_keys import SpanningCaller
from memory.api import rate_limits
from memory.api.answers import Problem
from memory.base import account_queues
from memory.base.errors import MethodNotAllowed, Unauthenticated
from memory.base.values import Shape

F = TypeVar("F", bound=Callable[..., Any])

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "minLength": 1, "maxLength": 255},
    OpenApiParameter.HEADER,
    required=True,
    description="Names this change within the account. Sending it again is always safe, however much later.",
    examples=[OpenApiExample("A key", "turn-17-save")],
)
OPTIONAL_KEY = OpenApiParameter(
    "Idempotency-Key",
    IDEMPOTENCY_KEY.type,
    OpenApiParameter.HEADER,
    description="With it, a request that is sent again gets the first one's answer.",
)
TIMEOUT = OpenApiParameter(
    "Keepwell-Timeout",
    {"type": "integer", "minimum": 0, "maximum": 999_999_999},
    OpenApiParameter.HEADER,
    description="Milliseconds. Work that would miss it is skipped, and named in `degraded`.",
)
PROBLEMS = {
    400: "`malformed_json`, `idempotency_key_missing`",
    401: "`unauthenticated`",
    403: "`forbidden`: the key lacks the scope, is bound to another account or is of another kind; `intent_required`",
    404: "`not_found`",
    409: "`conflict`, with the receipt; `value_forgotten`, `context_stale`, `run_ended`",
    410: "`partition_erased`",
    413: "`too_large`",
    422: "`invalid`, `idempotency_key_reused`, `secret_refused`",
    429: "`rate_limited`, with `Retry-After`",
    503: "`unavailable`, with `Retry-After`",
}


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Authorization: send the header as `Bearer KEY`.")
    return str(token.strip())


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller | SpanningCaller]:
        caller = (request.parser_context or {})["view"].identify(bearer_token(request._request))
        rate_limits.spend(caller.key.id)
        return None, caller


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A key from `keepwell key create`."}


class AlwaysJSON(BaseContentNegotiation):
    """Whatever the request says that it accepts."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return next(iter(renderers)), JSONRenderer.media_type


class Endpoint(APIView):
    authentication_classes: Sequence[type[BaseAuthentication]] = (KeyAuthentication,)
    permission_classes = ()
    renderer_classes = (JSONRenderer,)
    parser_classes = ()
    content_negotiation_class: Any = AlwaysJSON
    http_method_names = ["get", "post", "patch", "delete", "head"]

    def identify(self, secret: str) -> Caller | SpanningCaller:
        return credentials.authenticate(secret)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method in ("GET", "HEAD") and isinstance(request.auth, Caller):
            self.enter_queue("read", dict(parse_qsl(request.META.get("QUERY_STRING", ""))).get("account"))

    def enter_queue(self, kind: account_queues.Kind, account: object) -> None:
        """Ahead of validation, which is work too, and which refuses whatever is not an account's name."""
        if isinstance(account, str):
            name = account.encode(errors="replace").decode()
            account_queues.enter(kind, self.caller.key.account_ref or Address.of(self.caller.namespace, name).ref)

    @property
    def caller(self) -> Caller:
        assert isinstance(self.request.auth, Caller)
        return self.request.auth

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {"Allow": ", ".join(self.allowed_methods), "Cache-Control": "no-store"}

    def http_method_not_allowed(self, request: HttpRequest, *args: Any, **kwargs: Any) -> NoReturn:
        raise MethodNotAllowed(f"This route takes {', '.join(self.allowed_methods)}.")


def answer(body: Any, status: int = 200) -> HttpResponse:
    content = to_json(body)
    return HttpResponse(content, "application/json", status, headers={"Content-Length": str(len(content))})


def documented(
    name: str,
    summary: str,
    *,
    tag: str,
    answers: type[BaseModel] | Mapping[Any, Any],
    body: Any = None,
    query: type[Shape] | None = None,
    headers: Sequence[OpenApiParameter] = (),
    examples: Mapping[str, Any] | None = None,
    problems: Sequence[int] = (),
) -> Callable[[F], F]:
    """Describe a view's method for the schema. `problems` adds to the statuses that any route can answer."""
    statuses = sorted({401, 403, 410, 422, 429, 503, *problems, *((400, 413) if body else ())})
    return extend_schema(
        operation_id=name,
        summary=summary,
        tags=[tag],
        request={"application/json": body} if body else None,
        parameters=[*headers, *(_parameters(query) if query else ())],
        responses={
            **(answers if isinstance(answers, Mapping) else {200: answers}),
            **{(status, "application/problem+json"): OpenApiResponse(Problem, PROBLEMS[status]) for status in statuses},
        },
        examples=[OpenApiExample(title, value, request_only=True) for title, value in (examples or {}).items()],
    )


def _parameters(shape: type[Shape]) -> list[OpenApiParameter]:
    schema = shape.model_json_schema()

    def plain(field: dict[str, Any]) -> dict[str, Any]:
        """A query has no null, and a parameter no place for definitions."""
        if "$ref" in field:
            return plain(schema["$defs"][field["$ref"].rpartition("/")[2]])
        if {"type": "null"} in field.get("anyOf", ()):
            return plain(field["anyOf"][0])
        kept = {name: value for name, value in field.items() if name not in ("title", "description")}
        return kept | ({"items": plain(field["items"])} if "items" in field else {})

    return [
        OpenApiParameter(
            name,
            plain(field),
            required=name in schema.get("required", ()),
            description=field.get("description", ""),
        )
        for name, field in schema["properties"].items()
    ]
