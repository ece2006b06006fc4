"""Finding the shared accounts that a request reads. It takes no lock on them, and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from memory.access import accounts
from memory.access.credentials import Caller
from memory.base import sql
from memory.base.errors import Fenced, Forbidden
from memory.base.values import AccountName
from memory.models import Account, Namespace

SHARING_SINCE = "0.2.0"
MOST_SHARED = 10
# An audit event with one of these actions, or by such an actor, shows that its account is a person's.
IMPORT_PERSON = "import_person"
PERSONAL_ACTIONS, MCP_ACTOR = ("open_run", "add_source", "create_link", IMPORT_PERSON), "mcp:"
SharedNames = Annotated[
    list[AccountName], Field(max_length=MOST_SHARED), AfterValidator(lambda names: list(dict.fromkeys(names)))
]
# The start of the name of each approximate index of an account, which its reference follows.
INDEX_PREFIX = "near_"
SELECT = f"""
    SELECT {accounts.COLUMNS}, (SELECT space FROM memory_deployment),
        EXISTS (SELECT FROM memory_job
            WHERE account_id = a.id AND handler IN ('embed', 'reembed') AND state IN ('queued', 'running', 'dead')),
        ARRAY(SELECT relname::text FROM pg_index JOIN pg_class ON oid = indexrelid
            WHERE indrelid = 'memory_catalogueentry'::regclass AND indisvalid
                AND starts_with(relname, '{INDEX_PREFIX}' || replace(a.id::text, '-', '')))
    FROM memory_account a
    WHERE a.id = ANY((SELECT %s::uuid[])::uuid[]) AND a.namespace_id = %s AND a.shared AND NOT a.sealed"""


@dataclass(frozen=True)
class SharedAccount:
    row: Account
    # The space for which vectors have been made, or are being made, in every account.
    settled_space: str
    owes_vectors: bool
    approximate_indexes: list[str]

    @property
    def name(self) -> str:
        name: str = self.row.content.get("name", str(self.row.id))
        return name

    @property
    def is_fenced(self) -> bool:
        """Its trouble is no reason to refuse the person, who is served without it."""
        try:
            accounts.check_caught_up(self.row)
        except Fenced:
            return True
        return False

    @property
    def may_be_read(self) -> bool:
        return self.row.has_key and self.row.memory_on is not False and not self.is_fenced


def find_shared(namespace: Namespace, refs: Sequence[UUID]) -> list[SharedAccount]:
    """Those of them that are shared now, in the same order."""
    rows = map(accounts.read, sql.query(SELECT, [sql.array(ref.hex for ref in refs), namespace.id]) if refs else ())
    return sorted((SharedAccount(row, *rest) for row, rest in rows), key=lambda each: refs.index(each.row.id))


def shared_by_name(caller: Caller, names: Sequence[str]) -> list[SharedAccount]:
    """A person's account gets the same refusal as one that does not exist."""
    refs = [caller.shared_address(name).ref for name in names]
    found = find_shared(caller.namespace, refs)
    if missing := set(refs) - {each.row.id for each in found}:
        place = min(map(refs.index, missing))
        raise Forbidden(f"shared.{place}: no account of this name is shared. Mark it with PATCH /account first.")
    return found
