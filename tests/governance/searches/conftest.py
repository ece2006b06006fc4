from tests.memory.upkeep.conftest import no_rest  # noqa: F401
