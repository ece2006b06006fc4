"""The protocol's handlers, which both transports share."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.db import connection
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from pydantic_core import to_json

from integrations.mcp import calls
from integrations.mcp.descriptions import COMMIT, FORGET, INSTRUCTIONS, LINK, PROFILE, SEARCH
from integrations.mcp.grants import Grant
from memory.api.problems import as_refusal
from memory.base.errors import Refusal
from memory.base.values import Shape, validated
from memory.commits.requests import Keyed
from memory.models import Scope
from memory.runs.forgetting import Forgetting
from memory.runs.tools import Change, Search

T = TypeVar("T")

VERSION = version("keepwell")
KEY_IN_META = "keepwell/idempotency-key"


@dataclass
class Door:
    # Asked for each call, so that a revoked key or a new policy holds at once.
    grant: Callable[[], Grant]
    base_url: str
    # The Idempotency-Key header, where there is one.
    key: str | None = None
    link_note: str | None = None
    last_refusal: Refusal | None = None

    def server(self) -> Server[Any]:
        return Server(
            "keepwell",
            title="Keepwell",
            version=VERSION,
            instructions=INSTRUCTIONS,
            get_tool_input_schema={tool.name: tool.input_schema for tool in (SEARCH, COMMIT, LINK, FORGET)}.get,
            on_list_tools=self.list_tools,
            on_call_tool=self.call_tool,
            on_list_resources=self.list_resources,
            on_list_resource_templates=self.list_resource_templates,
            on_read_resource=self.read_resource,
        )

    async def list_tools(self, context: Any, params: Any) -> types.ListToolsResult:
        def offered(grant: Grant) -> list[types.Tool]:
            scopes = grant.caller.key.scopes
            allowed = [(SEARCH, Scope.READ in scopes), (COMMIT, Scope.WRITE in scopes), (LINK, grant.may_link)]
            allowed.append((FORGET, Scope.READ in scopes and Scope.WRITE in scopes))
            return [tool for tool, is_allowed in allowed if is_allowed]

        return types.ListToolsResult(tools=_or_protocol_error(await sync_to_async(self._attempt)(offered)))

    async def call_tool(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in (SEARCH.name, COMMIT.name, LINK.name, FORGET.name):
            raise MCPError(types.INVALID_PARAMS, "There is no such tool.")
        result = await sync_to_async(self._attempt)(lambda grant: self._call(grant, params))
        # A refusal is a result, because clients keep a protocol error from the model.
        text = to_json(result.problem() if isinstance(result, Refusal) else result).decode()
        return types.CallToolResult(
            content=[types.TextContent(text=text)],
            structured_content=json.loads(text),
            is_error=isinstance(result, Refusal),
        )

    async def list_resources(self, context: Any, params: Any) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[PROFILE])

    async def list_resource_templates(self, context: Any, params: Any) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(self, context: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if params.uri != PROFILE.uri:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {PROFILE.uri}.")
        text = _or_protocol_error(await sync_to_async(self._attempt)(calls.profile))
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=PROFILE.uri, mime_type=PROFILE.mime_type, text=text)]
        )

    def _call(self, grant: Grant, params: types.CallToolRequestParams) -> dict[str, Any]:
        arguments = params.arguments or {}
        if params.name == SEARCH.name:
            return calls.search_memory(grant, validated(Search.model_validate, arguments))
        if params.name in (COMMIT.name, FORGET.name):
            named = dict(params.meta or {}).get(KEY_IN_META, self.key)
            key = None if named is None else validated(Keyed.model_validate, {"key": named}).key
            if params.name == FORGET.name:
                return calls.forget_about(grant, key, validated(Forgetting.model_validate, arguments))
            return calls.commit_memory(grant, key, validated(Change.model_validate, arguments))
        validated(Shape.model_validate, arguments)
        return calls.page_link(grant, self.base_url) | ({"note": self.link_note} if self.link_note else {})

    def _attempt(self, work: Callable[[Grant], T]) -> T | Refusal:
        try:
            return work(self.grant())
        except Exception as error:
            self.last_refusal = as_refusal(error)
            return self.last_refusal
        finally:
            connection.close()


def _or_protocol_error(result: T | Refusal) -> T:
    if isinstance(result, Refusal):
        code = types.INTERNAL_ERROR if result.status >= 500 else types.INVALID_PARAMS
        raise MCPError(code, result.detail, result.problem())
    return result
