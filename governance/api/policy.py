"""The namespace's policy."""

from typing import ClassVar

from django.http import HttpResponse
from pydantic import ConfigDict
from rest_framework.request import Request

from governance.api.governed import Governed
from memory.access.policy import Policy, change_policy, policy_of
from memory.api import reading
from memory.api.endpoints import answer, documented
from memory.learning.policy_warnings import warnings_about
from memory.models import Scope


class NamedPolicy(Policy):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)
    # Describing a PATCH leaves this set on Policy, which would rename this class in every schema after the first.
    partial: ClassVar[bool] = False

    name: str
    warnings: list[str]
    """Says so if `learning` is `automatic` and nothing can be activated."""


class NamespacePolicy(Governed):
    @documented("get_namespace", "Read the namespace's policy", tag="Governance", answers=NamedPolicy)
    def get(self, request: Request) -> HttpResponse:
        """Every field, with the default of each one that was never set."""
        self.caller.require(Scope.GOVERN)
        return self._answer(policy_of(self.caller.namespace))

    @documented(
        "change_namespace",
        "Change the namespace's policy",
        tag="Governance",
        body=Policy,
        answers=NamedPolicy,
        examples={"No writes by quote": {"tool_writes": "intent"}},
    )
    def patch(self, request: Request) -> HttpResponse:
        """Sets the fields that are named, and keeps the rest."""
        namespace, changes = self.namespace, reading.json_object(request)
        # So that what a GET gave can be edited and sent back.
        if changes.get("name") == namespace.name:
            del changes["name"]
        changes.pop("warnings", None)
        return self._answer(change_policy(namespace, changes, self.caller.name))

    def _answer(self, policy: Policy) -> HttpResponse:
        return answer({"name": self.caller.namespace.name, **policy.model_dump(), "warnings": warnings_about(policy)})
