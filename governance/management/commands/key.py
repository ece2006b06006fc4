from typing import Any

from django.core.management.base import CommandError
from django.db.models import Q

from governance.administration import keys
from governance.administration.keys import KeyInfo, KeyWithSecret, NewKey
from governance.management.actions import ACTOR, Actions, add_idempotency_key, given
from memory.access.credentials import hash_secret
from memory.access.spanning_keys import create_spanning_key
from memory.base.errors import Invalid, NotFound
from memory.base.values import validated
from memory.models import ApiKey, SpanningKey

COLUMNS = {
    "KEY": "prefix",
    "NAMESPACE": lambda key: key.namespace or "(all)",
    "SCOPES": lambda key: key.scopes or None,
    "ACCOUNT REF": lambda key: key.account_ref or ("any" if key.namespace else None),
    "STATUS": "status",
    "EXPIRES": lambda key: key.expires_at or "never",
    "NAME": "name",
}


class Command(Actions):
    help = "Create, list or revoke API keys."

    def add_actions(self) -> None:
        create = self.action("create", "Print a new key. It cannot be shown again.", namespace=False)
        reach = create.add_mutually_exclusive_group(required=True)
        reach.add_argument("--namespace", metavar="NAME", help="Created if it is new.")
        reach.add_argument(
            "--all-namespaces",
            action="store_true",
            help="A key that makes and erases namespaces and their keys.",
        )
        create.add_argument("--scopes", help="Of read, write and govern. Default: read,write.")
        create.add_argument("--account", metavar="NAME", help="Bind the key to this one account.")
        create.add_argument(
            "--shared", action="append", metavar="NAME", help="A shared account that a bound key may read. Repeatable."
        )
        create.add_argument("--expires", dest="expires_at", metavar="WHEN", help="Its last day in UTC, or a time.")
        create.add_argument("--name", help="A note on what the key is for.")
        add_idempotency_key(create, "Random text. With it, a repeat prints the same key and makes none.")
        listing = self.action("list", "Show keys, without their secrets.", namespace=False)
        listing.add_argument("--namespace", metavar="NAME")
        revoke = self.action("revoke", "Stop a key from working, at once and for good.", namespace=False)
        revoke.add_argument("key", help="The key, or its first characters as `key list` shows them.")

    def do_create(self, options: dict[str, Any]) -> None:
        fields = given(options, *NewKey.model_fields)
        if "scopes" in fields:
            fields["scopes"] = [scope.strip() for scope in fields["scopes"].split(",")]
        asked, request = validated(NewKey.model_validate, fields), options["idempotency_key"]
        if not options["all_namespaces"]:
            key, secret, _ = keys.create(options["namespace"], asked, ACTOR, request)
            if secret is None and not self.as_json:
                raise CommandError(f"The key {key.prefix} was made already, and cannot be shown again.")
            self.say(KeyWithSecret.of(key, secret=secret), secret or "")
        elif request or fields.keys() - {"name", "expires_at"}:
            raise Invalid("all-namespaces: such a key takes only --name and --expires.")
        else:
            secret = create_spanning_key(actor=ACTOR, name=asked.name, expires_at=asked.expires_at)
            self.say(KeyWithSecret.of(SpanningKey.objects.get(digest=hash_secret(secret)), secret=secret), secret)

    def do_list(self, options: dict[str, Any]) -> None:
        own = ApiKey.objects.select_related("namespace").order_by("namespace__name", "created_at")
        found: list[ApiKey | SpanningKey]
        if name := options["namespace"]:
            found = [*own.filter(namespace__name=name)]
        else:
            found = [*SpanningKey.objects.order_by("created_at"), *own]
        empty = "There are no keys. Make one with: keepwell key create --namespace NAME"
        self.table(map(KeyInfo.of, found), COLUMNS, empty)

    def do_revoke(self, options: dict[str, Any]) -> None:
        named = Q(digest=hash_secret(options["key"])) | Q(prefix=options["key"])
        key = ApiKey.objects.filter(named).first() or SpanningKey.objects.filter(named).first()
        if key is None:
            raise NotFound("There is no such key. `keepwell key list` shows them.")
        keys.revoke(key, ACTOR)
        info = KeyInfo.of(key)
        reach = f" of the namespace {info.namespace}" if info.namespace else ", which spanned namespaces"
        self.say(info, f"Revoked {key.prefix}{reach}.")
