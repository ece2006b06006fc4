"""What a key that spans namespaces does."""

import re
from collections.abc import AsyncIterator
from typing import Any, Unpack

from keepwell_client.calls import Call, Id, given, segment, write
from keepwell_client.delivery import Courier
from keepwell_client.results import AuditEvent, Key, Namespace, NamespaceErasurePreview, NamespaceReport
from keepwell_client.routes.administration import AuditFilters, KeyOptions


def _path(namespace: str, rest: str = "") -> str:
    """Other text could name another route, or another namespace."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", namespace):
        raise ValueError("namespace: must be letters, digits, dots, dashes and underscores, a letter or digit first.")
    return f"/namespaces/{namespace}{rest}"


class Namespaces:
    _courier: Courier

    async def create_namespace(self, namespace: str, /, **policy: Any) -> Namespace:
        """One that exists with that policy is returned as it is."""
        call = Call("POST", "/namespaces", {"name": namespace, "policy": policy}, writes=True)
        return await self._courier.deliver(call, Namespace.of)

    def list_namespaces(self) -> AsyncIterator[Namespace]:
        return self._courier.pages("/namespaces", {}, Namespace.of)

    async def describe_namespace(self, namespace: str) -> Namespace:
        return await self._courier.deliver(Call("GET", _path(namespace)), Namespace.of)

    async def configure_namespace(self, namespace: str, /, **policy: Any) -> Namespace:
        call = Call("PATCH", _path(namespace), {"policy": policy}, writes=True)
        return await self._courier.deliver(call, Namespace.of)

    async def create_namespace_key(
        self, namespace: str, *, key: str | None = None, **options: Unpack[KeyOptions]
    ) -> Key:
        """Keep the answer's `secret`: it cannot be read again. `key` is the request's idempotency key."""
        return await self._courier.deliver(write(_path(namespace, "/keys"), {**options}, key, stamped=False), Key.of)

    def list_namespace_keys(self, namespace: str) -> AsyncIterator[Key]:
        return self._courier.pages(_path(namespace, "/keys"), {}, Key.of)

    async def revoke_namespace_key(self, namespace: str, id: Id) -> Key:
        call = Call("DELETE", _path(namespace, f"/keys/{segment(id)}"), writes=True)
        return await self._courier.deliver(call, Key.of)

    def list_namespace_audit_events(
        self, namespace: str, *, page_size: int | None = None, **filters: Unpack[AuditFilters]
    ) -> AsyncIterator[AuditEvent]:
        return self._courier.pages(_path(namespace, "/audit"), {**filters, "limit": page_size}, AuditEvent.of)

    async def erase_namespace(self, namespace: str, *, reference: str | None = None) -> NamespaceReport:
        """It is fenced when this returns. While the status is `running`, ask `get_namespace_erasure` for the rest."""
        call = Call("POST", _path(namespace, "/erasure"), given(reference=reference), writes=True)
        return await self._courier.deliver(call, NamespaceReport.of)

    async def preview_namespace_erasure(self, namespace: str) -> NamespaceErasurePreview:
        call = Call("POST", _path(namespace, "/erasure"), {"dry_run": True})
        return await self._courier.deliver(call, NamespaceErasurePreview.of)

    async def get_namespace_erasure(self, namespace: str) -> NamespaceReport:
        return await self._courier.deliver(Call("GET", _path(namespace, "/erasure")), NamespaceReport.of)
