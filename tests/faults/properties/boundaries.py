"""What stays within its account or its tenant."""


def crossed(line):
    """No two accounts are ever sent the same text."""
    for read in line.reads:
        for _, _, text in read.found:
            if text is not None and not any(op.start < read.end for op in line.writes.get(text, ())):
                yield f"{text!r} had not been sent to this account", read
    yield from strayed(line)


def strayed(line):
    for op in line.ops:
        reached = () if op.inside else (*op.foreign, *op.passed)
        for account in {each[0] for each in reached}.difference(op.shared, [op.account]):
            yield f"{account} was read without being named", op
        if op.code == "idempotency_key_reused":
            yield "a key was taken, though this account had used it for nothing else", op


def unshared(line):
    """Of what was read of this account beside another. A marking that got no answer may land at any time."""
    markings = [op for op in line.all("share") if op.on]
    liftings = [op for op in line.done("share") if not op.on]
    for read in (op for op in line.ops if op.via == "beside"):
        if not any(op.start < read.end for op in markings):
            yield "an account that was never shared was read beside another", read
        is_left_out = not read.found and all(each[0] != read.account for each in read.passed)
        for lifting in (op for op in liftings if op.end < read.start):
            # A restore fences the account until the lifting is applied again, and the person is served without it.
            if is_left_out and line.may_be_undone(lifting, read.end):
                continue
            if all(op.answered and op.end < lifting.start for op in markings):
                yield "an account was read beside another after it ceased to be shared", lifting, read


def unclosed(ops):
    """Of all operations of one namespace."""
    erasure = next((op for op in ops if op.action == "erase_tenant" and op.ok), None)
    for op in ops if erasure else ():
        if op.start > erasure.end and op.ok and op.action != "erase_tenant":
            yield f"a {op.action} was served after the tenant's erasure", erasure, op
