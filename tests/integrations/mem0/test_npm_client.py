"""mem0's npm client, unchanged."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.packages import with_node
from tests.support.runs import set_policy


@pytest.mark.long
def test_it_makes_every_call_and_contacts_no_other_host(agent, live_url, tmp_path):
    set_policy(agent, learning="automatic")
    folder, env = shutil.copytree(Path(__file__).parent / "npm", tmp_path / "npm"), with_node()
    subprocess.run(["npm", "ci"], cwd=folder, env=env, check=True, timeout=300)
    settings = {"HOST": f"{live_url}/mem0", "KEY": agent.key, "MEM0_TELEMETRY": "false", "MEM0_DIR": str(tmp_path)}

    done = subprocess.run(
        ["node", "story.js"], cwd=folder, env=env | settings, capture_output=True, text=True, timeout=120
    )

    assert (done.stdout, done.stderr) == ("done\n", "")
