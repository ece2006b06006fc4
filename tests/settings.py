"""The shipped settings, on a home of this test run's own and with nothing from the developer's environment."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("KEEPWELL_", "DATABASE_URL")) and name not in ("KEEPWELL_CACHE", "KEEPWELL_CONDA_MIRROR"):
        del os.environ[name]
os.environ["KEEPWELL_HOME"] = tempfile.mkdtemp(prefix="keepwell-tests-")
atexit.register(shutil.rmtree, os.environ["KEEPWELL_HOME"], ignore_errors=True)
# Enough connections for the races.
os.environ["KEEPWELL_WEB_THREADS"] = "20"

from config.settings import *  # noqa: E402, F403
