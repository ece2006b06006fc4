"""The audit log's filters. Each offers its values, or takes them as the pages show them."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from governance.administration import audit
from governance.pages.forms import Day, Form
from governance.templatetags.pages import who, words
from memory.models import AuditEvent, Namespace

ACTIONS = {
    "Memories": "save replace supersede retract forget plan_forget forget_about mute unmute link unlink fade revive "
    "merge withdraw pin",
    "Learning and review": "confirm reject add_source delete_source learn_again source_lost proposal_activated "
    "proposal_held proposal_discarded candidate_accepted candidate_rejected withdraw_candidates merge_proposed "
    "merge_accepted merge_rejected",
    "Accounts": "erase export import_person switch share unshare set_time_zone open_run create_link "
    "open_link drop_shredded",
    "Looking": "view_account_names view_memories view_memory view_timeline view_playground view_run view_source "
    "view_candidates view_plan view_mutes view_certificates view_erasure_form export_audit_log",
    "Searches": "search view_searches view_search delete_search",
    "Staff": "invite_staff use_invitation cancel_invitation join_staff change_role reset_password",
    "The namespace": "create_namespace change_policy create_key revoke_key retry_job discard_job create_webhook "
    "change_webhook rotate_webhook_secret resend_webhook test_webhook delete_webhook erase_namespace",
}
# One that ends in a colon stands for all that start so.
ACTORS = {
    "staff:": "Any member of staff",
    "key:": "Any key",
    "mcp:": "Any MCP client",
    "run:": "Any run's model",
    "learning:": "Learning",
    "person": "The person",
    "identity provider": "The identity provider",
    "upkeep": "Upkeep",
    "import": "An import",
    "command line": "The command line",
}
NOT_A_REFERENCE = "Give the whole reference or its last 8 characters, as the pages show it, and not its name."
Options = list[tuple[str, Any]]


class Reference(forms.RegexField):
    def __init__(self, label: str) -> None:
        pattern = rf"\s*{audit.REFERENCE}\s*"
        super().__init__(rf"\A{pattern}\Z", label=label, required=False, strip=True)
        self.error_messages["invalid"] = NOT_A_REFERENCE
        # So that a browser does not put a name into the address.
        self.widget.attrs.update(pattern=pattern, title=NOT_A_REFERENCE, placeholder="Such as 3f9a1c07")


class Filters(Form):
    account = Reference("Account reference")
    subject = Reference("Subject reference")
    action = forms.CharField(required=False, max_length=32, widget=forms.Select)
    actor = forms.CharField(required=False, max_length=200, widget=forms.Select)
    since = Day(label="First day", required=False)
    until = Day(label="Last day", required=False)
    after = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)

    def events(self, namespace: Namespace) -> QuerySet[AuditEvent]:
        given = self.cleaned_data
        asked = {
            "account_ref": given["account"],
            "action": given["action"].lower().replace(" ", "_"),
            **{name: str(given[name] or "") for name in ("subject", "actor", "since", "until")},
        }
        return audit.events(namespace, audit.AuditFilter.model_validate({k: v for k, v in asked.items() if v}))

    def offer(self, namespace: Namespace, shown: list[AuditEvent]) -> None:
        """Fill the lists. They also get what was asked for and what is shown, such as a member who has left."""
        actions = {title: {name: words(name) for name in names.split()} for title, names in ACTIONS.items()}
        seen = {name: words(name) for name in (self["action"].data, *(event.action for event in shown)) if name}
        self.fields["action"].widget.choices = _options("Any action", actions, seen)
        staff = User.objects.filter(Q(is_superuser=True) | Q(memberships__namespace=namespace)).order_by("username")
        keys = namespace.keys.order_by("name", "prefix").values_list("prefix", "name")
        actors = {
            "Kinds": ACTORS,
            "Staff": {f"staff:{name}": name for name in staff.values_list("username", flat=True)},
            "Keys": {f"key:{prefix}": key_name(name, prefix) for prefix, name in keys},
        }
        seen = {name: who(name) for name in (self["actor"].data, *(event.actor for event in shown)) if name}
        self.fields["actor"].widget.choices = _options("Anyone", actors, seen)


def key_name(name: str, prefix: str) -> str:
    return f"{name} ({prefix}…)" if name else f"{prefix}…"


def _options(blank: str, groups: dict[str, dict[str, str]], seen: dict[str, str]) -> Options:
    others = {value: label for value, label in seen.items() if not any(value in each for each in groups.values())}
    return [
        ("", blank),
        *((title, list(each.items())) for title, each in (groups | {"Others": others}).items() if each),
    ]
