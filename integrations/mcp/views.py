"""`/mcp` and its OAuth metadata. The caller is settled here, and only then is the SDK loaded."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from integrations.mcp.grants import Grant, LacksScope
from integrations.mcp.oauth import METADATA_PATH, Resource
from memory.access import credentials
from memory.api import problems, rate_limits, reading
from memory.api.endpoints import answer, bearer_token
from memory.base.errors import Forbidden, MethodNotAllowed, NotFound

NO_RESOURCE = "No namespace takes OAuth access tokens at this address. KEEPWELL_MCP_OAUTH lists those that do."


@csrf_exempt
def endpoint(request: HttpRequest, name: str = "") -> HttpResponse:
    resource = Resource.at(request.path_info)
    try:
        if name and resource is None:
            raise NotFound(NO_RESOURCE)
        response = _answer(request, resource)
    except Exception as error:
        refusal = problems.as_refusal(error)
        response = problems.respond(refusal)
        if resource and (refusal.status == 401 or isinstance(refusal, LacksScope)):
            response["WWW-Authenticate"] = resource.challenge(refusal)
    response["Allow"], response["Cache-Control"] = "POST", "no-store"
    return response


@csrf_exempt
def metadata(request: HttpRequest, name: str = "") -> HttpResponse:
    """A client that finds nothing under the resource's own path looks at the root, which is therefore `/mcp`'s."""
    resource = Resource.at(request.path_info.removeprefix(METADATA_PATH) or "/mcp")
    if resource is None:
        return problems.respond(NotFound(NO_RESOURCE))
    is_read = request.method in ("GET", "HEAD")
    response = answer(resource.metadata()) if is_read else problems.respond(MethodNotAllowed("This route takes GET."))
    response["Allow"] = "GET, HEAD"
    return response


def _answer(request: HttpRequest, resource: Resource | None) -> HttpResponse:
    if request.method != "POST":
        raise MethodNotAllowed("This route takes POST: it keeps no session, and opens no stream.")
    grant = _grant(request, resource)
    key, body = reading.optional_key(request), reading.raw_body(request)

    from integrations.mcp.http import exchange  # The SDK is slow to import, and large.
    from integrations.mcp.server import Door

    base_url = settings.PUBLIC_URL or f"{request.scheme}://{request.headers.get('Host')}"
    door = Door(lambda: grant, base_url, key)
    response = exchange(door.server(), request, body)
    # An OAuth client asks the person for more only when HTTP tells it to. With a key, the model is told.
    if grant.issued_at and isinstance(door.last_refusal, LacksScope):
        raise door.last_refusal
    return response


def _grant(request: HttpRequest, resource: Resource | None) -> Grant:
    secret = bearer_token(request)
    # Keys and run tokens begin so, and no JWT does.
    if resource and not secret.startswith("kw"):
        grant = resource.grant(secret)
        rate_limits.spend(grant.caller.key.id)
        return grant
    caller = credentials.authenticate(secret)
    rate_limits.spend(caller.key.id)
    if resource and request.path_info != "/mcp" and caller.namespace.name != resource.namespace:
        raise Forbidden("Authorization: this address is another namespace's. Keys of every namespace work at /mcp.")
    return Grant.of_key(caller)
