"""The SDK's own client over either transport, for tests that are not async."""

import json
import sys
from contextlib import asynccontextmanager, contextmanager

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BrowserAuth
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.support.agents import Fields


class Model:
    """A tool's call gives what the model reads: the result, or the problem."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, key=None, **arguments):
        meta = {"keepwell/idempotency-key": key} if key else None
        result = self.portal.call(lambda: self.client.call_tool(tool, arguments, meta=meta))
        read = json.loads(result.content[0].text, object_hook=Fields)
        assert result.is_error == ("code" in read)
        assert result.structured_content == read
        return read

    def commit(self, action, **arguments):
        return self.call("commit_memory", action=action, **arguments)

    def search(self, query):
        return self.call("search_memory", query=query)

    def recall(self, query):
        return [result.text for result in self.search(query).results]

    def target(self, text):
        return next(result.target for result in self.search(text).results if result.text == text)

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def profile(self):
        (resource,) = self.portal.call(self.client.list_resources).resources
        return self.portal.call(self.client.read_resource, resource.uri).contents[0].text


@contextmanager
def _connected(client):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as opened:
        yield Model(portal, opened)


def by_http(url, key, mode="auto", headers=None):
    @asynccontextmanager
    async def client():
        sent = {"Authorization": f"Bearer {key}", **(headers or {})}
        async with (
            httpx2.AsyncClient(headers=sent, trust_env=False, verify=False, timeout=60) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as opened,
        ):
            yield opened

    return _connected(client())


def by_oauth(url, browse):
    """It has no credentials, and is told only the address. `browse` plays the person, who is given a URL to open."""

    def new_http(**options):
        return httpx2.AsyncClient(trust_env=False, timeout=60, **options)

    @asynccontextmanager
    async def client():
        async with anyio.create_task_group() as tasks:

            async def open_url(address):
                tasks.start_soon(anyio.to_thread.run_sync, browse, address)

            auth = BrowserAuth("Tests", open_url=open_url, http_client_factory=new_http)
            async with new_http(auth=auth) as http, Client(streamable_http_client(url, http_client=http)) as opened:
                yield opened

    return _connected(client())


def by_stdio(command, args, env, log=sys.__stderr__, mode="auto"):
    return _connected(Client(stdio_client(StdioServerParameters(command=command, args=args, env=env), log), mode=mode))
