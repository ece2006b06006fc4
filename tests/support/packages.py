"""Programs from conda-forge that only tests need."""

import os
from pathlib import Path

from config.embedded.packages import PackageSet


class PackagesForTests(PackageSet):
    @property
    def lock(self):
        return Path(__file__).parent / "locks" / super().lock.name


NODE = PackagesForTests("nodejs", ("nodejs 22.*",))


def with_node():
    """This process's environment, with `node` and `npm` first on its path."""
    return os.environ | {"PATH": f"{NODE.install() / 'bin'}{os.pathsep}{os.environ['PATH']}"}
