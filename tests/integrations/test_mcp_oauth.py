"""MCP with access tokens, from a real authorization server. The SDK's own client finds it and signs in."""

import base64
import json
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler

import httpx
import pytest
import time_machine
import trustme
from authlib.integrations.httpx_client import OAuth2Client
from django.test import override_settings
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey

from governance.access import issuers
from governance.templatetags.pages import who
from integrations.mcp import calls
from integrations.mcp.oauth import Resource
from memory.base.errors import PartitionErased
from memory.models import AuditEvent
from memory.runs.forgetting import Forgetting
from memory.runs.tools import Change
from tests.governance.erasing import erase
from tests.memory.helpers import ref_of, tables_holding
from tests.memory.shared.helpers import shared_account
from tests.support.agents import ok, refused
from tests.support.fronts import presenting
from tests.support.identity_provider import IdentityProvider, configured, new_key
from tests.support.loopback import LoopbackServer
from tests.support.mcp_clients import by_oauth
from tests.support.operators import erase_namespace, operator_for
from tests.support.runs import open_run
from tests.support.servers import wait_until

BOTH = "memory:read memory:write"
WELL_KNOWN = "/.well-known/oauth-protected-resource"


@pytest.fixture(scope="module")
def provider(tmp_path_factory, live_url):
    with IdentityProvider(tmp_path_factory.mktemp("provider"), live_url) as provider:
        yield provider


@pytest.fixture(autouse=True)
def restart(provider, agent, live_url):
    """The agent's namespace takes tokens at /mcp. Call it to change its options, or to add other namespaces."""
    with ExitStack() as stack:

        def restart(others=None, **options):
            resources = {agent.namespace: {"issuer": provider.issuer} | options} | (others or {})
            stack.enter_context(
                configured({"KEEPWELL_PUBLIC_URL": live_url, "KEEPWELL_MCP_OAUTH": json.dumps(resources)})
            )

        restart()
        yield restart


@pytest.fixture
def token(provider, live_url):
    def token(signer=provider, header=None, **claims):
        usual = {"sub": "ada", "aud": f"{live_url}/mcp", "scope": BOTH, "client_id": "chat"}
        return signer.signed(usual | claims, **(header or {}))

    return token


@pytest.fixture
def send(http):
    def send(token, tool=None, path="/mcp", **arguments):
        asked = (
            {"method": "tools/call", "params": {"name": tool, "arguments": arguments}} if tool else {"method": "ping"}
        )
        headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        return http.post(path, json={"jsonrpc": "2.0", "id": 1} | asked, headers=headers)

    return send


def result(response):
    return ok(response).result.structuredContent


def signing_in(provider, subject, asked=None):
    def browse(url):
        with provider.browser() as browser:
            at_provider = browser.get(url).headers["Location"]
            if asked is not None:
                asked.append(set(httpx.URL(at_provider).params["scope"].split()) - {"offline_access"})
            browser.get(provider.authorize(at_provider, subject, browser))

    return browse


def test_the_sdks_client_finds_the_provider_signs_in_and_reaches_only_that_person(provider, live_url, agent, neighbour):
    person = agent.on(provider.person("quillfeather"))
    neighbour.save("keeps bob's bees")

    with by_oauth(f"{live_url}/mcp", signing_in(provider, person.account)) as model:
        saved = model.commit("save", text="keeps bees")
        assert (model.recall("bees"), len(model.tools())) == (["keeps bees"], 4)
        assert model.call("get_memory_page_link").url.startswith(f"{live_url}/me/")

    assert person.read(saved.memory).trust == "automatic"
    (actor,) = set(AuditEvent.objects.filter(account_ref=ref_of(person)).values_list("actor", flat=True))
    assert (actor.startswith("mcp:oauth:"), "with an access token" in who(actor)) == (True, True)
    assert (tables_holding(actor), tables_holding("quillfeather")) == ({"memory_auditevent"}, set())


@pytest.mark.long
def test_the_sdks_client_asks_for_a_missing_scope_and_gets_a_new_token_after_an_erasure(provider, live_url, agent):
    person, asked = agent.on(provider.person(withholds=["memory:write"])), []
    person.save("keeps bees")

    with by_oauth(f"{live_url}/mcp", signing_in(provider, person.account, asked)) as model:
        assert (list(model.tools()), model.recall("bees")) == (["search_memory"], ["keeps bees"])
        provider.person(person.account)
        assert model.commit("save", text="keeps hens").outcome == "saved"
        assert asked == [set(BOTH.split())] * 2

        erase(person)
        # A token's time is in whole seconds.
        erased = time.time()
        wait_until(lambda: int(time.time()) > erased)
        assert model.commit("save", text="starts again").outcome == "saved"
    assert person.list() == ["starts again"]


def test_a_request_without_a_token_is_told_where_to_get_one(provider, live_url, http, send):
    challenge = send(None).headers["WWW-Authenticate"]

    assert challenge == f'Bearer resource_metadata="{live_url}{WELL_KNOWN}/mcp", scope="{BOTH}"'
    for path in (WELL_KNOWN, f"{WELL_KNOWN}/mcp"):
        told = ok(http.get(path))
        assert (told.resource, told.authorization_servers) == (f"{live_url}/mcp", [provider.issuer])
    refused(http.post(WELL_KNOWN), 405, "method_not_allowed")
    refused(http.get(f"{WELL_KNOWN}/mcp/other"), 404, "not_found")
    refused(send(None, path="/mcp/other"), 404, "not_found")
    with configured({}):
        refused(http.get(WELL_KNOWN), 404, "not_found")
        assert send(None).headers["WWW-Authenticate"] == "Bearer"


def test_a_token_that_is_wrong_in_any_one_way_is_refused_with_the_reason(provider, token, send, live_url):
    now, own = int(time.time()), provider.keys[0]
    head, payload, signature = token().split(".")
    claims = json.loads(base64.urlsafe_b64decode(f"{payload}=="))

    def headed(header):
        return f"{base64.urlsafe_b64encode(header).decode().rstrip('=')}.{payload}.{signature}"

    wrong = {
        "iss claim": [token(iss=f"{provider.issuer}/"), token(iss=None)],
        "aud claim": [token(aud=each) for each in (live_url, f"{live_url}/mcp/other", [], None)],
        "expired": [token(exp=now - 31)],
        "exp claim": [token(exp=None), token(exp="never")],
        "iat claim": [token(iat=None), token(iat=now + 600)],
        "nbf claim": [token(nbf=now + 600)],
        "key of the issuer": [
            token(header={"key": new_key(), "kid": own.kid}),
            token(header={"key": ECKey.generate_key(auto_kid=True), "alg": "ES256"}),
            f"{head}.{token(sub='bob').split('.')[1]}.{signature}",
        ],
        "asymmetric": [
            jwt.encode({"alg": "HS256", "kid": own.kid}, claims, OctKey.import_key(own.as_dict()["n"])),
            headed(b'{"alg": "none"}').removesuffix(signature),
            *map(headed, (b'["alg"]', b'"alg"', b'{"alg": []}', b'{"alg": "RS256", "crit": 1}', b"[" * 300)),
            *("opaque", "a.b.c", "..", "a.b.c.d.e", "x" * 200_000),
        ],
        "ID token": [token(header={"typ": "JWT"}, nonce="n"), token(header={"typ": "logout+jwt"})],
        "account's name": [token(sub=each) for each in (None, "", "x" * 201)],
        "names no person": [token(sub="chat")],
    }
    for right in (token(), token(aud=["another", f"{live_url}/mcp"]), token(header={"typ": "JWT"}), token(exp=now - 5)):
        ok(send(right))

    for reason, tokens in wrong.items():
        for each in tokens:
            answer = send(each)
            assert reason in refused(answer, 401, "unauthenticated").detail, each[:200]
            assert 'error="invalid_token"' in answer.headers["WWW-Authenticate"]


def test_a_real_id_token_is_refused_even_where_its_audience_fits(provider, restart, send, token):
    restart(audience="public")
    options = {"redirect_uri": provider.callbacks[0], "scope": "openid", "code_challenge_method": "S256"}
    with OAuth2Client("public", trust_env=False, **options) as client:
        url, _ = client.create_authorization_url(f"{provider.issuer}/auth", code_verifier="v" * 43)
        back = provider.authorize(url, provider.person())
        tokens = client.fetch_token(f"{provider.issuer}/token", authorization_response=back, code_verifier="v" * 43)

    ok(send(token(aud="public")))
    assert "is an ID token" in refused(send(tokens["id_token"]), 401, "unauthenticated").detail


def test_each_call_needs_its_own_scopes(agent, token, send):
    reader, writer = token(scope="memory:read"), token(scope=None, scp=["memory:write"])
    assert result(send(writer, "commit_memory", action="save", text="keeps bees")).outcome == "saved"
    assert result(send(reader, "search_memory", query="bees")).results[0].text == "keeps bees"

    for answer, needed in (
        (send(reader, "commit_memory", action="save", text="keeps hens"), "memory:write"),
        (send(writer, "search_memory", query="bees"), "memory:read"),
        *((send(each, "forget_about", about="bees"), BOTH) for each in (reader, writer)),
        *((send(each, "get_memory_page_link"), BOTH) for each in (reader, writer)),
        (send(token(scope="read write govern memory:reader")), BOTH),
    ):
        refused(answer, 403, "forbidden")
        assert f'scope="{needed}", error="insufficient_scope"' in answer.headers["WWW-Authenticate"]
    assert agent.list() == ["keeps bees"]


def test_the_account_comes_from_the_claim_that_is_named(agent, restart, token, send):
    restart(account_claim="https://shop.example/user.id", read_scope="memory", write_scope="memory")
    own = token(scope="memory", **{"https://shop.example/user.id": 42})
    result(send(own, "commit_memory", action="save", text="keeps bees"))
    assert (agent.on("42").list(), agent.list()) == (["keeps bees"], [])

    restart(account_claim="email")
    ok(send(token(email="ada@example.com", email_verified=True)))
    for claims in ({}, {"email": ["ada"]}, {"email": True}, {"email": "ada@example.com", "email_verified": False}):
        refused(send(token(**claims)), 401, "unauthenticated")


def test_each_namespace_takes_only_its_own_issuers_tokens_for_its_own_address(
    provider, restart, agent, outsider, live_url, token, send, tmp_path
):
    agent.save("keeps bees")
    outsider.save("keeps foreign bees")
    path, theirs = "/mcp/other", f"{live_url}/mcp/other"

    restart({outsider.namespace: {"issuer": provider.issuer, "path": path}})
    assert [send(token(aud=theirs), path=each).status_code for each in (path, "/mcp")] == [200, 401]
    assert [send(token(), path=each).status_code for each in (path, "/mcp")] == [401, 200]

    with IdentityProvider(tmp_path, live_url) as other:
        restart({outsider.namespace: {"issuer": other.issuer, "path": path}})
        with by_oauth(theirs, signing_in(other, other.person("ada"))) as model:
            assert model.recall("bees") == ["keeps foreign bees"]
        for crossing, at in (
            (token(other), "/mcp"),
            (token(other, iss=provider.issuer), "/mcp"),
            (token(aud=theirs), path),
        ):
            refused(send(crossing, path=at), 401, "unauthenticated")


def test_a_namespace_that_does_not_exist_is_not_made_by_a_token(provider, restart, token, send, live_url, caplog):
    name = f"absent-{uuid.uuid4().hex}"
    restart({name: {"issuer": provider.issuer, "path": "/mcp/absent"}})

    refused(send(token(aud=f"{live_url}/mcp/absent"), path="/mcp/absent"), 503, "unavailable")
    assert f"names the namespace {name}" in caplog.text


def test_keys_work_as_before_and_a_token_opens_no_other_door(provider, restart, agent, outsider, token, send, http):
    restart({outsider.namespace: {"issuer": provider.issuer, "path": "/mcp/other"}})
    own, foreign = (each.with_key(["read"], account="ada").key for each in (agent, outsider))

    assert [send(key, path=path).status_code for path in ("/mcp", "/mcp/other") for key in (own, foreign)] == [
        *(200, 200, 403, 200)
    ]
    assert result(send(own, "commit_memory", action="save", text="keeps bees")).code == "forbidden"
    refused(send(open_run(agent).opened.token), 401, "unauthenticated")
    asked = {"params": {"account": "ada"}, "headers": {"Authorization": f"Bearer {token()}"}}
    refused(http.get("/api/v1/memories", **asked), 401, "unauthenticated")


def test_an_accounts_tokens_share_their_targets_and_one_rate(token, send):
    result(send(token(), "commit_memory", action="save", text="keeps bees"))
    (found,) = result(send(token(jti="1"), "search_memory", query="bees")).results
    assert result(send(token(jti="2"), "commit_memory", action="forget", target=found.target)).outcome == "forgotten"

    first, second, neighbours = token(sub="cy"), token(sub="cy", client_id="another"), token(sub="bob")
    with override_settings(RATE_LIMIT=1), pytest.MonkeyPatch.context() as patch:
        patch.setattr("memory.api.rate_limits.time", type("Stopped", (), {"monotonic": lambda: 0.0}))
        assert [send(each).status_code for each in (first, second, neighbours)] == [200, 429, 200]


def test_a_token_from_before_an_erasure_writes_nothing_even_if_its_request_was_let_in(agent, neighbour, token, send):
    old, neighbours = token(), token(sub="bob")
    result(send(old, "commit_memory", action="save", text="keeps bees"))
    let_in = Resource.at("/mcp").grant(old)

    erase(agent)
    agent.save("keeps wasps")

    answer = send(old, "commit_memory", action="save", text="keeps hens")
    assert "before the account was erased" in refused(answer, 401, "unauthenticated").detail
    for call in (
        lambda: calls.commit_memory(let_in, None, Change(action="save", text="keeps hens")),
        lambda: calls.forget_about(let_in, None, Forgetting(about="wasps")),
        lambda: calls.page_link(let_in, ""),
    ):
        with pytest.raises(PartitionErased):
            call()
    assert agent.list() == ["keeps wasps"]
    ok(send(neighbours))
    with time_machine.travel(time.time() + 2):
        assert result(send(token(), "commit_memory", action="save", text="keeps hens")).outcome == "saved"
    erase(agent, sealed=True)
    with time_machine.travel(time.time() + 2):
        assert result(send(token(), "search_memory", query="hens")).code == "partition_erased"


def test_keys_are_kept_through_an_outage_and_follow_a_rotation(restart, live_url, token, send, tmp_path, monkeypatch):
    rotating = IdentityProvider(tmp_path, live_url)
    restart(issuer=rotating.issuer)
    old = token(rotating)
    with rotating:
        ok(send(old))
    rotating.keys.insert(0, new_key())
    new = token(rotating)

    monkeypatch.setattr(issuers, "PAUSE_SECONDS", 600)
    # Had it asked the provider, this would be a 503.
    refused(send(new), 401, "unauthenticated")
    monkeypatch.setattr(issuers, "PAUSE_SECONDS", 0)
    assert "no answer came" in refused(send(new), 503, "unavailable").detail
    with monkeypatch.context() as later:
        later.setattr(issuers, "FRESH_SECONDS", 0)
        ok(send(old))
        later.setattr(issuers, "USABLE_SECONDS", 0)
        refused(send(old), 503, "unavailable")

    rotating.keys.pop()
    with rotating:
        assert [send(each).status_code for each in (old, new, old)] == [200, 200, 401]


def test_a_provider_that_hangs_holds_one_request_and_keys_still_work(restart, agent, token, send, monkeypatch):
    monkeypatch.setattr(issuers, "WAIT_SECONDS", 0.01)
    monkeypatch.setattr(issuers, "TIMEOUT_SECONDS", 60)
    with ThreadPoolExecutor() as threads, socket.create_server(("127.0.0.1", 0)) as silent:
        restart(issuer=f"http://127.0.0.1:{silent.getsockname()[1]}")
        silent.settimeout(60)
        first = threads.submit(send, token())
        with silent.accept()[0]:
            assert "slow to answer" in refused(send(token()), 503, "unavailable").detail
            ok(send(agent.with_key(account="ada").key))
            assert not first.done()
    refused(first.result(), 503, "unavailable")


def test_an_oauth_server_without_openid_is_found_and_its_certificate_is_checked(
    provider, restart, token, send, tmp_path, monkeypatch
):
    authority, documents = trustme.CA(), {"/keys": {"keys": [provider.keys[0].as_dict(private=False)]}}

    class Publisher(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200 if self.path in documents else 404)
            self.end_headers()
            self.wfile.write(json.dumps(documents.get(self.path)).encode())

    server = LoopbackServer(Publisher)
    server.socket = presenting(authority.issue_cert("127.0.0.1")).wrap_socket(server.socket, server_side=True)
    origin = server.origin.replace("http", "https")
    issuer = f"{origin}/tenant"
    documents["/.well-known/oauth-authorization-server/tenant"] = {"issuer": issuer, "jwks_uri": f"{origin}/keys"}
    restart(issuer=issuer)
    monkeypatch.setattr(issuers, "PAUSE_SECONDS", 0)

    with server:
        assert "certificate was refused" in refused(send(token(iss=issuer)), 503, "unavailable").detail
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        ok(send(token(iss=issuer)))


def test_a_token_opens_neither_a_shared_account_nor_an_erased_namespace(agent, token, send):
    shared_account(agent, "handbook")
    assert result(send(token(), "commit_memory", action="save", text="keeps bees")).outcome == "saved"
    refused(send(token(sub="handbook"), "get_memory_page_link"), 401, "unauthenticated")

    erase_namespace(operator_for(agent))

    refused(send(token(sub="newcomer")), 401, "unauthenticated")
