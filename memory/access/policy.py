"""A namespace's policy. Only what differs from the defaults is stored."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now
from pydantic import Field

from memory.access.releases import require_release
from memory.base.errors import Conflict
from memory.base.values import TEXT_CHARACTERS, Flag, Score, Shape, TimeZone, validated
from memory.models import Account, AuditEvent, Job, Kind, Namespace, Tie

Kinds = Annotated[list[Kind], Field(max_length=20)]
Budget = Annotated[int, Field(strict=True, ge=0, le=TEXT_CHARACTERS)]
Count = Annotated[int, Field(strict=True, ge=0, le=100)]
Days = Annotated[int, Field(strict=True, ge=1, le=36_500)]
Topic = Annotated[str, Field(strict=True, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]+$")]
Seconds = Annotated[int, Field(strict=True, ge=1, le=24 * 3600)]
# An older release's passes would skip the accounts that have memories past their age.
MAX_AGE_SINCE = "0.2.0"
# The name of the job that gives up format 1.
DROP_FIRST_KEYS = "drop_first_keys"


class Policy(Shape):
    memory: Flag = True
    """False denies memory to every run."""
    default_memory: Flag = True
    """The `memory` switch of a person who has not set it."""
    default_learning: Flag = True
    """The `learning` switch of a person who has not set it."""
    time_zone: TimeZone = "UTC"
    """The time zone of a person who has not set one, as an IANA name."""
    learning: Literal["disabled", "shadow", "automatic"] = "disabled"
    """`shadow` only makes candidates. `automatic` also activates what passes every check."""
    keep_conversations: Flag = False
    """In the mode `automatic`, each of the person's messages also becomes an episode."""
    keep_replies: Flag = False
    """So does each of the assistant's, and a language model is shown the one that a message answers."""
    builtin_activates: Flag = True
    """In the mode `automatic`, the built-in proposer activates what it is sure of."""
    corrections: Literal["automatic", "review"] = "automatic"
    """In the mode `automatic`, a learned change supersedes an `automatic` memory at once. With `review` it waits."""
    review_topics: Annotated[list[Topic], Field(max_length=50)] = []
    """What learning may never activate, such as "health". It waits for a person instead."""
    model_calls_per_day: Annotated[int, Field(strict=True, ge=0, le=10**9)] = 10_000
    """Once they are spent, learning waits for the next day in UTC."""
    source_days: Days = 30
    candidate_days: Days = 30

    merging: Literal["off", "equal", "propose"] = "propose"
    """`equal` merges memories that say the same. `propose` also makes candidates of those that nearly do."""
    summary_episodes: Annotated[int, Field(strict=True, ge=2, le=200)] | None = 20
    """A thread of this many episodes is summarised, if there is a model and `learning` is `automatic`. Null: never."""
    fade_days: Days | None = None
    """A memory fades once it has not been written, said again or used for this long."""
    max_memories: Annotated[int, Field(strict=True, ge=1, le=10**9)] | None = None
    """Past this many active memories in an account, those idle for longest fade."""
    delete_days: Days | None = None
    """A memory is deleted once it has been faded or expired for this long."""
    max_age_days: dict[Kind, Days] = {}
    """By kind, such as `{"episode": 30}`: a memory is deleted this long after it was said or stored, used or not."""

    vectors: Literal["encrypted", "masked"] = "encrypted"
    """`encrypted` vectors are shredded with their text. `masked` ones stay in backups, and pgvector can search them."""

    research_kinds: Kinds = list(Kind)
    """What a research run may see."""
    direct_kinds: Kinds = [Kind.RESPONSE_CONSTRAINT, Kind.PREFERENCE, Kind.FACT]
    """What a direct run may see."""
    context_budget: Budget = 4000
    """The characters of a context whose request names no budget."""
    max_context_budget: Budget = TEXT_CHARACTERS
    """A larger budget is cut to this."""
    context_fill: Flag = True
    """Room that is left goes to the next best memories, but for sensitive topics that the request does not touch."""
    profile_preferences: Count = 12
    """The most preferences that a context carries whatever its query."""
    search_results: Count = 10
    """The most memories that a query adds to a context, or that `search_memory` returns."""
    min_score: Score = 0.18
    """A memory that scores less for the query is left out of both. 0 keeps the nearest, related or not."""
    tool_writes: Literal["quote", "intent"] = "quote"
    """`intent` turns quotes off, for agents that read untrusted text."""
    quoted_commits: Count = 3
    """How many commits one run may make on the strength of a quote."""
    run_seconds: Seconds = 3600
    token_seconds: Seconds = 900

    application_name: Annotated[str, Field(strict=True, max_length=80, pattern=r"^[^\x00-\x1f]*$")] = ""
    """What the person's page calls the application."""
    application_url: Annotated[str, Field(strict=True, max_length=2000, pattern=r"^(https?://[^\x00-\x20]+)?$")] = ""
    """Where the person's page leads back to: an http or https address."""
    self_erasure: Flag = True
    """False takes "Erase everything" off the person's page."""
    mcp_links: Flag = True
    """False keeps links to the person's page from MCP clients and runs' tools, whose models could open them."""
    portal_link_seconds: Seconds = 900
    """How long a link to the person's page may wait to be opened."""


DEFAULTS = Policy()


def policy_of(namespace: Namespace) -> Policy:
    # A later release may have stored a field that this one does not know.
    known = {name: value for name, value in namespace.policy.items() if name in Policy.model_fields}
    return Policy.model_validate(known) if known else DEFAULTS


class Switches(NamedTuple):
    memory: bool
    learning: bool


def switches_of(account: Account | None, policy: Policy) -> Switches:
    memory, learning = (account.memory_on, account.learning_on) if account else (None, None)
    return Switches(
        policy.default_memory if memory is None else memory,
        policy.default_learning if learning is None else learning,
    )


def memory_is_on(account: Account | None, policy: Policy) -> bool:
    """Whether a model may read and write this account's memories."""
    return policy.memory and switches_of(account, policy).memory


def time_zone_of(account: Account | None, policy: Policy) -> ZoneInfo:
    return ZoneInfo((account and account.time_zone) or policy.time_zone)


def local_time(account: Account, instant: datetime) -> datetime:
    """The same instant in the account's time zone, for a caller that has no policy at hand."""
    try:
        return instant.astimezone(ZoneInfo(account.time_zone or account.namespace_time_zone or DEFAULTS.time_zone))
    except OverflowError:
        # Within hours of the year 1 or 10000.
        return instant


@transaction.atomic
def change_policy(namespace: Namespace, changes: dict[str, Any], actor: str) -> Policy:
    """Set the fields that are named, and keep the rest."""
    named = validated(Policy.model_validate, changes).model_dump(mode="json", exclude_unset=True)
    if named.get("keep_conversations") or named.get("keep_replies"):
        require_release(Tie.handling.since)
    if named.get("max_age_days"):
        require_release(MAX_AGE_SINCE)
    stored = Namespace.objects.select_for_update(no_key=True).get(id=namespace.id)
    before, namespace.policy = policy_of(stored).model_dump(mode="json"), stored.policy | named
    if named.get("vectors") == "masked" != before["vectors"]:
        _check_masks_are_settled()
    namespace.save(update_fields=["policy"])
    # An event for each field that has changed, with its name as the outcome.
    changed = [name for name in named if named[name] != before[name]] or [""]
    AuditEvent.objects.bulk_create(
        AuditEvent(namespace=namespace, actor=actor, action="change_policy", outcome=name) for name in changed
    )
    return policy_of(namespace)


def _check_masks_are_settled() -> None:
    """Giving up format 1 draws new masks, and a process may go on holding an old one for a while."""
    lately = Q(finished_at=None) | Q(finished_at__gt=Now() - timedelta(seconds=settings.IDLE_SECONDS))
    if Job.objects.filter(lately, handler=DROP_FIRST_KEYS).exists():
        raise Conflict("vectors: format 1 is being given up. Choose `masked` a few minutes after that has finished.")
