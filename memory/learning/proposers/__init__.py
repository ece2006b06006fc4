"""The proposer that the settings choose: a language model, or the built-in one."""

from memory.learning.proposals import Proposer


def get_proposer() -> Proposer:
    raise NotImplementedError
