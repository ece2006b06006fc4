"""Settings for identity providers that cannot work stop the start, with their cause."""

import json

import pytest

from memory.base.errors import SetupError
from tests.support.identity_provider import settings_from

ISSUER = "https://id.example.com"
PUBLIC = {"KEEPWELL_PUBLIC_URL": "https://memory.example.com"}
STAFF = PUBLIC | {"KEEPWELL_OIDC_ISSUER": ISSUER, "KEEPWELL_OIDC_CLIENT_ID": "keepwell"}


def mcp(**namespaces):
    given = {name: {"issuer": ISSUER} | options for name, options in namespaces.items()}
    return PUBLIC | {"KEEPWELL_MCP_OAUTH": json.dumps(given)}


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"KEEPWELL_PASSWORDS": "false"}, "nobody could sign in"),
        (STAFF | {"KEEPWELL_PASSWORDS": "off"}, "must be true or false"),
        ({"KEEPWELL_OIDC_CLIENT_SECRET": "hunter2"}, "SECRET needs KEEPWELL_OIDC_ISSUER"),
        (STAFF | {"KEEPWELL_OIDC_CLIENT_ID": " "}, "needs KEEPWELL_OIDC_CLIENT_ID"),
        (STAFF | {"KEEPWELL_PUBLIC_URL": ""}, "needs KEEPWELL_PUBLIC_URL"),
        *(
            (STAFF | {"KEEPWELL_OIDC_ISSUER": each}, "ISSUER must look like")
            for each in ("id.example.com", "http://id.example.com", f"{ISSUER}/.well-known/openid-configuration")
        ),
        (STAFF | {"KEEPWELL_OIDC_ISSUER": "https://me:hunter2@id.example.com"}, "ISSUER must look like"),
        (STAFF | {"KEEPWELL_OIDC_ROLES": "support=shop:admin"}, "ROLES must be a JSON object, such as"),
        (STAFF | {"KEEPWELL_OIDC_ROLES": '{"support": "admin"}'}, "support: must be a JSON object"),
        (STAFF | {"KEEPWELL_OIDC_ROLES": '{"support": {"shop": "owner"}}'}, "support.shop: .*'viewer'"),
        (STAFF | {"KEEPWELL_OIDC_SESSION_SECONDS": "0"}, "more than 0 seconds"),
        (mcp(shop={}) | {"KEEPWELL_PUBLIC_URL": ""}, "OAUTH needs KEEPWELL_PUBLIC_URL"),
        (mcp(shop={"issuer": "http://id.example.com"}), "shop.issuer: must be an https address"),
        (mcp(shop={"claim": "email"}), "shop.claim: there is no such field"),
        (mcp(shop={"path": "/shop"}), "shop.path: must be /mcp, or /mcp/ and a name"),
        (mcp(shop={"read_scope": "read write"}), "shop.read_scope: must be one scope"),
        (mcp(shop={}, blog={}), "shop and blog the same path"),
        (mcp(shop={"audience": "a"}, blog={"audience": "a", "path": "/mcp/blog"}), "same issuer and audience"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(env, cause):
    with pytest.raises(SetupError, match=cause) as refusal:
        settings_from(env)

    assert "hunter2" not in str(refusal.value)


def test_the_scope_openid_is_always_asked_for_and_the_secret_is_never_shown():
    more = {"KEEPWELL_OIDC_SCOPES": "profile, groups", "KEEPWELL_OIDC_CLIENT_SECRET": "hunter2"}
    provider = settings_from(STAFF | more)["OIDC"]

    assert (provider.scopes, "hunter2" in repr(provider)) == ("openid profile groups", False)
