"""One WSGI request through the SDK's streamable HTTP transport, which speaks ASGI.

Each request has a server and an event loop of its own, so nothing of one caller's outlives it. asgiref runs the
handlers' database work back on the request's thread, so it takes no second connection.
"""

from typing import Any

import anyio
from asgiref.sync import async_to_sync
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Message

LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]


def exchange(server: Server[Any], request: HttpRequest, body: bytes) -> HttpResponse:
    return async_to_sync(_exchange)(server, request, body)


async def _exchange(server: Server[Any], request: HttpRequest, body: bytes) -> HttpResponse:
    manager = StreamableHTTPSessionManager(
        server,
        json_response=True,
        stateless=True,
        security_settings=_security(request),
        max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    )
    headers = [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": request.path, "query_string": b"", "headers": headers}
    unread = [body]
    response = HttpResponse(content_type="text/plain")

    async def receive() -> Message:
        if not unread:
            await anyio.sleep_forever()
        return {"type": "http.request", "body": unread.pop()}

    async def send(message: Message) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode("latin-1")] = value.decode("latin-1")
        response.write(message.get("body", b""))

    async with manager.run():
        await manager.handle_request(scope, receive, send)
    return response


def _security(request: HttpRequest) -> TransportSecuritySettings:
    """The SDK takes exact names and Django patterns, so the SDK is given the request's own where they match."""
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin", "")
    # `*` lets any name reach the service, which is not to let any web page call it.
    sites = [*LOOPBACK, *(pattern for pattern in settings.ALLOWED_HOSTS if pattern != "*")]
    return TransportSecuritySettings(
        allowed_hosts=[host] if _matches(host, settings.ALLOWED_HOSTS) else [],
        allowed_origins=[origin] if _matches(origin.partition("://")[2], sites) else [settings.PUBLIC_URL],
    )


def _matches(authority: str, patterns: list[str]) -> bool:
    domain = split_domain_port(authority)[0]
    return bool(domain) and validate_host(domain, patterns)
