"""The synchronous client: the same coroutines, each run to its end over a blocking wire."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

import httpx

from keepwell_client.client import MAX_WAIT, RETRIES, TIMEOUT, Api
from keepwell_client.delivery import Courier
from keepwell_client.results import Json
from keepwell_client.turns.session import Session, TurnOptions
from keepwell_client.turns.turn import AsyncTurn, TurnState
from keepwell_client.wire import BlockingWire, complete

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return complete(method(self._inner, *args, **kwargs))

    return call


def _iterating(method: Callable[Concatenate[Any, P], AsyncIterator[T]]) -> Callable[Concatenate[Any, P], Iterator[T]]:
    async def step(results: AsyncIterator[T]) -> T | None:
        return await anext(results, None)

    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        results = method(self._inner, *args, **kwargs)
        while (result := complete(step(results))) is not None:
            yield result

    return call


class Turn(TurnState):
    def __init__(self, inner: AsyncTurn) -> None:
        super().__init__(inner._session)
        self._inner = inner

    def __enter__(self) -> Self:
        complete(self._inner.__aenter__())
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        complete(self._inner.__aexit__(kind))

    def _opened(self) -> Session:
        self.open()
        return self._session

    open = _blocking(AsyncTurn.open)
    for_responses = _blocking(AsyncTurn.for_responses)
    for_openai = _blocking(AsyncTurn.for_openai)
    for_anthropic = _blocking(AsyncTurn.for_anthropic)
    execute_responses = _blocking(AsyncTurn.execute_responses)
    execute_openai = _blocking(AsyncTurn.execute_openai)
    execute_anthropic = _blocking(AsyncTurn.execute_anthropic)
    allow = _blocking(AsyncTurn.allow)

    def fail(self) -> None:
        """Finish as `failed` although no exception leaves the block."""
        self._inner.fail()

    def learn_from(self, messages: Sequence[Json]) -> None:
        """What an answered turn hands to learning, in place of the user's message alone."""
        self._inner.learn_from(messages)


class Keepwell:
    """Threads may share one."""

    def __init__(
        self,
        url: str,
        key: str,
        *,
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
        max_wait: float = MAX_WAIT,
        http: httpx.Client | None = None,
    ) -> None:
        wire = BlockingWire(http or httpx.Client())
        self._inner = Api(Courier(wire, url, key, timeout, retries, max_wait), owns_http=http is None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def turn(
        self,
        account: str,
        user_message: str | None = None,
        *,
        defer: bool | None = None,
        **options: Unpack[TurnOptions],
    ) -> Turn:
        """One turn of an agent. Give it a `key`, such as the message's id, if the turn may be tried again.

        Unless memory is `required` or `defer` is False, entering makes no request, and the first `for_…` makes one.
        """
        defer = not options.get("required") if defer is None else defer
        return Turn(self._inner.turn(account, user_message, defer=defer, **options))

    close = _blocking(Api.close)

    commit = _blocking(Api.commit)
    save = _blocking(Api.save)
    replace = _blocking(Api.replace)
    supersede = _blocking(Api.supersede)
    retract = _blocking(Api.retract)
    revive = _blocking(Api.revive)
    link = _blocking(Api.link)
    unlink = _blocking(Api.unlink)
    forget = _blocking(Api.forget)
    forget_about = _blocking(Api.forget_about)
    unmute = _blocking(Api.unmute)
    confirm = _blocking(Api.confirm)
    reject = _blocking(Api.reject)
    commit_batch = _blocking(Api.commit_batch)
    get_receipt = _blocking(Api.get_receipt)

    recall = _blocking(Api.recall)
    list_memories = _iterating(Api.list_memories)
    get_memory = _blocking(Api.get_memory)
    list_revisions = _iterating(Api.list_revisions)
    preview_forget = _blocking(Api.preview_forget)
    plan_forget = _blocking(Api.plan_forget)
    get_forget_plan = _blocking(Api.get_forget_plan)
    list_mutes = _blocking(Api.list_mutes)

    start_turn = _blocking(Api.start_turn)
    prepare_model_call = _blocking(Api.prepare_model_call)
    open_run = _blocking(Api.open_run)
    get_run = _blocking(Api.get_run)
    get_context = _blocking(Api.get_context)
    dispatch = _blocking(Api.dispatch)
    grant_intent = _blocking(Api.grant_intent)
    project = _blocking(Api.project)
    finish_run = _blocking(Api.finish_run)
    list_tools = _iterating(Api.list_tools)
    search_memory = _blocking(Api.search_memory)
    commit_memory = _blocking(Api.commit_memory)
    forget_by_tool = _blocking(Api.forget_by_tool)

    add_source = _blocking(Api.add_source)
    get_source = _blocking(Api.get_source)
    list_sources = _iterating(Api.list_sources)
    delete_source = _blocking(Api.delete_source)
    propose = _blocking(Api.propose)
    list_candidates = _iterating(Api.list_candidates)
    get_learning = _blocking(Api.get_learning)

    get_account = _blocking(Api.get_account)
    change_account = _blocking(Api.change_account)
    create_portal_link = _blocking(Api.create_portal_link)
    erase = _blocking(Api.erase)
    preview_erasure = _blocking(Api.preview_erasure)
    get_erasure = _blocking(Api.get_erasure)
    list_erasures = _iterating(Api.list_erasures)
    get_certificate = _blocking(Api.get_certificate)
    list_forgets = _iterating(Api.list_forgets)
    get_certificate_by_id = _blocking(Api.get_certificate_by_id)
    list_signing_keys = _iterating(Api.list_signing_keys)
    export = _blocking(Api.export)
    get_namespace = _blocking(Api.get_namespace)
    change_namespace = _blocking(Api.change_namespace)

    create_search = _blocking(Api.create_search)
    get_search = _blocking(Api.get_search)
    delete_search = _blocking(Api.delete_search)

    list_accounts = _iterating(Api.list_accounts)
    list_audit_events = _iterating(Api.list_audit_events)
    create_key = _blocking(Api.create_key)
    list_keys = _iterating(Api.list_keys)
    revoke_key = _blocking(Api.revoke_key)
    list_jobs = _iterating(Api.list_jobs)
    retry_job = _blocking(Api.retry_job)
    discard_job = _blocking(Api.discard_job)
    list_staff = _iterating(Api.list_staff)
    change_role = _blocking(Api.change_role)
    remove_member = _blocking(Api.remove_member)
    invite_staff = _blocking(Api.invite_staff)
    list_invitations = _iterating(Api.list_invitations)
    cancel_invitation = _blocking(Api.cancel_invitation)

    create_namespace = _blocking(Api.create_namespace)
    list_namespaces = _iterating(Api.list_namespaces)
    describe_namespace = _blocking(Api.describe_namespace)
    configure_namespace = _blocking(Api.configure_namespace)
    create_namespace_key = _blocking(Api.create_namespace_key)
    list_namespace_keys = _iterating(Api.list_namespace_keys)
    revoke_namespace_key = _blocking(Api.revoke_namespace_key)
    list_namespace_audit_events = _iterating(Api.list_namespace_audit_events)
    erase_namespace = _blocking(Api.erase_namespace)
    preview_namespace_erasure = _blocking(Api.preview_namespace_erasure)
    get_namespace_erasure = _blocking(Api.get_namespace_erasure)

    create_webhook = _blocking(Api.create_webhook)
    list_webhooks = _iterating(Api.list_webhooks)
    change_webhook = _blocking(Api.change_webhook)
    delete_webhook = _blocking(Api.delete_webhook)
    rotate_webhook_secret = _blocking(Api.rotate_webhook_secret)
    resend_webhook = _blocking(Api.resend_webhook)
    test_webhook = _blocking(Api.test_webhook)
    list_deliveries = _iterating(Api.list_deliveries)
