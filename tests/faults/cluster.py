"""Two web processes, two workers and a queue consumer, on one PostgreSQL, one Valkey and one bucket."""

import base64
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import redis

from config.embedded.packages import VALKEY
from config.embedded.postgres import program
from tests.faults.database import Database
from tests.faults.guards import GUARDS, copy_source
from tests.faults.history import Keys
from tests.faults.inspector import Inspector
from tests.faults.links import Link
from tests.faults.model import proposals_for
from tests.faults.requests import POLICY
from tests.faults.texts import KEEPING
from tests.support.bucket import bucket_server
from tests.support.model_server import ModelServer, Reply
from tests.support.servers import Service, free_port, wait_until

NAMESPACES = ("north", "south")
POLICIES = dict.fromkeys(NAMESPACES, POLICY) | {KEEPING: POLICY | {"keep_conversations": True, "keep_replies": True}}
# Every wait is cut short, so that a fault of a second or two outlasts it.
LIMITS = {
    "DATABASE_WAIT": 1,
    "LOCK_WAIT": 1,
    "IDLE_TRANSACTION": 1.5,
    "VAULT_TIMEOUT": 2,
    "LLM_TIMEOUT": 1.5,
    "JOB_LEASE": 1.5,
    "QUEUE_REDELIVERY": 1.5,
}
INTERVALS = {"JOB_BACKOFF": 0.1, "JOB_PAUSE": 0.5, "SWEEP": 0.5, "CATCH_UP": 2, "IDLE": 5, "UPKEEP": 10}
KEYS_SCRIPT = Path(__file__).with_name("keys.py")
# As memory/commits/shredded_revisions.py logs it.
NO_ENTRY = "that no ledger entry took"
SET_UP = f"""
from memory.access import credentials, policy
from memory.access.accounts import namespace_named
from memory.access.spanning_keys import create_spanning_key
from memory.language import embedders
embedders.download()
print(create_spanning_key(actor="faults"))
for name, fields in {POLICIES}.items():
    print(credentials.create_key(name, ["read", "write", "govern"], actor="faults"))
    policy.change_policy(namespace_named(name), fields, "faults")
"""


class Process:
    """A process group, which is started again whenever it is found dead."""

    def __init__(self, command, env, log):
        self.command, self.env, self.log = list(map(str, command)), env, log
        self._process = None
        self._lock = threading.Lock()

    def revive(self):
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.signal(signal.SIGKILL)
                with self.log.open("ab") as log:
                    streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                    self._process = subprocess.Popen(self.command, env=self.env, process_group=0, **streams)

    def signal(self, number):
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)

    def kill(self):
        with self._lock:
            self.signal(signal.SIGKILL)
            if self._process:
                self._process.wait()
            self._process = None


class Cluster:
    def __init__(self, stack, logs, without, megabytes, slowness):
        self.logs, self.slowness = logs, slowness
        (logs / "commands.log").write_text("")
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="keepwell-"))).resolve()
        copy_source(self.folder / "source", GUARDS[without].edits if without else ())
        self.bucket = stack.enter_context(bucket_server())
        self.database = stack.enter_context(Database(self.folder / "database", megabytes))
        self.model_hangs = False
        self.model = stack.enter_context(ModelServer(self._propose))
        broker_port, self.ports = free_port(), {"web-1": free_port(), "web-2": free_port()}
        self.broker = stack.enter_context(redis.Redis("127.0.0.1", broker_port, socket_timeout=5, retry=None))
        upstreams = {"database": self.database.socket, "broker": broker_port, "vault": self.bucket.port}
        self.links = {name: stack.enter_context(Link(upstream)) for name, upstream in upstreams.items()}
        self.env = self._environment()
        self.operator_key, *keys = self.keepwell("shell", "-v0", "-c", SET_UP).split()
        self.keys = dict(zip(POLICIES, keys, strict=True))
        direct = self._patient_environment() | {"KEEPWELL_VAULT_ENDPOINT": self.bucket.endpoint}
        self.inspector = stack.enter_context(Inspector(direct, logs / "inspector.log"))

        # What `keepwell web` and `keepwell worker` supervise. Without the supervisor a restart takes half as long.
        python = [sys.executable, "-P", "-m"]
        valkey = [VALKEY.program("valkey-server"), "--bind", "127.0.0.1", "--port", broker_port, "--save", ""]
        commands = {
            "broker": [*valkey, "--dir", self.folder],
            **{name: [*python, "config.serving.web", "127.0.0.1", port] for name, port in self.ports.items()},
            **{name: [*python, "config.serving.worker"] for name in ("worker-1", "worker-2")},
            "consumer": [*python, "config.cli", "consume"],
        }
        self.processes = {name: Process(command, self.env, logs / f"{name}.log") for name, command in commands.items()}
        for process in self.processes.values():
            process.log.write_text("")
            stack.callback(process.kill)
        over = threading.Event()
        keeper = threading.Thread(target=self._keep_alive, args=[over], daemon=True)
        keeper.start()
        stack.callback(keeper.join)
        stack.callback(over.set)

    def _environment(self):
        settings = {
            "VAULT_URL": "s3://plain/vault",
            "VAULT_ENDPOINT": f"http://127.0.0.1:{self.links['vault'].port}",
            "BROKER_URL": f"redis://127.0.0.1:{self.links['broker'].port}/0",
            "MASTER_KEY": base64.b64encode(os.urandom(32)).decode(),
            "RATE_LIMIT": 0,
            "WEB_THREADS": 4,
            "WORKER_THREADS": 2,
            **{f"{name}_SECONDS": seconds * self.slowness for name, seconds in LIMITS.items()},
            **{f"{name}_SECONDS": seconds for name, seconds in INTERVALS.items()},
        }
        env = {f"KEEPWELL_{name}": str(value) for name, value in settings.items()} | self.model.environment()
        env["PYTHONPATH"] = str(self.folder / "source")
        env["PATH"] = f"{program('pg_dump').parent}{os.pathsep}{os.environ['PATH']}"
        url = f"postgres://keepwell@127.0.0.1:{self.links['database'].port}/keepwell?sslmode=disable&gssencmode=disable"
        return Service(self.folder / "home", env, database_url=url).env

    def _keep_alive(self, over):
        while not over.wait(0.2):
            for process in self.processes.values():
                process.revive()

    def _propose(self, request):
        return Reply(json.dumps({"proposals": proposals_for(request)}), hang=self.model_hangs)

    def _patient_environment(self):
        return {name: value for name, value in self.env.items() if not name.endswith("_SECONDS")}

    def _command(self, env, *arguments):
        command = [sys.executable, "-P", "-m", "config.cli", *map(str, arguments)]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=1800)
        with (self.logs / "commands.log").open("a") as log:
            log.write(done.stderr)
        return done

    def keepwell(self, *arguments):
        """An operator's command. It reaches the database directly, and waits as long as it does by default."""
        done = self._command(self._patient_environment() | {"DATABASE_URL": self.database.url}, *arguments)
        assert done.returncode == 0, f"keepwell {arguments[0]} failed: {done.stderr}"
        return done.stdout

    def import_rows(self, account, rows):
        """Through the links, so that it meets the faults. Returns whether it finished."""
        namespace, _, name = account.partition("/")
        file = self.folder / f"{name}.jsonl"
        file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return self._command(self.env, "import", file, "--namespace", namespace, "--account", name).returncode == 0

    def try_the_keys(self):
        found = json.loads(self.keepwell("shell", "-v0", "-c", f"exec({KEYS_SCRIPT.read_text()!r}, {{}})"))
        dropped = sum(log.read_text().count(NO_ENTRY) for log in self.logs.glob("*.log"))
        return Keys(**found, dropped=dropped)

    def is_serving(self, name):
        with suppress(httpx.TransportError):
            url = f"http://127.0.0.1:{self.ports[name]}/readyz"
            return httpx.get(url, trust_env=False, verify=False).status_code == 200
        return False

    def broker_answers(self):
        with suppress(redis.RedisError):
            return self.broker.ping()
        return False

    def wait_until_serving(self):
        def all_serve():
            # Asking more often would take the processor from those who are starting.
            time.sleep(0.2)
            with suppress(redis.RedisError):
                consuming = any(client["cmd"] in ("blmove", "eval") for client in self.broker.client_list())
                return consuming and all(map(self.is_serving, self.ports))
            return False

        wait_until(all_serve, 900)
        self.inspector.wait_until_ready()


@contextmanager
def running(logs, without=None, megabytes=0, slowness=1):
    with ExitStack() as stack:
        cluster = Cluster(stack, logs, without, megabytes, slowness)
        cluster.wait_until_serving()
        yield cluster
