import re
import socket
import uuid

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.memory.helpers import part
from tests.support.runs import open_run

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
DOCUMENT = SchemaGenerator().get_schema(public=True)
OPERATIONS = [(method, path) for path, methods in DOCUMENT["paths"].items() for method in methods]


@pytest.fixture(scope="module")
def schema(database_url):
    return schemathesis.openapi.from_wsgi("/api/v1/openapi.json", WSGIHandler())


@pytest.fixture(scope="module")
def own_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/"


def substitute(value, known):
    """Put known values in place of generated ones of the same name and type, at any depth."""
    if isinstance(value, list):
        return [substitute(each, known) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        name: known[name] if name in known and type(each) is type(known[name]) else substitute(each, known)
        for name, each in value.items()
    }


def fuzz(schema, agent, own_url, method, path, examples):
    """`agent` has a namespace to itself, so what one operation erases or switches off spoils no other."""
    operation = schema[path][method]
    saved = agent.replace(
        agent.save("keeps bees", key="known", labels=["hobby"], valid_from="2020-01-01"), "keeps hens"
    )
    real = {"account": agent.account, "id": saved.memory, **part(saved)}
    credential, in_a_run = agent.key, path.startswith(("/api/v1/runs/", "/api/v1/tools/"))
    if in_a_run:
        run = open_run(agent, "I keep hens now.")
        real |= {"id": run.id, "context": run.context().id, "target": run.target("keeps hens"), "quote": "I keep hens"}
        credential = run.opened.token if "/tools/" in path else agent.key
    statuses = set()

    for mode in schemathesis.GenerationMode:

        @settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(case=operation.as_strategy(generation_mode=mode), aimed=st.booleans())
        def check(case, aimed):
            # A generated address must never be stored where the service would call it.
            known = {"url": own_url} | (real if aimed else {})
            for place in ("body", "query", "path_parameters"):
                if isinstance(getattr(case, place), dict):
                    setattr(case, place, substitute(dict(getattr(case, place)), known))
            headers = {"Authorization": f"Bearer {credential}"}
            if aimed:
                headers["Idempotency-Key"] = uuid.uuid4().hex
            response = case.call(headers=headers)
            statuses.add(response.status_code)
            case.validate_response(response, checks=CHECKS)

        if mode.is_positive or operation.body or list(operation.iter_parameters()):
            check()
    assert not in_a_run or statuses - {401, 404}
    # A route that takes some other credential refuses the key; any other must have been reached.
    assert statuses - {401} or {"key": []} not in DOCUMENT["paths"][path][method].get("security", [])


@pytest.mark.parametrize("examples", [6, pytest.param(300, marks=pytest.mark.long)])
@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_no_input_is_a_server_error_and_every_answer_is_as_described(schema, agent, own_url, method, path, examples):
    fuzz(schema, agent, own_url, method, path, examples)


def test_the_answers_of_a_whole_story_are_as_described(schema, agent):
    def checked(response, path):
        case = schema[f"/api/v1{path}"][response.request.method].Case()
        case.validate_response(response, checks=CHECKS)
        return response.status_code

    saved = agent.save("keeps bees", key="k", thread="t", valid_until="2999-01-01", observed_at="2020-01-01")
    summary = agent.save("likes animals", depends_on=[part(saved)])
    commits = [{"key": "a", "action": "forget", **part(summary)}, {"key": "b", "action": "retract", **part(saved)}, 7]

    assert [
        checked(agent.get("/memories"), "/memories"),
        checked(agent.get(f"/memories/{summary.memory}"), "/memories/{id}"),
        checked(agent.post("/recall", query="bees", explain=True), "/recall"),
        checked(agent.commit("supersede", text="keeps hens", **part(saved)), "/commits"),
        checked(agent.get(f"/memories/{saved.memory}/revisions", limit=1), "/memories/{id}/revisions"),
        checked(agent.post("/commits/batch", commits=commits), "/commits/batch"),
        checked(agent.get("/receipts", key="k"), "/receipts"),
        checked(agent.commit("retract", **part(saved)), "/commits"),
    ] == [200] * 7 + [409]


def test_the_answers_of_a_whole_run_are_as_described(schema, agent):
    saved = agent.save("keeps bees", valid_until="2999-01-01")
    run = open_run(agent, "I keep hens now.")
    context, correction = run.context(), {"target": run.target("keeps bees"), "text": "keeps hens"}
    story = [
        ("/runs", agent.post("/runs", mode="temporary"), 200),
        ("/turns", agent.post("/turns", mode="research", query="bees"), 200),
        ("/runs/{id}/model-calls", run.post("model-calls", context=context.id), 200),
        ("/runs/{id}/context", run.post("context", query="bees"), 200),
        ("/runs/{id}/dispatches", run.dispatch(context.id), 200),
        ("/runs/{id}/intents", run.post("intents", action="replace", **part(saved)), 200),
        ("/tools/search_memory", run.tool("search_memory", query="bees"), 200),
        ("/tools/commit_memory", run.commit("replace", quote="I keep hens", **correction), 200),
        ("/tools/commit_memory", run.commit("replace", quote="I keep hens", **correction), 409),
        ("/runs/{id}/dispatches", run.dispatch(context.id), 409),
        ("/runs/{id}/projection", run.post("projection", items=[{"id": "a", "depends_on": [part(saved)]}]), 200),
        ("/memories/{id}", agent.get(f"/memories/{saved.memory}"), 200),
        ("/runs/{id}/finish", run.post("finish", outcome="answered"), 200),
    ]

    for path, response, status in story:
        assert response.status_code == status, path
        schema[f"/api/v1{path}"][response.request.method].Case().validate_response(response, checks=CHECKS)


def test_the_schema_is_valid_openapi_and_generates_without_warnings(schema):
    GENERATOR_STATS.reset()
    SchemaGenerator().get_schema(public=True)

    assert not GENERATOR_STATS
    schema.validate()
    assert ("post", "/api/v1/commits") in OPERATIONS


def test_every_request_body_has_examples_and_every_example_fits_its_schema():
    examples = [
        (each, shape) for shape in DOCUMENT["components"]["schemas"].values() for each in shape.get("examples", ())
    ]
    assert examples
    for method, path in OPERATIONS:
        for content in DOCUMENT["paths"][path][method].get("requestBody", {}).get("content", {}).values():
            assert content.get("examples"), path
            examples += [(each["value"], content["schema"]) for each in content["examples"].values()]

    for example, shape in examples:
        Draft202012Validator(shape | {"components": DOCUMENT["components"]}).validate(example)


def test_the_reference_page_loads_nothing_from_another_origin(http):
    page = http.get("/api/v1/docs").text
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)

    assert any(address.endswith(".js") for address in addresses)
    for address in addresses:
        assert re.match("/[^/]", address)
        assert http.get(address).status_code == 200
    assert not re.search(r"https?://", page)
    assert '"validatorUrl": null' in page
