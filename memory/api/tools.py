"""The model's side of a run."""

from typing import Any, Literal

from django.http import HttpResponse
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from memory.api import answers, rate_limits, reading, run_answers
from memory.api.endpoints import IDEMPOTENCY_KEY, TIMEOUT, Endpoint, KeyAuthentication, answer, bearer_token, documented
from memory.base.values import Shape, validated
from memory.runs import tokens, tools
from memory.runs.descriptions import COMMIT_MEMORY, FORGET_ABOUT, SEARCH_MEMORY, Schemas, with_schema
from memory.runs.turns import Turn


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Turn]:
        turn = Turn.of_model(bearer_token(request._request))
        rate_limits.spend(turn.caller.key.id)
        return None, turn


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "run_token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "The `token` of an open run."}


class ToolEndpoint(Endpoint):
    authentication_classes = (TokenAuthentication,)

    @property
    def turn(self) -> Turn:
        assert isinstance(self.request.auth, Turn)
        return self.request.auth


class ToolQuery(Shape):
    include: Literal["forget_about"] | None = None
    """A host asks for this tool once it can carry out its calls."""
    schemas: Schemas | None = None
    """`strict` for OpenAI's strict mode, or `gemini` for Gemini's `parameters`. The default is `plain` JSON Schema."""


class Tools(Endpoint):
    def get_authenticators(self) -> list[BaseAuthentication]:
        header = self.request.META.get("HTTP_AUTHORIZATION", "") if self.request else ""
        return [TokenAuthentication() if f" {tokens.PREFIX}" in header else KeyAuthentication()]

    @documented("list_tools", "Get the tools' schemas", tag="Tools", query=ToolQuery, answers=run_answers.ToolPage)
    def get(self, request: Request) -> HttpResponse:
        """With a key or a run's token."""
        # Other parameters are ignored, as they have been since the first release.
        known = {name: request.query_params.get(name) for name in ToolQuery.model_fields}
        asked = validated(ToolQuery.model_validate, known)
        offered = [SEARCH_MEMORY, COMMIT_MEMORY, *([FORGET_ABOUT] if asked.include else [])]
        return answer({"results": [with_schema(tool, asked.schemas) for tool in offered], "next": None})


class SearchMemory(ToolEndpoint):
    @documented(
        "search_memory",
        "The model searches",
        tag="Tools",
        body=tools.Search,
        headers=[TIMEOUT],
        answers=run_answers.Searched,
        problems=[409],
        examples={"A search": {"query": "units of measurement"}},
    )
    def post(self, request: Request) -> HttpResponse:
        """It counts no use: dispatch its `context` when the results go to the model."""
        return answer(tools.search_memory(self.turn, reading.body(request, tools.Search), reading.deadline(request)))


class CommitMemory(ToolEndpoint):
    @documented(
        "commit_memory",
        "The model saves, corrects or forgets",
        tag="Tools",
        body=tools.QuotedChange,
        headers=[IDEMPOTENCY_KEY],
        answers=answers.Receipt,
        problems=[404, 409],
        examples={"A save": {"action": "save", "text": "Prefers metric units", "quote": "Always use metric units."}},
    )
    def post(self, request: Request) -> HttpResponse:
        """It needs a matching intent that is not spent, or a quote of the run's `user_message`."""
        key = reading.idempotency_key(request)
        return answer(tools.commit_memory(self.turn, key, reading.body(request, tools.QuotedChange)))
