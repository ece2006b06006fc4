"""Peak memory of `keepwell import` on mem0's JSON, at two sizes: python -m benchmarks.imports"""

import json
import os
import subprocess
import time
import uuid
from pathlib import Path

from benchmarks.harness import print_machine, print_table, require, temporary_folder
from tests.support.servers import Service, fresh_database, postgres_server

SIZES = (2_000, 20_000)
ROWS_AN_ACCOUNT = 500


def write_rows(path: Path, count: int) -> None:
    """On one line, as json.dump leaves it. A row at a time, since a child's peak starts from its parent's size."""
    with path.open("w") as file:
        file.write('{"results": [')
        for n in range(count):
            row = {
                "id": str(uuid.uuid4()),
                "memory": f"Ordered {n % 97} jars of honey for the market on day {n:05}",
                "user_id": f"person-{n // ROWS_AN_ACCOUNT}",
                "metadata": {"order": n},
                "created_at": "2026-03-01T09:30:00-08:00",
            }
            file.write(("," if n else "") + json.dumps(row))
        file.write("]}")


def measure(service: Service, file: Path, count: int) -> list[str]:
    write_rows(file, count)
    command = [*service.command, "import", str(file), "--namespace", f"rows-{count}"]
    start = time.monotonic()
    with subprocess.Popen(command, env=service.env, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - start
    require(status == 0 and f"\n{count:,} added" in output, f"the import said {output[-300:]!r}")
    return [f"{count:,}", f"{usage.ru_maxrss / 1024:.1f}", f"{seconds:.0f}", f"{count / seconds:.0f}"]


def main() -> None:
    print_machine()
    with temporary_folder() as folder, postgres_server() as server, fresh_database(server) as url:
        service = Service(folder / "home", database_url=url)
        # Migrates, and fetches the embedding model, which neither measured run should pay for.
        measure(service, folder / "rows.json", 1)
        rows = [measure(service, folder / "rows.json", count) for count in SIZES]
    print_table(["Rows", "Peak resident memory, MB", "Seconds", "Rows a second"], rows)


if __name__ == "__main__":
    main()
