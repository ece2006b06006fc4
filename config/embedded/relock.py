"""`python -m config.embedded.relock`, on Linux, rewrites this platform's locks after a change of version."""

import asyncio
import json

import rattler

from config.embedded.fetch import CHANNEL
from config.embedded.packages import POSTGRES, VALKEY, PackageSet

# The oldest system that a lock must suit, rather than the one that happens to write it.
BASELINE = {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"}


async def relock(packages: PackageSet) -> None:
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in BASELINE.items()
    ]
    entries = []
    for record in await rattler.solve([CHANNEL], packages.specs, virtual_packages=system):
        assert record.sha256, f"{record.url} has no checksum"
        entries.append(json.dumps({"url": record.url, "sha256": record.sha256.hex(), "size": record.size}))
    packages.lock.write_text("[\n" + ",\n".join(sorted(entries)) + "\n]\n")


if __name__ == "__main__":
    for packages in (POSTGRES, VALKEY):
        asyncio.run(relock(packages))
