"""Building the package, and using an installed copy as its user would. As a program, it does so with no network."""

import json
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from tests.config.helpers import recall, save
from tests.support.servers import Service

CHECKOUT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*arguments, cwd=CHECKOUT):
    return run(shutil.which("uv", path=CHECKOUT / ".tools/bin") or "uv", "-q", "--system-certs", *arguments, cwd=cwd)


def project_files():
    """Committed or not, without what git ignores."""
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines()
    return {name for name in listed if (CHECKOUT / name).is_file()}


def check_page(client, path, words, **options):
    page = client.get(path, **options).raise_for_status()
    files = re.findall(r'"(/static/[^"]+)"', page.text)
    assert re.search(words, page.text), page.text
    assert ".css" in {Path(file).suffix for file in files}
    assert all(client.get(file).raise_for_status().content for file in files)


def check_serving(service):
    key = service.create_key("shop")
    save(service, key, "Keeps bees")
    assert recall(service, key, "honey") == ["Keeps bees"]
    with httpx.Client(base_url=service.url, trust_env=False, timeout=60) as client:
        check_page(client, "/api/v1/docs", r"swagger-ui-bundle\.js")
        check_page(client, "/console/sign-in", "Password")
        made = client.post("/api/v1/portal-links", json={"account": "ada"}, headers={"Authorization": f"Bearer {key}"})
        link = httpx.URL(made.raise_for_status().json()["url"]).path
        check_page(client, link, "Continue")
        check_page(client, link, r"<h1>[\u0600-\u06ff]", headers={"Accept-Language": "ar"})


def check_everything(service):
    with service:
        check_serving(service)
        for command, told in (["demo"], "checks passed"), (["drill", "--url", service.url], "The drill passed"):
            done = service.run(*command)
            assert (done.returncode, told in done.stdout) == (0, True), done.stdout + done.stderr
    assert "Traceback" not in service.log
    return service.log


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    print(check_everything(Service(**json.loads(sys.argv[1]))))
