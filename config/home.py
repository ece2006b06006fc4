"""Where Keepwell keeps its local data."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        default = "/var/lib/keepwell" if os.geteuid() == 0 else "~/.local/share/keepwell"
        return cls(Path(os.environ.get("KEEPWELL_HOME") or default).expanduser().resolve())

    @property
    def vault(self) -> Path:
        return self.path / "vault"

    @property
    def master_key(self) -> Path:
        return self.path / "master.key"

    @property
    def database_url(self) -> str:
        return "postgres://keepwell@/keepwell"
