from functools import partial

import pytest

from tests.support.installation import command


@pytest.fixture(params=["keepwell", "postgresql"])
def back_up(request, installation, tmp_path):
    """Takes a backup, and returns the call that restores it."""

    def take(name="backup"):
        if request.param == "keepwell":
            command("backup", tmp_path / name)
            return partial(installation.restore, tmp_path / name)
        installation.pg_dump(tmp_path / name)
        return partial(installation.pg_restore, tmp_path / name)

    return take


@pytest.fixture
def ada(installation):
    return installation.agent()
