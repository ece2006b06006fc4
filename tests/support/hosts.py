"""The deployment that docs/operate/deployment.md describes, from the files in deploy/, with every host on loopback."""

import base64
import os
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psycopg

from config.embedded.packages import VALKEY
from config.embedded.postgres import program
from tests.support.bucket import CREDENTIALS
from tests.support.packages import PackagesForTests
from tests.support.servers import Service, free_port, wait_until

DEPLOY = Path(__file__).parents[2] / "deploy"
NGINX = PackagesForTests("nginx", ("nginx==1.31.1",))
PGBOUNCER = shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
# Neither PostgreSQL nor PgBouncer runs as root.
USER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
NAME = "memory.example.com"


def filled_in(name, values):
    text = (DEPLOY / name).read_text()
    for placeholder, value in values.items():
        assert placeholder in text, placeholder
        text = text.replace(placeholder, str(value))
    return text


def guide_settings(values=None):
    keys = {"MASTER-KEY": base64.b64encode(os.urandom(32)).decode(), "SIGNING-KEY": secrets.token_hex(32)}
    lines = filled_in("keepwell.env", keys | (values or {})).splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))


class ProxyHost:
    """nginx with TLS, in front of the two services in `webs`."""

    def __init__(self, folder, running):
        self.folder, self.running, self.webs = folder, running, []
        self.ports = {"nginx": free_port()}
        self.origin = f"https://{NAME}:{self.ports['nginx']}"

    def run(self, *command, **options):
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, cwd=self.folder, **options)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o644)
        return self.folder / name

    def serve(self, name, *command, stop=signal.SIGTERM, **options):
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(list(map(str, command)), cwd=self.folder, stdout=log, stderr=log, **options)
        self.running.callback(process.wait, 60)
        self.running.callback(process.send_signal, stop)

        def listens():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.ports[name])) == 0

        wait_until(listens)
        return process

    def start_proxy(self):
        subject = ["-subj", f"/CN={NAME}", "-addext", f"subjectAltName=DNS:{NAME}"]
        files = ["-keyout", "keepwell.key", "-out", "keepwell.crt"]
        self.run(
            "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files, stderr=subprocess.DEVNULL
        )
        site = {f"web{n}.example.com:8000": f"127.0.0.1:{web.port}" for n, web in enumerate(self.webs, 1)}
        site |= {"listen 443": f"listen 127.0.0.1:{self.ports['nginx']}"}
        site |= {"/etc/nginx": self.folder, "/var/log/nginx": self.folder}
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)
        main = "daemon off; master_process off; pid nginx.pid; events {}" + (" user nobody nogroup;" if USER else "")
        conf = self.write("nginx.conf", f"{main} http {{ {scratch}\n{filled_in('nginx.conf', site)} }}")
        self.serve("nginx", NGINX.program("nginx"), "-p", self.folder, "-e", "stderr", "-c", conf)

    def client(self):
        """Asks for the public name and checks its certificate, but connects to loopback."""
        trust = ssl.create_default_context(cafile=self.folder / "keepwell.crt")
        return httpx.Client(base_url=self.origin, transport=ToLoopback(verify=trust), trust_env=False, timeout=60)


class Hosts(ProxyHost):
    def __init__(self, folder, buckets, running):
        super().__init__(folder, running)
        self.ports |= {name: free_port() for name in ("postgres", "pgbouncer", "valkey")}
        self.password = secrets.token_hex(16)
        self.direct_url, self.pooled_url = (self.url("keepwell", via) for via in ("postgres", "pgbouncer"))
        self.env = CREDENTIALS | guide_settings(
            {
                "DATABASE-PASSWORD@pgbouncer.example.com:6432": f"{self.password}@127.0.0.1:{self.ports['pgbouncer']}",
                "BROKER-PASSWORD@valkey.example.com:6379": f"{self.password}@127.0.0.1:{self.ports['valkey']}",
                "s3://BUCKET/keepwell": buckets.new_url(),
                "https://s3.example.com": buckets.endpoint,
                "SECRET-ACCESS-KEY": CREDENTIALS["AWS_SECRET_ACCESS_KEY"],
                "ACCESS-KEY-ID": CREDENTIALS["AWS_ACCESS_KEY_ID"],
                f"https://{NAME}": self.origin,
            }
        )
        self.env["PATH"] = os.pathsep.join([str(program("pg_dump").parent), os.environ["PATH"]])
        # Only a new connection or a changed database may bring a catch-up, never the schedule.
        self.env["KEEPWELL_CATCH_UP_SECONDS"] = "86400"
        self.direct = {"DATABASE_URL": self.direct_url, "KEEPWELL_DATABASE_POOLER": "none"}
        self.webs = [Service(folder / f"web{n}", self.env, role="web") for n in (1, 2)]
        self.worker = Service(folder / "worker", self.env, role="worker")

    def url(self, user, via, database="keepwell"):
        return f"postgres://{user}:{self.password}@127.0.0.1:{self.ports[via]}/{database}"

    def start_postgres(self, data):
        options = ["-p", self.ports["postgres"], "-h", "127.0.0.1", "-k", "", "--timezone=Asia/Tokyo"]
        self.postgres = self.serve("postgres", program("postgres"), "-D", data, *options, stop=signal.SIGINT, **USER)
        wait_until(lambda: psycopg.pq.PGconn.ping(self.direct_url.encode()) == psycopg.pq.Ping.OK)

    def copy_postgres(self, data):
        source = self.url("postgres", "postgres")
        self.run(program("pg_basebackup"), "-D", data, "--checkpoint=fast", "--no-sync", "-d", source, **USER)

    def fail_over(self, data):
        self.postgres.send_signal(signal.SIGINT)
        self.postgres.wait(60)
        self.start_postgres(data)

    def start_stores(self):
        access = ["--username=postgres", "--auth=scram-sha-256", f"--pwfile={self.write('password', self.password)}"]
        self.run(program("initdb"), "--no-sync", "--locale=C", *access, "data", **USER)
        self.start_postgres("data")
        script = ["--no-psqlrc", "--file", DEPLOY / "database.sql", self.url("postgres", "postgres", "postgres")]
        self.run(program("psql"), *script, env={"KEEPWELL_DATABASE_PASSWORD": self.password})
        pooler = {
            "db.example.com port=5432": f"127.0.0.1 port={self.ports['postgres']}",
            "pgbouncer.example.com": "127.0.0.1",
            "listen_port = 6432": f"listen_port = {self.ports['pgbouncer']}",
            "/etc/pgbouncer/userlist.txt": self.write("users", f'"keepwell" "{self.password}"\n'),
            # So that a client seldom meets the same session twice.
            "[pgbouncer]": "[pgbouncer]\nserver_round_robin = 1\nmin_pool_size = 4",
        }
        self.serve("pgbouncer", PGBOUNCER, self.write("pgbouncer.ini", filled_in("pgbouncer.ini", pooler)), **USER)
        broker = ["--bind", "127.0.0.1", "--port", self.ports["valkey"], "--requirepass", self.password, "--save", ""]
        self.serve("valkey", VALKEY.program("valkey-server"), *broker)


class ToLoopback(httpx.HTTPTransport):
    def handle_request(self, request):
        url, extensions = request.url.copy_with(host="127.0.0.1"), request.extensions | {"sni_hostname": NAME}
        moved = httpx.Request(
            request.method, url, headers=request.headers, stream=request.stream, extensions=extensions
        )
        return super().handle_request(moved)


@contextmanager
def deployed(buckets):
    """Yields the hosts with their stores and the proxy running, and Keepwell not yet started."""
    with tempfile.TemporaryDirectory(prefix="keepwell-") as folder, ExitStack() as running:
        if USER:
            shutil.chown(folder, USER["user"])
        hosts = Hosts(Path(folder), buckets, running)
        hosts.start_stores()
        hosts.start_proxy()
        with ExitStack() as services:
            for service in (*hosts.webs, hosts.worker):
                services.callback(service.stop)
            yield hosts
