"""A program written against a release keeps working. If one of these fails, change the product and not the snapshot."""

import pytest

from tests.compatibility import breaking, surface
from tests.compatibility.releases import RELEASES, read

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_the_first_release_is_still_here():
    assert "0.1.0" in [folder.name for folder in RELEASES]


@each_release
def test_the_api_has_only_been_added_to(release):
    assert breaking.in_api(read(release / "openapi.json"), surface.openapi()) == []


@each_release
@pytest.mark.parametrize("part", ["commands", "settings"])
def test_commands_and_settings_have_only_been_added_to(release, part):
    assert breaking.in_input(read(release / f"{part}.json"), getattr(surface, part)()) == []


@each_release
def test_released_migrations_are_never_edited(release):
    now = surface.migrations()

    assert [name for name, digest in read(release / "migrations.json").items() if now.get(name) != digest] == []
