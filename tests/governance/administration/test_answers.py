"""The schema's fuzzing has an ordinary key, and so gets no answers from a spanning key's routes."""

from tests.governance.administration.helpers import finish
from tests.scenarios.test_schema import CHECKS, schema  # noqa: F401


def test_the_answers_to_a_spanning_key_are_as_described(schema, agent, operator, left_to_a_worker):  # noqa: F811
    def checked(method, path, **body):
        response = operator.request(method, path.format(namespace=agent.namespace), json=body)
        schema[f"/api/v1{path}"][method].Case().validate_response(response, checks=CHECKS)
        return response.status_code

    agent.save("keeps bees")
    one = "/namespaces/{namespace}"

    assert {checked("GET", path) for path in ("/namespaces", one, f"{one}/keys", f"{one}/audit")} == {200}
    assert checked("POST", f"{one}/keys") == checked("POST", f"{one}/erasure", dry_run=True) == 200
    assert checked("POST", f"{one}/erasure") == 202
    assert finish(operator).status == "verified"
    assert checked("GET", f"{one}/erasure") == 200
