"""The TypeScript client's public names, as its compiler sees them. Their types are not compared."""

from tests.client_ts.project import run
from tests.compatibility.releases import HERE


def names():
    return sorted(run("node", HERE / "typescript_surface.cjs").splitlines())
