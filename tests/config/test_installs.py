"""The package as a user gets it: resolved without the lock, outside the checkout, and with nothing in any cache."""

import json
import os
import pwd
import shutil
import stat
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from tests.config.installed import CHECKOUT, check_everything, project_files, run, uv
from tests.support.servers import Service

pytestmark = pytest.mark.long

IS_ROOT = os.geteuid() == 0
USERS = [pytest.param("root", marks=pytest.mark.skipif(not IS_ROOT, reason="needs root")), "ordinary"]
CLIENT = """
import importlib.util, sys
from keepwell_client import Keepwell
assert not importlib.util.find_spec("django")
memory = Keepwell(*sys.argv[1:])
receipt = memory.save("bob", "Grows quinces")
print([found.text for found in memory.recall("bob", "fruit").results])
memory.forget("bob", receipt.memory)
print(list(memory.recall("bob", "fruit").results))
"""


def python_for_everyone():
    """Root's own interpreter may be in a folder that others cannot enter."""
    own = Path(sys.executable).resolve()
    is_open = all(folder.stat().st_mode & stat.S_IXOTH for folder in own.parents)
    return own if is_open or not IS_ROOT else shutil.which("python3", path=os.defpath)


@pytest.fixture(scope="module")
def shared():
    """Unlike pytest's folders, any user can enter it."""
    with tempfile.TemporaryDirectory(prefix="keepwell-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def install(shared):
    """Gives the programs' folder of an environment that holds one package, from one source."""
    repository, dist = shared / "repository", shared / "dist"
    for name in project_files():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, repository / name)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "The work tree"]):
        run(*git, *step)
    uv("build", "--all-packages", "--python", sys.executable, "--out-dir", dist, cwd=repository)

    @cache
    def installed(package, source):
        environment, wheel = shared / f"{package}-{source}", next(dist.glob(f"{package}-*.whl"))
        url = f"git+{repository.as_uri()}" + ("#subdirectory=client" if package == "keepwell_client" else "")
        uv("venv", "--no-config", "--seed", "--python", python_for_everyone(), environment, cwd=shared)
        if source == "floors":
            # The floors are read from the source's own list: a wheel's dependencies would not count as direct.
            project = repository / ("client" if package == "keepwell_client" else "") / "pyproject.toml"
            lowest = ["--resolution", "lowest-direct", "--requirements", project, "--no-sources", "--compile-bytecode"]
            uv("pip", "install", "--no-config", "--python", environment, *lowest, wheel, cwd=shared)
        else:
            run(environment / "bin/pip", "install", wheel if source == "wheel" else url, cwd=shared)
        run(environment / "bin/pip", "check")
        return environment / "bin"

    return installed


def new_user(shared, user):
    """The words that run a command as that user, and an empty folder of theirs."""
    folder = Path(tempfile.mkdtemp(dir=shared))
    folder.chmod(0o755)
    if user == "root" or not IS_ROOT:
        return [], folder
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"], folder


def service_options(shared, programs, user):
    prefix, folder = new_user(shared, user)
    env = {"HOME": str(folder), "HF_HOME": str(folder / "models"), "PYTHONPATH": ""}
    # An ordinary user's defaults are under HOME. Root's are the machine's, and no test's to touch.
    env |= {"KEEPWELL_CACHE": str(folder / "cache")} if user == "root" else {"KEEPWELL_CACHE": "", "KEEPWELL_HOME": ""}
    home = str(folder / ".local/share/keepwell")
    return {"home": home, "env": env, "command": [*prefix, str(programs / "keepwell")], "cwd": str(folder)}


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_works_and_after_its_first_start_needs_no_network(install, shared, source, user):
    options = service_options(shared, install("keepwell", source), user)
    service = Service(**options)
    prefix, folder = new_user(shared, user)

    with service:
        assert "Downloading" in service.log
        python = install("keepwell_client", source) / "python"
        told = run(*prefix, python, "-I", "-c", CLIENT, service.url, service.create_key("shop"), cwd=folder)
    assert told.splitlines() == ["['Grows quinces']", "[]"]

    # An ordinary user needs a user namespace to raise the loopback in, and then a second one to be themselves again.
    enter = ["unshare", "--net", *([] if IS_ROOT else ["--map-root-user"])]
    back = [] if IS_ROOT else ["unshare", f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]
    loopback = ["sh", "-c", 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"', "sh"]
    checks = [sys.executable, "-m", "tests.config.installed", json.dumps(options)]
    assert "Downloading" not in run(*enter, *loopback, *back, *checks, cwd=CHECKOUT)


def test_the_oldest_versions_that_the_metadata_allows_work(install, shared):
    service = Service(**service_options(shared, install("keepwell", "floors"), "ordinary"))

    check_everything(service)

    with service:
        python = install("keepwell_client", "floors") / "python"
        told = run(python, "-I", "-c", CLIENT, service.url, service.create_key("shop"), cwd=shared)
    assert told.splitlines() == ["['Grows quinces']", "[]"]
