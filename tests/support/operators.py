"""The holder of a key that spans namespaces."""

import uuid
from dataclasses import replace

from memory.access.spanning_keys import create_spanning_key
from tests.support.agents import ok


def operator_for(agent, **options):
    return replace(agent, key=create_spanning_key(actor="test", **options))


def new_name():
    return f"test-{uuid.uuid4().hex}"


def erase_namespace(operator, status=200, **body):
    return ok(operator.request("POST", f"/namespaces/{operator.namespace}/erasure", json=body), status)


def namespace_report(operator):
    return ok(operator.request("GET", f"/namespaces/{operator.namespace}/erasure"))
