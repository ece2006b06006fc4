"""The installer process: `NAME PREFIX LOCK SPEC...`. Progress goes to stderr and the reason for a failure to stdout."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import rattler
from rattler.install import InstallerReporter
from rattler.networking import RetryMiddleware
from tqdm import tqdm

CHANNEL = "https://conda.anaconda.org/conda-forge"


class Progress(InstallerReporter):
    def __init__(self, name: str, records: list[rattler.RepoDataRecord]) -> None:
        self.sizes = {record.name.normalized: record.size or 0 for record in records}
        self.names: dict[int, str] = {}
        self.received: dict[int, int] = {}
        self.bar = tqdm(desc=f"Installing {name}", total=sum(self.sizes.values()), unit="B", unit_scale=True)

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        self.names[operation] = package_name
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self.received[download_idx] = progress
        self.bar.update(sum(self.received.values()) - self.bar.n)

    def on_populate_cache_complete(self, cache_entry: int) -> None:
        self.on_download_progress(cache_entry, self.sizes[self.names[cache_entry]], None)


def read_lock(lock: Path, channel: str) -> list[rattler.RepoDataRecord]:
    records = []
    for entry in json.loads(lock.read_text()):
        subdir, file = entry["url"].split("/")[-2:]
        name, version, build = file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
        package = rattler.PackageRecord(
            name,
            version,
            rattler.BuildString(build),
            0,
            subdir,
            sha256=bytes.fromhex(entry["sha256"]),
            size=entry["size"],
        )
        records.append(rattler.RepoDataRecord(package, file, f"{channel}/{subdir}/{file}", channel))
    return records


async def install(name: str, prefix: Path, lock: Path, specs: list[str]) -> None:
    channel = (os.environ.get("KEEPWELL_CONDA_MIRROR") or CHANNEL).rstrip("/")
    client = rattler.Client([RetryMiddleware(2)], timeout=600)
    if lock.exists():
        records = read_lock(lock, channel)
    else:
        print(f"Choosing the packages of {name} for this platform", file=sys.stderr)
        gateway = rattler.Gateway(cache_dir=prefix.parent / "repodata", client=client)
        records = await rattler.solve([channel], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
    progress = Progress(name, records)  # type: ignore[abstract]  # rattler means its empty methods as defaults.
    with progress.bar:
        await rattler.install(
            records,
            prefix,
            cache_dir=prefix.parent / "packages",
            execute_link_scripts=False,
            show_progress=False,
            client=client,
            reporter=progress,
        )


if __name__ == "__main__":
    status = 1
    try:
        asyncio.run(install(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]))
        status = 0
    except (Exception, KeyboardInterrupt) as error:  # rattler's errors share no base class.
        # A mirror's address may hold a password.
        print(re.sub(r"//[^/\s]*@", "//", str(error)), flush=True)
    # After a failure other downloads are still running, and would call into an interpreter that is shutting down.
    os._exit(status)
