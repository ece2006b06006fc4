"""A real S3-compatible server, SeaweedFS, on loopback; and a proxy in front of it that misbehaves on request."""

import http.client
import json
import socket
import tempfile
import uuid
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import boto3
import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from botocore.exceptions import BotoCoreError, ClientError

from config.serving.supervisor import Program
from tests.support.loopback import LoopbackServer
from tests.support.packages import PackagesForTests
from tests.support.servers import wait_until

CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "owner",
    "AWS_SECRET_ACCESS_KEY": "owner-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
    "no_proxy": "127.0.0.1",
}
ROLES = ("master", "volume", "filer", "s3")
PORTS = [f"{role}.port{kind}" for role in ROLES for kind in ("", ".grpc")]


SEAWEEDFS = PackagesForTests("seaweedfs", ("seaweedfs==4.18",))


@dataclass
class BucketServer:
    port: int

    @property
    def endpoint(self):
        return f"http://127.0.0.1:{self.port}"

    @cached_property
    def client(self):
        return boto3.client("s3", endpoint_url=self.endpoint, config=Config(retries={"total_max_attempts": 1}))

    def new_url(self, versioned=False):
        """An empty prefix. A bucket of its own would cost the server new volumes."""
        return f"s3://{'versioned' if versioned else 'plain'}/{uuid.uuid4().hex}"

    def make_buckets(self):
        with suppress(BotoCoreError, ClientError):
            for name in {"plain", "versioned"} - {each["Name"] for each in self.client.list_buckets()["Buckets"]}:
                self.client.create_bucket(Bucket=name)
            self.client.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
            return all(self.client.put_object(Bucket=name, Key="ready", Body=b"1") for name in ("plain", "versioned"))
        return False


@contextmanager
def bucket_server():
    """Yields a new server. Meanwhile this process's environment holds its credentials, and no others."""
    with tempfile.TemporaryDirectory(prefix="keepwell-") as folder, pytest.MonkeyPatch.context() as patch:
        for name, value in CREDENTIALS.items():
            patch.setenv(name, value)
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            patch.delenv(name, raising=False)
        with ExitStack() as probes:
            ports = {n: probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for n in PORTS}
        credentials = [{"accessKey": "owner", "secretKey": "owner-secret"}]
        identities = [{"name": "owner", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}]
        Path(folder, "s3.json").write_text(json.dumps({"identities": identities}))
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 16,
            "volume.max": 1000,
            "volume.minFreeSpace": 0,
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": f"{folder}/s3.json",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        quiet = [f"-logdir={folder}", "-alsologtostderr=false"]
        weed = Program("SeaweedFS", [SEAWEEDFS.program("weed"), *quiet, "server", *flags], grace_seconds=0)
        weed.start()
        try:
            server = BucketServer(ports["s3.port"])

            def takes_writes():
                assert weed.is_running(), "SeaweedFS stopped while starting"
                return server.make_buckets()

            wait_until(takes_writes)
            yield server
        finally:
            weed.stop()
            for role in ROLES:
                Path(f"/tmp/seaweedfs-{role}-grpc-{ports[f'{role}.port.grpc']}.sock").unlink(missing_ok=True)


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault(self)
        if fault == "cut":
            self.close_connection = True
            return
        if isinstance(fault, tuple):
            self.answer(fault[0], [], f"<Error><Code>{fault[1]}</Code></Error>".encode())
            return
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream)
        dropped = {"expect", "authorization", *self.server.stripped}
        headers = {name: value for name, value in self.headers.items() if name.lower() not in dropped}
        # The signature covers the headers, so it is made again.
        request = AWSRequest(self.command, self.server.endpoint + self.path, headers, body)
        S3SigV4Auth(Credentials("owner", "owner-secret"), "s3", "us-east-1").add_auth(request)
        if fault == "lose the body":
            upstream.request(self.command, self.path, None, dict(request.headers))
            upstream.sock.shutdown(socket.SHUT_WR)
            upstream.sock.recv(1)
            upstream.close()
            self.close_connection = True
            return
        upstream.request(self.command, self.path, body, dict(request.headers))
        response = upstream.getresponse()
        data = response.read()
        upstream.close()
        if fault == "lose the answer":
            self.close_connection = True
        else:
            self.answer(response.status, response.getheaders(), data)

    def answer(self, status, headers, data):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


class Proxy(LoopbackServer):
    """`fault` is asked about each request: None, "cut", "lose the body" or "the answer", or a status and code."""

    def __init__(self, server):
        super().__init__(Relay)
        self.upstream = server.port
        self.endpoint = self.origin
        self.stripped = set()
        self.fault = lambda request: None

    def once(self, method, fault):
        """Returns a list that is empty once the fault has happened."""
        waiting = [fault]
        self.fault = lambda request: waiting.pop() if waiting and request.command == method else None
        return waiting
