import sys
import tarfile
import zipfile
from email import message_from_bytes

import pytest

from tests.config.installed import check_serving, project_files, uv
from tests.support.servers import Service

PACKAGES = ("config/", "governance/", "integrations/", "memory/", "operations/")


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """Each wheel is built from its sdist."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--all-packages", "--python", sys.executable, "--out-dir", folder)
    return folder


def in_wheel(dist, name):
    with zipfile.ZipFile(next(dist.glob(f"{name}-*.whl"))) as wheel:
        metadata = message_from_bytes(wheel.read(next(each for each in wheel.namelist() if each.endswith("/METADATA"))))
        return {each for each in wheel.namelist() if ".dist-info/" not in each}, metadata


def test_the_wheels_hold_the_source_and_its_data_and_no_more(dist):
    files = project_files()
    source = {name for name in files if name.startswith(PACKAGES) and not name.endswith(".po")}
    templates = {f"config/{name}" for name in files if name.startswith("templates/")}
    client = {name.removeprefix("client/") for name in files if name.startswith("client/keepwell_client/")}

    assert in_wheel(dist, "keepwell")[0] == source | templates
    assert in_wheel(dist, "keepwell_client")[0] == client


def test_the_sdist_holds_what_builds_the_wheel_and_the_docs(dist):
    with tarfile.open(next(dist.glob("keepwell-*.tar.gz"))) as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}

    wanted = {name for name in project_files() if name.startswith((*PACKAGES, "templates/", "docs/"))}
    assert held == wanted | {"README.md", "pyproject.toml", "PKG-INFO", ".gitignore"}


@pytest.mark.parametrize("name", ["keepwell", "keepwell_client"])
def test_the_metadata_describes_the_package_and_gives_each_dependency_a_floor(dist, name):
    _, metadata = in_wheel(dist, name)

    assert all(metadata[field] for field in ("Summary", "Requires-Python", "Keywords", "Classifier"))
    assert metadata.get_payload().startswith("# ")
    assert [each for each in metadata.get_all("Requires-Dist") if ">=" not in each] == []


@pytest.mark.long
def test_the_built_wheel_serves_from_a_fresh_environment(dist, tmp_path):
    environment, locked = tmp_path / "environment", tmp_path / "requirements.txt"
    uv("export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "--output-file", locked)
    uv("venv", "--python", sys.executable, environment)
    wheel = next(dist.glob("keepwell-*.whl"))
    uv("pip", "install", "--no-config", "--python", environment, "--constraints", locked, wheel)

    with Service(
        tmp_path / "home", {"PYTHONPATH": ""}, command=[environment / "bin/keepwell"], cwd=tmp_path
    ) as service:
        check_serving(service)
