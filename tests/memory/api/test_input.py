import json

import pytest

from tests.support.agents import ok, refused

ID = "01990a6e-5c1b-7c33-8f0e-2d6b1f4a9c70"


def nested(levels):
    return {"a": nested(levels - 1)} if levels > 1 else {}


def raw(agent, content, path="/commits"):
    return agent.request("POST", path, "k", content=content)


@pytest.mark.parametrize(
    ("field", "of_size", "most"),
    [
        ("text", lambda n: ("🐝 keeps bees. " * n)[:n], 32_000),
        ("account", lambda n: "🐝" * n, 200),
        ("metadata", lambda n: {"a": "é" * 100 + "x" * (n - 208)}, 65_536),
        ("metadata", nested, 20),
        ("labels", lambda n: [str(each) for each in range(n)], 100),
        ("labels", lambda n: ["x" * n], 500),
        ("thread", lambda n: "x" * n, 200),
    ],
)
def test_a_field_is_taken_at_its_limit_and_refused_just_past_it(agent, field, of_size, most):
    problem = refused(agent.commit("save", **{"text": "bees", field: of_size(most + 1)}), 422, "invalid")

    assert problem.detail.startswith(field)
    ok(agent.commit("save", **{"text": "bees", field: of_size(most)}))


def test_a_query_a_page_and_a_key_are_taken_at_their_limits_and_refused_just_past_them(agent):
    agent.save("keeps bees", key="k" * 255)
    assert agent.recall("bees " * 6400, limit=500) == agent.list(limit=500) == agent.list(limit=1) == ["keeps bees"]

    assert "Idempotency-Key" in refused(agent.commit("save", "k" * 256, text="x"), 422, "invalid").detail
    assert "query" in refused(agent.post("/recall", query="bees " * 6400 + "x"), 422, "invalid").detail
    for limit in (0, 501):
        assert "limit" in refused(agent.post("/recall", query="bees", limit=limit), 422, "invalid").detail
        assert "limit" in refused(agent.get("/memories", limit=limit), 422, "invalid").detail


def test_a_body_may_have_five_megabytes(agent):
    body = json.dumps({"account": "ada", "action": "save", "text": "keeps bees"})

    refused(raw(agent, body.ljust(5 * 2**20 + 1)), 413, "too_large")
    assert not ok(raw(agent, body.ljust(5 * 2**20))).replayed


@pytest.mark.parametrize(
    "fields",
    [
        *({"account": value} for value in ("", None, 7, "\ud800")),
        *({"text": value} for value in ("", " \n", None, 7, "secret \ud800")),
        *({"valid_from": value} for value in ("2026-08-25T09:30:00", "2026-02-30", 17, "0001-01-01T00:00:00+05:00")),
        *({"metadata": value} for value in ([], {"\ud800": 1}, {"a": "\ud800"})),
        *({"labels": value} for value in ("secret", [""], [1], ["\ud800"])),
        *({"depends_on": [{"memory": ID, "revision": value}]} for value in (0, 2**31, "1", True)),
        {"depends_on": [{"memory": "secret", "revision": 1}]},
        {"valid_until": "2020-01-01T00:00:00Z", "valid_from": "2020-01-01"},
        {"action": "secret"},
        {"kind": "secret"},
        {"trust": "confirmed"},
        {"colour": "secret"},
    ],
    ids=ascii,
)
def test_a_bad_field_is_named_and_its_value_is_not_repeated(agent, fields):
    response = raw(agent, json.dumps({"account": "ada", "action": "save", "text": "bees"} | fields))

    assert refused(response, 422, "invalid").detail.startswith(next(iter(fields)))
    assert "secret" not in response.text


@pytest.mark.parametrize(
    "body", [b"{", b"\xff\xfe\xfd", b'{"a": NaN}', b'{"a": 1} x', b'{"a": %s}' % (b"9" * 5000)], ids=len
)
def test_a_body_that_is_not_json_is_malformed(agent, body):
    refused(raw(agent, body), 400, "malformed_json")


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        "[" * 100_000,
        '{"account": "ada", "action": "save", "text": "x", "\\ud800": 1}',
        '{"account": "ada", "action": "save", "text": "x", "metadata": {"a": 1e999}}',
        '{"account": "ada", "action": "forget", "memory": "\\ud800"}',
        '{"account": "ada", "action": "save", "text": "x", "kind": "\\ud800"}',
        f'{{"account": "ada", "action": "replace", "memory": "{ID}", "revision": 1}}',
    ],
    ids=len,
)
@pytest.mark.parametrize("path", ["/commits", "/commits/batch", "/recall"])
def test_json_that_is_no_request_is_invalid(agent, body, path):
    refused(raw(agent, body, path), 422, "invalid")


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": ""}, {"Idempotency-Key": '""'}])
def test_a_commit_needs_a_key(agent, headers):
    refused(agent.post("/commits", headers=headers, action="save", text="x"), 400, "idempotency_key_missing")


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("", "account"),
        ("account=", "account"),
        ("account=ada&account=bob", "account"),
        ("account=Jos%E9", "UTF-8"),
        ("account=ada&colour=red", "colour"),
        ("account=ada&cursor=%C3%A9", "cursor"),
        ("account=ada&status=forgotten", "status"),
        ("account=ada&known_at=2026-08-25T09:30:00", "known_at"),
        pytest.param("account=ada" + "&label=x" * 1001, "too many", id="many"),
    ],
)
def test_a_bad_query_is_refused_and_never_means_all(agent, query, named):
    assert named in refused(agent.request("GET", f"/memories?{query}"), 422, "invalid").detail


def test_a_content_type_does_not_change_which_account_a_query_names(agent):
    agent.on("José").save("keeps bees")
    headers = {"Content-Type": "application/json; charset=latin-1"}

    assert len(ok(agent.request("GET", "/memories?account=Jos%C3%A9", headers=headers)).results) == 1


@pytest.mark.parametrize("path", ["/api/v1/nothing", "/api/v1/memories/", "/api/v1/memories/7", "/api/v2", "/%00"])
def test_an_unknown_route_is_a_problem(http, path):
    problem = refused(http.get(path), 404, "not_found")

    assert set(problem) == {"type", "title", "status", "code", "detail"}


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("GET", "/commits", "POST"),
        ("PUT", "/memories", "GET"),
        ("OPTIONS", "/recall", "POST"),
        ("POST", "/openapi.json", "GET"),
        ("DELETE", "/docs", "GET"),
    ],
)
def test_an_unknown_method_is_a_problem(agent, method, path, allowed):
    response = agent.request(method, path)

    refused(response, 405, "method_not_allowed")
    assert allowed in response.headers["Allow"]


@pytest.mark.parametrize("path", ["/openapi.json", "/docs"])
def test_asking_for_a_format_that_a_route_lacks_is_the_callers_error(agent, path):
    refused(agent.request("GET", path, headers={"Accept": "text/csv"}), 406, "not_acceptable")
