import json
from typing import Any

from governance.administration.namespaces import open_namespace
from governance.management.actions import ACTOR, Actions
from governance.management.policy_fields import SETTING_HELP, parse_settings
from memory.access.policy import Policy, change_policy, policy_of
from memory.learning.policy_warnings import warnings_about


class Command(Actions):
    help = "Show or change a namespace's policy."

    def add_actions(self) -> None:
        self.action("show", "Print every field.")
        change = self.action("set", "Set the fields that are named, and keep the rest.")
        change.add_argument("fields", nargs="+", metavar="FIELD=VALUE", help=SETTING_HELP)

    def do_show(self, options: dict[str, Any]) -> None:
        self._print(options["namespace"], policy_of(open_namespace(options["namespace"])), set(Policy.model_fields))

    def do_set(self, options: dict[str, Any]) -> None:
        changes = parse_settings(options["fields"])
        policy = change_policy(open_namespace(options["namespace"]), changes, ACTOR)
        self._print(options["namespace"], policy, set(changes))

    def _print(self, namespace: str, policy: Policy, shown: set[str]) -> None:
        fields, warnings = policy.model_dump(mode="json"), warnings_about(policy)
        lines = (
            f"{name}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in fields.items()
            if name in shown
        )
        self.say({"name": namespace, **fields, "warnings": warnings}, "\n".join(lines))
        for warning in warnings:
            self.stderr.write(warning)
