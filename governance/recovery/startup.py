"""What must be true before a process reads or writes memories."""

from django.conf import settings
from django.db.models import Max
from django.db.models.functions import Greatest

from governance.recovery.catchup import catch_up
from governance.recovery.retired_leaves import bring_the_vault_up_to_date
from memory.access.releases import THIS_RELEASE, is_before, oldest_release
from memory.base.errors import SetupError
from memory.models import Account, AppliedEntry, Deployment
from memory.vault import ledger
from memory.vault.key_files import KeyFiles
from memory.vault.keys import Vault, create_vault, get_vault, open_store, vault_exists

NEWEST_ACCOUNTS = 3


def prepare() -> None:
    """Check that the vault and the master key belong to this database, and apply what the database has missed."""
    store = open_store(settings.VAULT_URL)
    # Asked first: another process that is starting makes the vault before it makes this row.
    has_a_vault = Deployment.objects.exists()
    found = vault_exists(store)
    if has_a_vault and not found:
        raise SetupError(f"This database's vault is not at {store.location}: put it back or set KEEPWELL_VAULT_URL.")
    store.check_conditional_writes()
    if not found:
        create_vault(store)
    vault = get_vault()
    # No earlier release has run on a database that gets this row now.
    deployment, _ = Deployment.objects.get_or_create({"vault_id": vault.id, "oldest_release": THIS_RELEASE}, id=1)
    if deployment.vault_id != vault.id:
        raise SetupError(
            f"The vault at {store.location} is another database's: use the one that was made with this one."
        )
    bring_the_vault_up_to_date()
    catch_up()
    if is_before(THIS_RELEASE, oldest := oldest_release()):
        raise SetupError(
            f"This database has been upgraded to {oldest}, and this is {THIS_RELEASE}: install that or later."
        )
    if _is_older_than_database(vault):
        raise SetupError(f"The vault at {store.location} is older than the database: put its newest copy in place.")


def _is_older_than_database(vault: Vault) -> bool:
    latest = AppliedEntry.objects.aggregate(number=Max("number"))["number"]
    if latest and ledger.read(vault.store, latest) is None:
        return True
    keyed = Account.objects.filter(has_key=True, erasing=False)
    return any(
        _lacks_key(KeyFiles(vault, account.id, account.generation), account.has_keyring)
        # It may have been erased this very moment.
        and keyed.filter(id=account.id, generation=account.generation).exists()
        for account in keyed.order_by(Greatest("created_at", "erased_at").desc())[:NEWEST_ACCOUNTS]
    )


def _lacks_key(files: KeyFiles, has_keyring: bool) -> bool:
    return files.vault.store.get(files.name) is None or (has_keyring and files.lacks_a_keyring())
