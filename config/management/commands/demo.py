import secrets
from typing import Any

import httpx
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.management.base import BaseCommand

from config.demo.stage import Stage
from config.demo.story import play
from config.demo.turns import play_turns
from memory import credentials
from memory.models import ApiKey
from memory.recall import embedders

ACTOR = "demo"


class Command(BaseCommand):
    help = (
        "Save, recall, correct, forget, redeliver and play an agent's turns in a new namespace, and check each answer."
    )
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        embedders.download()
        embedders.warm_up()
        namespace = f"demo-{secrets.token_hex(6)}"
        secret = credentials.create_key(namespace, actor=ACTOR, name="demo")
        try:
            self.stdout.write(f"Calling Keepwell's API in this process, in the new namespace {namespace}.")
            with _client(secret) as client:
                stage = Stage(client, self.stdout.write)
                play(stage)
                play_turns(stage)
            self.stdout.write(f"\nAll {stage.checks} checks passed.")
        finally:
            credentials.revoke_key(ApiKey.objects.get(digest=credentials.hash_secret(secret)), ACTOR)
        self.stdout.write("The demo's key is revoked.")


def _client(secret: str) -> httpx.Client:
    host = next((name.lstrip(".") for name in settings.ALLOWED_HOSTS if name != "*"), "localhost")
    return httpx.Client(
        transport=httpx.WSGITransport(WSGIHandler()),
        base_url="http://localhost/api/v1",
        headers={"Authorization": f"Bearer {secret}", "Host": host},
        trust_env=False,
    )
