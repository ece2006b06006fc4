"""The store that is an S3-compatible bucket. This module, and so boto3, is imported only when one is used."""

import base64
import hashlib
import random
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings

from memory.base.errors import SetupError, Unavailable
from memory.vault.stores import Stored, for_each

CONFLICT_ATTEMPTS = 6
# How servers say that a version is protected, by a policy or an object lock.
PROTECTED = ("AccessDenied", "InvalidRequest", "MethodNotAllowed")


class BucketStore:
    def __init__(self, url: str, endpoint: str = "") -> None:
        self.bucket, _, prefix = url.removeprefix("s3://").partition("/")
        if not self.bucket or set(self.bucket) & set("@:"):
            raise SetupError("A bucket's address must look like s3://BUCKET/PREFIX, with no credentials in it.")
        self.prefix = "".join(f"{part}/" for part in prefix.split("/") if part)
        self.location = f"s3://{self.bucket}/{self.prefix}".rstrip("/")
        self.endpoint = endpoint
        self._bare_etags = False
        config = Config(
            connect_timeout=settings.VAULT_TIMEOUT_SECONDS,
            read_timeout=settings.VAULT_TIMEOUT_SECONDS,
            retries={"mode": "standard", "total_max_attempts": 2},
            max_pool_connections=settings.WEB_THREADS + 10,
        )
        try:
            self._s3 = boto3.Session().client("s3", endpoint_url=endpoint or None, config=config)
        except (ValueError, BotoCoreError) as error:
            raise SetupError(
                f"Cannot use {self.location} ({type(error).__name__}): "
                "check that its endpoint is an http or https URL, and the AWS settings."
            ) from None

    def get(self, name: str) -> Stored | None:
        with _reachable(), _ignoring("NoSuchKey"):
            found = self._s3.get_object(**self._at(name))
            return Stored(found["Body"].read(), found["ETag"])
        return None

    def create(self, name: str, data: bytes) -> bool:
        with _reachable():
            return self._put(name, data, IfNoneMatch="*")

    def replace(self, name: str, data: bytes, version: str) -> bool:
        with _reachable():
            if not self._put(name, data, IfMatch=version.strip('"') if self._bare_etags else version):
                return False
            self._delete_old_versions(name)
            return True

    def delete(self, name: str) -> None:
        with _reachable():
            self._s3.delete_object(**self._at(name))
            self._delete_old_versions(name)

    def list(self, prefix: str) -> Iterator[str]:
        with _reachable():
            pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self.prefix + prefix)
            for key in pages.search("Contents[].Key"):
                # Consoles make empty objects that stand for folders.
                if key and not key.endswith("/"):
                    yield key.removeprefix(self.prefix)

    def holds_copy(self, name: str) -> bool:
        with _reachable():
            return self.get(name) is not None or bool(self._history(name, "Versions"))

    def delete_folder(self, folder: str) -> None:
        for_each(self.delete, self.list(folder))

    def remove_old_copies(self, name: str) -> bool:
        with _reachable():
            self._delete_old_versions(name)
            return not self._old_versions(name)

    def check_conditional_writes(self) -> None:
        """Without them, two writers would overwrite each other's key or ledger entry."""
        name = f"probes/{secrets.token_hex(8)}"
        try:
            fault = self._probe(name)
        finally:
            self.delete(name)
        if fault:
            raise SetupError(f"The bucket at {self.location} {fault}: use a server that honours conditional writes.")

    def _probe(self, name: str) -> str | None:
        ignores = "ignores conditional writes (If-None-Match and If-Match)"
        made = self.create(name, b"first") and self.get(name)
        if not made or self.create(name, b"second"):
            return ignores
        # Ceph and DigitalOcean Spaces give an ETag in quotes, and take it only without them.
        for bare in (False, True):
            self._bare_etags = bare
            if self.replace(name, b"third", f'"{"0" * 32}"'):
                return ignores
            if self.replace(name, b"fourth", made.version):
                last = self.get(name) or made
                self.delete(name)
                return ignores if self.replace(name, b"fifth", last.version) else None
        return "refuses a write whose If-Match is right, in quotes or not"

    def _at(self, name: str) -> dict[str, Any]:
        return {"Bucket": self.bucket, "Key": self.prefix + name}

    def _put(self, name: str, data: bytes, **condition: Any) -> bool:
        mark = secrets.token_hex(16)
        # Without it, SeaweedFS stores an empty object if the writer dies between its headers and its body.
        md5 = base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()
        for attempt in range(CONFLICT_ATTEMPTS):
            try:
                self._s3.put_object(**self._at(name), Body=data, ContentMD5=md5, Metadata={"write": mark}, **condition)
            except ClientError as error:
                if _code(error) in ("PreconditionFailed", "NoSuchKey"):
                    # A retry after a lost answer fails on its own first try. Equal bytes wouldn't prove whose it is.
                    return self._mark(name) == mark
                if _code(error) != "ConditionalRequestConflict":
                    raise
                # Another write was under way, and may yet fail.
                time.sleep(random.uniform(0, 0.02 * 2**attempt))
            else:
                return True
        raise Unavailable("The vault cannot be used: other writes keep conflicting with this one.")

    def _mark(self, name: str) -> str | None:
        with _ignoring("NoSuchKey"):
            found = self._s3.get_object(**self._at(name))
            found["Body"].read()
            return {key.lower(): value for key, value in found["Metadata"].items()}.get("write")
        return None

    def _history(self, name: str, kind: str) -> tuple[dict[str, Any], ...]:
        # A server without versioning has no such call.
        with _ignoring("NotImplemented"):
            key = self.prefix + name
            pages = self._s3.get_paginator("list_object_versions").paginate(Bucket=self.bucket, Prefix=key)
            return tuple(each for each in pages.search(f"{kind}[]") if each and each["Key"] == key)
        return ()

    def _old_versions(self, name: str) -> tuple[dict[str, Any], ...]:
        """The list is newest first. One that is being written may stand before the latest, and not be marked yet."""
        versions = self._history(name, "Versions")
        for at, version in enumerate(versions):
            if version["IsLatest"]:
                return versions[at + 1 :]
        return versions if versions and self.get(name) is None else ()

    def _delete_old_versions(self, name: str) -> None:
        """As far as the bucket allows; `holds_copy` tells what stays."""
        with _ignoring(*PROTECTED):
            for version in self._old_versions(name):
                self._s3.delete_object(**self._at(name), VersionId=version["VersionId"])
            markers = self._history(name, "DeleteMarkers")
            # Removing a marker would make a version that is left the current one again.
            if markers and not self._history(name, "Versions"):
                for marker in markers:
                    self._s3.delete_object(**self._at(name), VersionId=marker["VersionId"])


def _code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


@contextmanager
def _ignoring(*codes: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if _code(error) not in codes:
            raise


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        cause = f"its bucket answered {_code(error)} to {error.operation_name}"
        raise Unavailable(f"The vault cannot be used: {cause}.") from error
    except BotoCoreError as error:
        raise Unavailable(f"The vault's bucket cannot be reached ({type(error).__name__}).") from error
