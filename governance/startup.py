"""What must be true before a process reads or writes memories."""


def prepare() -> None:
    """Check that the vault and the master key belong to this database. Raises SetupError if they don't."""
