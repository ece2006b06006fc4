import json
from typing import Any

from django.core.management.base import CommandError

from governance.administration import namespaces
from governance.administration.namespaces import NamespaceInfo, NewNamespace
from governance.api.namespaces import NamespaceErasureRequest
from governance.erasure.namespace_reports import report_of
from governance.management.actions import ACTOR, Actions, confirm, given, would_remove
from governance.management.policy_fields import SETTING_HELP, parse_settings
from governance.models import ErasureStatus, NamespaceErasure
from memory.access.accounts import namespace_named
from memory.base.sql import streamed
from memory.base.values import validated
from memory.models import Namespace

COLUMNS = {"NAME": "name", "STATUS": "status", "MADE": "created_at", "ERASED": "erased_at"}


class Command(Actions):
    help = "List, create, show or erase namespaces."

    def add_actions(self) -> None:
        self.action("list", "Show every namespace, erased ones included.", namespace=False)
        create = self.action("create", "Make a namespace, unless it exists.", namespace=False)
        show = self.action("show", "Show one namespace.", namespace=False)
        erase = self.action("erase", "Erase all of it, verify that, and print the signed report.", namespace=False)
        report = self.action("report", "Print the report of its erasure, or how far that is.", namespace=False)
        for each in (create, show, erase, report):
            each.add_argument("name", metavar="NAME")
        create.add_argument("--policy", action="append", default=[], metavar="FIELD=VALUE", help=SETTING_HELP)
        erase.add_argument("--reference", help="Such as a ticket number. It stays readable in the report.")
        erase.add_argument("--dry-run", action="store_true", help="Only count what would go.")
        erase.add_argument("--yes", action="store_true", help="Do not ask first.")
        erase.add_argument("--no-wait", action="store_true", help="Fence it, and leave the rest to a worker.")

    def do_list(self, options: dict[str, Any]) -> None:
        every = streamed(Namespace.objects.select_related("erasure"))
        self.table(map(NamespaceInfo.of, every), COLUMNS, "There are none. Make one: keepwell namespace create NAME")

    def do_create(self, options: dict[str, Any]) -> None:
        fields = {"name": options["name"], "policy": parse_settings(options["policy"])}
        namespace, is_new = namespaces.create(validated(NewNamespace.model_validate, fields), ACTOR)
        sentence = f"The namespace {namespace.name} {'was made' if is_new else 'exists already'}."
        self.say(namespaces.describe(namespace), sentence)

    def do_show(self, options: dict[str, Any]) -> None:
        self.table([namespaces.describe(namespace_named(options["name"]))], COLUMNS | {"ACCOUNTS": "accounts"}, "")

    def do_erase(self, options: dict[str, Any]) -> None:
        namespace = namespace_named(options["name"])
        asked = validated(NamespaceErasureRequest.model_validate, given(options, "reference", "dry_run"))
        if asked.dry_run or not (options["yes"] or namespace.erased_at):
            preview = namespaces.preview_erasure(namespace)
            counts = would_remove([{"name": "accounts", **preview["accounts"]}, *preview["stores"]])
            if asked.dry_run:
                self.say(preview, f"{counts}\nNothing was erased.")
                return
            confirm(counts, "namespace", namespace.name)
        wait = not options["no_wait"]
        self._print(namespaces.erase(namespace, ACTOR, asked.reference or "", wait), may_be_running=not wait)

    def do_report(self, options: dict[str, Any]) -> None:
        self._print(namespaces.erasure_of(namespace_named(options["name"])), may_be_running=False)

    def _print(self, erasure: NamespaceErasure, may_be_running: bool) -> None:
        report = report_of(erasure)
        self.say(report, json.dumps(report, indent=2, ensure_ascii=False))
        if erasure.status == ErasureStatus.FAILED:
            raise CommandError("The namespace is fenced, but a store is not empty: mend that, then erase it again.")
        if erasure.status == ErasureStatus.RUNNING and not may_be_running:
            raise CommandError("The namespace is fenced, and a worker will finish. `keepwell status` shows any delay.")
