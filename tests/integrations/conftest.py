from dataclasses import dataclass

import pytest
from django.core.management import CommandError, call_command


@dataclass
class Imported:
    lines: list[str]
    progress: str
    failed: bool

    @property
    def counts(self):
        pairs = (each.split(" ", 1) for each in self.lines[-1].rpartition(": ")[2].rstrip(".").split(", "))
        return {name: int(count) for count, name in pairs if count != "0"}


@pytest.fixture
def bring(tmp_path, capsys):
    """Runs `keepwell import` on these bytes or this text, into an agent's namespace."""

    def run(agent, content, *options, name="memories"):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        failed = False
        try:
            call_command("import", str(file), "--namespace", agent.namespace, *options)
        except CommandError as error:
            if "rejected" not in str(error):
                raise
            failed = True
        captured = capsys.readouterr()
        return Imported(captured.out.splitlines(), captured.err, failed)

    return run
