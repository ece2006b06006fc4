"""The npm project in client-ts. `python -m tests.client_ts.project` takes `types`, or a command to run there."""

import hashlib
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from tests.support.packages import NODE, with_node

PROJECT = Path(__file__).parent.parent.parent / "client-ts"
GENERATED = PROJECT / "src/generated"


def run(*command, env=None, node=NODE):
    """With the locked packages installed. A failure shows all that the command printed."""
    _install()
    return _run(command, with_node(node) | (env or {}))


def generate(schema, folder):
    run("node", "scripts/generate.js", schema, folder)


def _run(command, env):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=PROJECT, env=env, text=True, timeout=900, **options)
    assert done.returncode == 0, f"{' '.join(map(str, command))} failed:\n{done.stdout}"
    return done.stdout


@cache
def _install():
    wanted = hashlib.sha256(b"".join((PROJECT / name).read_bytes() for name in ("package.json", "package-lock.json")))
    marker = PROJECT / "node_modules" / f".installed-{wanted.hexdigest()[:12]}"
    if not marker.exists():
        _run(["npm", "ci", "--prefer-offline", "--ignore-scripts"], with_node())
        marker.touch()


def _write_types():
    with tempfile.TemporaryDirectory() as home:
        schema = Path(home) / "schema.json"
        command = [sys.executable, "-m", "config.cli", "spectacular", "--format", "openapi-json", "--file", schema]
        subprocess.run(command, env=os.environ | {"DATABASE_URL": "", "KEEPWELL_HOME": home}, check=True)
        generate(schema, GENERATED)


if __name__ == "__main__":
    if sys.argv[1:] == ["types"]:
        _write_types()
    else:
        print(run(*sys.argv[1:]), end="")
