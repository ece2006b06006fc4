"""Peak memory of `keepwell import` on mem0's JSON and on ChatGPT's export, each at two sizes.

python -m benchmarks.imports [rows | conversations] [--megabytes 10 200]
"""

import argparse
import json
import os
import random
import subprocess
import time
import uuid
import zipfile
from pathlib import Path
from typing import Any

from benchmarks.harness import print_machine, print_table, require, temporary_folder
from tests.support.servers import Service, fresh_database, postgres_server

SIZES = (2_000, 20_000)
ROWS_AN_ACCOUNT = 500
WORDS = ["honey", "market", "frames", "queen", "swarm", "jars", "label", "winter", "garden", "the", "of", "and"]
LEARN = "from memory.models import Namespace; Namespace.objects.create(name={!r}, policy={{'learning': 'automatic'}})"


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


def conversation(draw: random.Random, start: float) -> dict[str, Any]:
    """Made up: 1 to 15 turns, each with some 300 characters of the person's and 2,000 of the assistant's."""
    parent = str(uuid.uuid4())
    mapping: dict[str, Any] = {parent: {"id": parent, "message": None, "parent": None, "children": []}}
    for n in range(2 * draw.randint(1, 15)):
        id, role, most = str(uuid.uuid4()), *(("assistant", 60) if n % 2 else ("user", 8))
        text = " ".join(f"{' '.join(draw.choices(WORDS, k=12)).capitalize()}." for _ in range(draw.randint(1, most)))
        message = {
            "id": id,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": start + 30 * n,
            "update_time": None,
            "content": {"content_type": "text", "parts": [text]},
            "status": "finished_successfully",
            "end_turn": bool(n % 2),
            "weight": 1.0,
            "metadata": {"request_id": id, "citations": [], "model_slug": "a-model", "parent_id": parent},
            "recipient": "all",
        }
        mapping[parent]["children"].append(id)
        mapping[id], parent = {"id": id, "message": message, "parent": parent, "children": []}, id
    return {"title": "Bees", "create_time": start, "mapping": mapping, "current_node": parent, "id": str(uuid.uuid4())}


def write_conversations(path: Path, megabytes: int) -> tuple[int, int]:
    """As ChatGPT sends them: on one line, in a .zip. Returns how many there are, and the person's messages."""
    draw, size, count, messages = random.Random(1), 0, 0, 0
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as file,
    ):
        while size < megabytes * 10**6:
            made = conversation(draw, 1.7e9 + 3600 * count)
            size += file.write((b", " if count else b"[") + json.dumps(made).encode())
            count, messages = count + 1, messages + len(made["mapping"]) // 2
        file.write(b"]")
    return count, messages


def measure(service: Service, count: int, *arguments: str) -> tuple[str, float, float]:
    """The peak in MB, the seconds, and those of them that the import itself had a processor for."""
    command = [*service.command, "import", *arguments]
    start = time.monotonic()
    with subprocess.Popen(command, env=service.env, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    require(status == 0 and f"\n{count:,} added" in output, f"the import said {output[-300:]!r}")
    return f"{usage.ru_maxrss / 1024:.1f}", time.monotonic() - start, usage.ru_utime + usage.ru_stime


def measure_rows(service: Service, file: Path, count: int) -> list[str]:
    write_rows(file, count)
    peak, seconds, _ = measure(service, count, str(file), "--namespace", f"rows-{count}")
    return [f"{count:,}", peak, f"{seconds:.0f}", f"{count / seconds:.0f}"]


def measure_conversations(service: Service, file: Path, megabytes: int) -> list[str]:
    """Until every source is durable. No worker runs, so learning from them is no part of it."""
    count, messages = write_conversations(file, megabytes)
    namespace = f"chats-{megabytes}"
    require(service.run("shell", "-c", LEARN.format(namespace)).returncode == 0, "the namespace was not made")
    peak, seconds, own = measure(service, count, str(file), "--namespace", namespace, "--account", "ada")
    return [str(megabytes), f"{count:,}", f"{messages:,}", peak, f"{seconds:.0f}", f"{own:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=["rows", "conversations"])
    parser.add_argument("--megabytes", nargs="+", type=int, default=[10, 200])
    given = parser.parse_args()
    print_machine()
    with temporary_folder() as folder, postgres_server() as server, fresh_database(server) as url:
        service = Service(folder / "home", database_url=url)
        # Migrates, and fetches the embedding model, which no measured run should pay for.
        measure_rows(service, folder / "rows.json", 1)
        if given.only != "conversations":
            rows = [measure_rows(service, folder / "rows.json", count) for count in SIZES]
            print_table(["Rows", "Peak resident memory, MB", "Seconds", "Rows a second"], rows)
        if given.only != "rows":
            rows = [measure_conversations(service, folder / "chats.zip", size) for size in given.megabytes]
            measured = ["Peak resident memory, MB", "Seconds", "Its own processor seconds"]
            print_table(["MB", "Conversations", "The person's messages", *measured], rows)


if __name__ == "__main__":
    main()
