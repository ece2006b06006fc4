import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from tests.config.helpers import recall, save
from tests.support.servers import Service

CHECKOUT = Path(__file__).parents[2]


def uv(*arguments):
    program = shutil.which("uv", path=CHECKOUT / ".tools/bin") or "uv"
    subprocess.run([program, "--quiet", "--system-certs", *arguments], cwd=CHECKOUT, check=True)


def test_the_built_wheel_serves_from_a_fresh_environment(tmp_path):
    environment, locked = tmp_path / "environment", tmp_path / "requirements.txt"
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path)
    uv("export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "--output-file", locked)
    uv("venv", "--python", sys.executable, environment)
    wheel = next(tmp_path.glob("*.whl"))
    uv("pip", "install", "--no-config", "--python", environment, "--constraints", locked, wheel)
    service = Service(tmp_path / "home", {"PYTHONPATH": ""}, command=[environment / "bin/keepwell"], cwd=tmp_path)

    with service, httpx.Client(base_url=service.url, trust_env=False) as client:
        page = client.get("/api/v1/docs").raise_for_status()
        files = re.findall(r'"(/static/[^"]+)"', page.text)
        assert {".js", ".css"} <= {Path(file).suffix for file in files}
        assert all(client.get(file).raise_for_status().content for file in files)

        key = service.create_key("shop")
        save(service, key, "Keeps bees")
        assert recall(service, key, "honey") == ["Keeps bees"]
