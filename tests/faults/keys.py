"""Run in the cluster's environment once it has settled: tries the vault's keys on every row and every retired leaf."""

import json

from governance.recovery.retired_leaves import present
from memory.commits.sentences import key_if_any
from memory.models import Account, EarlierVector, Vector
from memory.models.handling import encrypted
from memory.models.vectors import vector_place


def main():
    unopened = unshredded = opened = 0
    for account in Account.objects.filter(has_key=True):
        if key_if_any(account) is None:
            unopened += 1
            continue
        for model in (*encrypted(), Vector, EarlierVector):
            for row in (each for each in account.rows(model) if each.ciphertext):
                place = row.place if model in encrypted() else vector_place(row.space)
                if account.key.open_if_held(bytes(row.ciphertext), place) is not None:
                    opened += 1
                else:
                    # Expiry goes on meanwhile.
                    unopened += model.objects.filter(pk=row.pk, ciphertext=row.ciphertext).exists()
        retired = present().filter(account=account, decision__isnull=False).values_list("leaf", flat=True)
        unshredded += sum(map(account.key.holds, retired))
    print(json.dumps({"opened": opened, "unopened": unopened, "unshredded": unshredded}))


main()
