"""A real OpenID provider and OAuth authorization server on loopback: the npm package oidc-provider."""

import hashlib
import json
import os
import runpy
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import httpx
from django.test import override_settings
from joserfc import jwt
from joserfc.jwk import RSAKey

from config.embedded.locking import locked
from config.embedded.packages import cache
from governance.access.issuers import issuer_at
from tests.support.packages import with_node
from tests.support.servers import free_port, wait_until

HERE = Path(__file__).parent
CLIENT_ID, CLIENT_SECRET = "keepwell-console", "$only for tests: 100% +/="


def installed():
    """The folder in the cache that has the locked packages, and the server beside them."""
    files, env = [HERE / name for name in ("package.json", "package-lock.json", "server.js")], with_node()
    folder = cache() / f"identity-provider-{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:12]}"
    folder.mkdir(exist_ok=True)
    with locked(folder / "install.lock"):
        if not (folder / ".complete").exists():
            for file in files:
                shutil.copy(file, folder)
            quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
            subprocess.run(["npm", "ci", *quietly], cwd=folder, env=env, check=True)
            (folder / ".complete").touch()
    return folder


def new_key():
    return RSAKey.generate_key(2048, auto_kid=True)


class IdentityProvider:
    """`origins` are those of the consoles that may use it. It signs with the first of its `keys`."""

    def __init__(self, folder, *origins):
        self.file, self.port, self.keys, self.people = folder / "provider.json", free_port(), [new_key()], {}
        self.issuer = f"http://127.0.0.1:{self.port}"
        self.callbacks = [f"{origin}/console/sign-in/callback" for origin in origins]

    def __enter__(self):
        self._write()
        command = ["node", installed() / "server.js", self.file]
        self.process = subprocess.Popen(command, env=with_node(), stdin=subprocess.PIPE)

        def listens():
            assert self.process.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_until(listens)
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(60)

    def person(self, subject=None, **claims):
        """Adds someone, or replaces what is known of them. `withholds` are the scopes that they refuse."""
        subject = subject or f"person-{uuid.uuid4().hex[:12]}"
        self.people[subject] = claims
        self._write()
        return subject

    def browser(self):
        return httpx.Client(trust_env=False, verify=False, timeout=60)

    def authorize(self, url, subject, browser=None):
        """Signs in if asked to, and returns the address outside the provider that it sends the browser to."""
        browser = browser or self.browser()
        while url.startswith(f"{self.issuer}/"):
            answer = browser.get(url)
            if answer.status_code == 200 and "/interaction/" in url:
                answer = browser.post(url, data={"login": subject})
            assert answer.is_redirect, answer.text
            url = str(answer.next_request.url)
        return url

    def signed(self, claims, key=None, **header):
        """A token with this provider's signature that it would not issue itself. None leaves a claim out."""
        key, now = key or self.keys[0], int(time.time())
        claims = {"iss": self.issuer, "iat": now, "exp": now + 600} | claims
        header = {"alg": "RS256", "kid": key.kid, "typ": "at+jwt"} | header
        return jwt.encode(header, {name: value for name, value in claims.items() if value is not None}, key)

    def console_settings(self, origin, roles=None, **more):
        oidc = {"ISSUER": self.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}
        oidc |= {"ROLES": json.dumps(roles or {})} | more
        return {"KEEPWELL_PUBLIC_URL": origin} | {f"KEEPWELL_OIDC_{name}": value for name, value in oidc.items()}

    def _write(self):
        client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "redirect_uris": self.callbacks}
        public = {"client_id": "public", "token_endpoint_auth_method": "none", "redirect_uris": self.callbacks}
        jwks = {"keys": [key.as_dict(private=True) for key in self.keys]}
        known = {"issuer": self.issuer, "jwks": jwks, "clients": [client, public], "people": self.people}
        self.file.write_text(json.dumps(known))


def settings_from(env):
    with mock.patch.dict(os.environ, env):
        return runpy.run_path(str(HERE.parents[2] / "config/settings.py"))


@contextmanager
def configured(env):
    """This process, as if it had started with these variables."""
    read = settings_from(env)
    issuer_at.cache_clear()
    names = ("OIDC", "PASSWORDS", "MCP_OAUTH", "AUTHENTICATION_BACKENDS", "PUBLIC_URL")
    with override_settings(**{name: read[name] for name in names}):
        yield
