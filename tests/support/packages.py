"""Programs from conda-forge that only tests need."""

import os
from pathlib import Path

from config.embedded.packages import PackageSet


class PackagesForTests(PackageSet):
    @property
    def lock(self):
        return Path(__file__).parent / "locks" / super().lock.name


NODE = PackagesForTests("nodejs", ("nodejs 22.*",))
# The oldest that the TypeScript client supports.
NODE_20 = PackagesForTests("nodejs20", ("nodejs 20.*",))


def with_node(node=NODE):
    """This process's environment, with `node` and `npm` first on its path."""
    return os.environ | {"PATH": f"{node.install() / 'bin'}{os.pathsep}{os.environ['PATH']}"}
