"""Reading the settings for identity providers. Whatever can be seen to be wrong without asking one stops the start."""

import json
import os
import re
from itertools import combinations
from typing import TypeVar

from pydantic import TypeAdapter

from config.environment import Environment
from governance.access.provider_settings import ProtectedResource, RolesByNamespace, StaffProvider, Word, issuer_url
from memory.base.errors import Invalid, SetupError
from memory.base.values import validated

T = TypeVar("T")


def staff_provider(env: Environment, public_url: str) -> StaffProvider | None:
    issuer, client_id = _text("KEEPWELL_OIDC_ISSUER"), _text("KEEPWELL_OIDC_CLIENT_ID")
    if not issuer:
        if given := [name for name in sorted(os.environ) if re.match("KEEPWELL_OIDC_.", name) and _text(name)]:
            raise SetupError(f"{given[0]} needs KEEPWELL_OIDC_ISSUER.")
        return None
    try:
        issuer_url(issuer)
    except ValueError:
        raise SetupError(
            "KEEPWELL_OIDC_ISSUER must look like https://HOST or https://HOST/PATH, without /.well-known/. "
            "Only a provider on this machine may use http."
        ) from None
    if not client_id:
        raise SetupError("KEEPWELL_OIDC_ISSUER needs KEEPWELL_OIDC_CLIENT_ID.")
    if not public_url:
        raise SetupError("KEEPWELL_OIDC_ISSUER needs KEEPWELL_PUBLIC_URL, to which the provider sends staff back.")
    scopes = _text("KEEPWELL_OIDC_SCOPES").replace(",", " ").split() or ["profile", "email"]
    return StaffProvider(
        issuer=issuer,
        client_id=client_id,
        client_secret=_text("KEEPWELL_OIDC_CLIENT_SECRET"),
        scopes=" ".join(dict.fromkeys(["openid", *scopes])),
        groups_claim=_text("KEEPWELL_OIDC_GROUPS_CLAIM") or "groups",
        roles=_json("KEEPWELL_OIDC_ROLES", dict[Word, RolesByNamespace], '{"GROUP": {"NAMESPACE": "reviewer"}}'),
        owner_group=_text("KEEPWELL_OIDC_OWNER_GROUP"),
        session_seconds=env.seconds("KEEPWELL_OIDC_SESSION_SECONDS", default=3600),
    )


def passwords(env: Environment, provider: StaffProvider | None) -> bool:
    are_on = env.choice("KEEPWELL_PASSWORDS", "true", "false") == "true"
    if not are_on and provider is None:
        raise SetupError("KEEPWELL_PASSWORDS=false needs KEEPWELL_OIDC_ISSUER, or nobody could sign in.")
    return are_on


def protected_resources(public_url: str) -> dict[str, ProtectedResource]:
    """By namespace."""
    resources = _json("KEEPWELL_MCP_OAUTH", dict[Word, ProtectedResource], '{"NAMESPACE": {"issuer": "https://HOST"}}')
    if resources and not public_url:
        raise SetupError("KEEPWELL_MCP_OAUTH needs KEEPWELL_PUBLIC_URL, which is what the tokens are issued for.")
    for (name, one), (other_name, other) in combinations(resources.items(), 2):
        both = f"KEEPWELL_MCP_OAUTH gives {name} and {other_name} the same"
        if one.path == other.path:
            raise SetupError(f'{both} path. Give one of them its own, such as "path": "/mcp/{other_name}".')
        if one.issuer == other.issuer and one.audience_at(public_url) == other.audience_at(public_url):
            raise SetupError(f"{both} issuer and audience, so a token for one would open the other.")
    return resources


def _text(name: str) -> str:
    """Not through django-environ, which takes a value that begins with $ for the name of another variable."""
    return os.environ.get(name, "").strip()


def _json(name: str, shape: type[dict[str, T]], example: str) -> dict[str, T]:
    if not _text(name):
        return {}
    try:
        given = json.loads(_text(name))
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise SetupError(f"{name} must be a JSON object, such as '{example}'.")
    try:
        return validated(TypeAdapter(shape).validate_python, given)
    except Invalid as fault:
        raise SetupError(f"{name}: {fault.detail}") from None
