import os
import secrets
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand

from config.demo import seed as seeding
from config.demo.cast import DRAGON
from config.demo.stage import Stage, in_process
from config.demo.story import play
from config.demo.turns import play_turns
from governance.console.staff import invite
from governance.portal.links import create_link
from memory import credentials
from memory.accounts import Address
from memory.models import ApiKey
from memory.recall import embedders

ACTOR = "demo"


class Command(BaseCommand):
    help = (
        "Save, recall, correct, forget, redeliver and play an agent's turns in a new namespace, and check each answer."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--seed", action="store_true", help="fill a new namespace with fictional accounts, and link to both pages"
        )

    def handle(self, *args: Any, seed: bool, **options: Any) -> None:
        embedders.download()
        embedders.warm_up()
        if seed:
            self._seed()
        else:
            self._play()

    def _seed(self) -> None:
        namespace = seeding.seed()
        origin = settings.PUBLIC_URL or f"http://127.0.0.1:{os.environ.get('KEEPWELL_PORT') or 8000}"
        url, expires_at = create_link(Address.of(namespace, DRAGON), ACTOR, origin)
        self.stdout.write(f"Filled the new namespace {namespace.name} with fictional accounts.")
        self.stdout.write(f"With `keepwell serve` running at {origin}:\n\n")
        self.stdout.write(f"The person's page (works once, until {expires_at:%H:%M} UTC):\n  {url}")
        if not User.objects.exists():
            self.stdout.write(f"Create the first staff account (works once):\n  {origin}{invite(None, '', ACTOR)}")
        self.stdout.write(f"The console:\n  {origin}/console/ns/{namespace.name}/")

    def _play(self) -> None:
        namespace = f"demo-{secrets.token_hex(6)}"
        secret = credentials.create_key(namespace, actor=ACTOR, name="demo")
        try:
            self.stdout.write(f"Calling Keepwell's API in this process, in the new namespace {namespace}.")
            with in_process(secret) as client:
                stage = Stage(client, self.stdout.write)
                play(stage)
                play_turns(stage)
            self.stdout.write(f"\nAll {stage.checks} checks passed.")
        finally:
            credentials.revoke_key(ApiKey.objects.get(digest=credentials.hash_secret(secret)), ACTOR)
        self.stdout.write("The demo's key is revoked.")
