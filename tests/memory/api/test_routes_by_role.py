"""Every route of the API, as the URLconf has them, against every kind of key and every neighbour.

A route that is added fails here until ALLOWED says who may call it.
"""

import re
import uuid
from dataclasses import replace
from types import SimpleNamespace

import pytest
from django.test import override_settings
from django.urls import get_resolver
from drf_spectacular.generators import SchemaGenerator

from governance.models import Webhook
from memory.api.endpoints import Endpoint
from memory.models import AuditEvent, Scope
from tests.governance.console.helpers import Staff, dead_job, propose
from tests.governance.erasing import erase
from tests.governance.test_webhooks import LOOPBACK, create
from tests.memory.helpers import ref_of
from tests.support.agents import Agent, ok
from tests.support.installation import command
from tests.support.operators import erase_namespace, new_name, operator_for
from tests.support.receiver import Receiver
from tests.support.runs import open_run

# "all" has every scope, and "bound" has them for the account that the request is about.
BOTH = {"all", "bound"}
READ, WRITE, GOVERN = (BOTH | {scope} for scope in Scope.values)
MANAGE, SPANNING, MODEL = {"all", "govern"}, {"spanning"}, {"run token"}


def only(callers, routes):
    return dict.fromkeys(re.split(r",\s*", routes.strip()), callers)


ALLOWED = {
    **only(READ, "POST /recall, GET /memories, GET /memories/{id}, GET /memories/{id}/revisions, GET /mutes"),
    **only(READ, "GET /memories/{id}/forget-preview, GET /account, GET /sources, GET /candidates"),
    **only(READ, "POST /runs, GET /runs/{id}, POST /runs/{id}/context, POST /runs/{id}/dispatches"),
    **only(READ, "POST /runs/{id}/projection, POST /runs/{id}/finish, POST /turns, POST /runs/{id}/model-calls"),
    **only(WRITE, "POST /commits, POST /commits/batch, PATCH /account, POST /sources, DELETE /sources/{id}"),
    **only(WRITE, "POST /candidates"),
    **only(READ | WRITE, "GET /receipts, GET /sources/{id}"),
    **only(READ | WRITE | GOVERN, "GET /certificates"),
    **only(READ | WRITE | GOVERN | MODEL, "GET /tools"),
    **only(BOTH, "POST /forget-plans, GET /forget-plans/{id}, POST /portal-links, POST /runs/{id}/intents"),
    **only(MODEL, "POST /tools/search_memory, POST /tools/commit_memory, POST /tools/forget_about"),
    **only(GOVERN, "POST /erasures, GET /erasures, GET /erasures/{id}, GET /export, GET /learning, GET /namespace"),
    **only(GOVERN, "GET /forgets, GET /certificates/{id}, POST /keys, GET /keys, DELETE /keys/{id}"),
    **only(GOVERN | SPANNING, "GET /signing-keys"),
    **only(MANAGE, "PATCH /namespace, GET /accounts, GET /audit"),
    **only(MANAGE, "POST /searches, GET /searches/{id}, DELETE /searches/{id}"),
    **only(MANAGE, "GET /jobs, POST /jobs/{id}/retry, POST /jobs/{id}/discard"),
    **only(MANAGE, "GET /staff, PATCH /staff/{id}, DELETE /staff/{id}"),
    **only(MANAGE, "POST /invitations, GET /invitations, DELETE /invitations/{id}"),
    **only(MANAGE, "POST /webhooks, GET /webhooks, PATCH /webhooks/{id}, DELETE /webhooks/{id}"),
    **only(MANAGE, "POST /webhooks/{id}/secret, POST /webhooks/{id}/resend, POST /webhooks/{id}/test"),
    **only(MANAGE, "GET /webhooks/{id}/deliveries"),
    **only(SPANNING, "POST /namespaces, GET /namespaces, GET /namespaces/{namespace}, PATCH /namespaces/{namespace}"),
    **only(
        SPANNING,
        "POST /namespaces/{namespace}/erasure, GET /namespaces/{namespace}/erasure, GET /namespaces/{namespace}/audit",
    ),
    **only(
        SPANNING,
        "POST /namespaces/{namespace}/keys, GET /namespaces/{namespace}/keys, DELETE /namespaces/{namespace}/keys/{id}",
    ),
}
# They say nothing of any account, so a key that is bound to another may call them too.
IMPERSONAL = {"GET /tools", "GET /signing-keys", "GET /namespace", "GET /keys"}
# They answer a repeat, and so an id that they do not know, with "nothing changed".
QUIET = {"DELETE /staff/{id}", "DELETE /invitations/{id}", "DELETE /webhooks/{id}"}
CANARY = "zebrawood"
PATHS = SchemaGenerator().get_schema(public=True)["paths"]


def routes(patterns, prefix=""):
    for each in patterns:
        path = prefix + re.sub(r"<\w+:(\w+)>", r"{\1}", str(each.pattern))
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, path)
        elif path.startswith("api/v1/") and each.name not in ("schema", "reference"):
            view = each.callback.cls
            assert issubclass(view, Endpoint)
            methods = (method for method in view.http_method_names if hasattr(view, method))
            yield from (f"{method.upper()} {path.removeprefix('api/v1')}" for method in methods)


def furnish(agent, url):
    """One of everything, by the start of the paths that name it."""
    run, (source, job) = open_run(agent, "I keep hens."), dead_job(agent, f"I plant {CANARY}.")
    forgot = agent.forget(agent.save("has a cat").memory, key="known")
    propose(agent, f"Carves {CANARY}")
    Staff.of(agent.namespace, "viewer")
    key = ok(agent.request("POST", "/keys", json={"name": CANARY, "account": agent.account})).id
    return run, {
        "/memories": agent.save(f"sells {CANARY}").memory,
        "/forget-plans": ok(agent.post("/forget-plans", about=CANARY)).id,
        "/certificates": ok(agent.get("/certificates", key=forgot.key)).id,
        "/staff": ok(agent.request("GET", "/staff")).results[0].id,
        "/invitations": ok(agent.request("POST", "/invitations", json={"role": "viewer", "label": CANARY})).id,
        "/webhooks": create(agent, url + CANARY).id,
        "/searches": ok(agent.request("POST", "/searches", json={"text": CANARY}), 202).id,
        "/runs": run.id,
        "/sources": source.id,
        "/jobs": job.id,
        "/keys": key,
        "/namespaces": key,
    }


@pytest.fixture(scope="module")
def world(http):
    agent, outsider, gone = (Agent.of_namespace(http, new_name()) for _ in range(3))
    callers = {scope: agent.with_key([scope]) for scope in Scope.values} | {"all": agent}
    callers |= {"bound": agent.with_key(Scope.values, account="ada"), "spanning": operator_for(agent)}
    callers |= {"revoked": agent.with_key(Scope.values), "revoked spanning": operator_for(agent)}
    for name in ("revoked", "revoked spanning"):
        command("key", "revoke", callers[name].key)
    erase_namespace(operator_for(gone))
    report = erase(agent)
    with Receiver() as receiver, override_settings(WEBHOOK_PRIVATE_NETWORKS=LOOPBACK):
        url = f"http://127.0.0.1:{receiver.port}/"
        run, ids = furnish(agent, url)
        callers |= {"run token": run.model, "erased": gone, "nobody": replace(agent, key="kw_unknown")}
        neighbour, ids["/erasures"] = agent.with_key(Scope.values, account="bob"), report.id
        yield SimpleNamespace(**locals())
        Webhook.objects.filter(namespace__name__in=[agent.namespace, outsider.namespace]).delete()


def send(world, caller, route):
    """The schema's own example of the request, about the account "ada" and the things that `furnish` made."""
    method, path = route.split()
    described = PATHS[f"/api/v1{path}"][method.lower()]
    asked = {each["name"] for each in described.get("parameters", ()) if each["in"] == "query"}
    query = {name: value for name, value in {"account": "ada", "key": "known"}.items() if name in asked}
    examples = described.get("requestBody", {}).get("content", {}).get("application/json", {}).get("examples")
    body = examples and next(iter(examples.values()))["value"] | {
        "POST /erasures": {"dry_run": True},
        "POST /namespaces/{namespace}/erasure": {"dry_run": True},
        "POST /namespaces": {"name": new_name()},
        "PATCH /namespaces/{namespace}": {"policy": {}},
        "PATCH /account": {"memory": True},
        "POST /keys": {"account": "ada", "scopes": ["govern"]},
        "POST /invitations": {"role": "viewer"},
        "POST /webhooks": {"url": world.url},
    }.get(route, {})
    name = (world.gone if route == "GET /namespaces/{namespace}/erasure" else world.agent).namespace
    ids = {"id": world.ids["/" + path.split("/")[1]]} if "{id}" in path else {}
    return caller.request(method, path.format(namespace=name, **ids), uuid.uuid4().hex, params=query, json=body)


def events(world):
    return AuditEvent.objects.filter(namespace__name=world.agent.namespace).count()


def test_every_route_is_listed():
    assert set(routes(get_resolver().url_patterns)) == set(ALLOWED)


def test_no_key_reaches_a_route_that_is_not_for_it(world):
    before = events(world)

    statuses = {
        (route, name): send(world, caller, route).status_code
        for route, allowed in ALLOWED.items()
        for name, caller in world.callers.items()
        if name not in allowed
    }

    assert {asked: status for asked, status in statuses.items() if status not in (401, 403)} == {}
    assert events(world) == before


def test_a_key_that_is_bound_to_a_neighbour_reaches_nothing_of_this_account(world):
    before = events(world)

    answers = {route: send(world, world.neighbour, route) for route in ALLOWED}

    assert {route for route, answer in answers.items() if answer.status_code not in (401, 403, 404)} == IMPERSONAL
    assert not [route for route, answer in answers.items() if CANARY in answer.text]
    assert events(world) == before


def test_a_key_of_another_namespace_finds_and_changes_nothing_here(world):
    before, ours = events(world), [CANARY, world.agent.namespace, ref_of(world.agent), *world.ids.values()]

    for route in ALLOWED:
        answer = send(world, world.outsider, route)
        if "{" in route:
            assert answer.status_code in ((200,) if route in QUIET else (403, 404)), route
        else:
            assert not [each for each in ours if str(each) in answer.text], route

    assert events(world) == before


def test_each_key_reaches_the_routes_that_are_for_it(world):
    """It comes last, and within it whatever ends something."""
    # The example of each names a context, or a note, that was never made.
    unfurnished = {"POST /runs/{id}/dispatches", "POST /runs/{id}/model-calls", "POST /tools/commit_memory"}

    for route in sorted(ALLOWED, key=lambda route: route.startswith("DELETE") or route.endswith("finish")):
        for name in sorted(ALLOWED[route]):
            answer = send(world, world.callers[name], route)
            # The first key deletes the search.
            is_gone = route in unfurnished or (route, name) == ("DELETE /searches/{id}", "govern")
            assert answer.is_success or (is_gone and answer.status_code == 404), (route, name, answer.text)
