"""Measures, through HTTP, how often the configured proposer learns from a stated preference and from a question.

It uses the model that KEEPWELL_LLM_URL and KEEPWELL_LLM_MODEL name, at two calls for each item, or else the built-in
proposer.
"""

import argparse
import json
import os
import time
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

import httpx

from benchmarks.harness import Json, print_table, require, temporary_folder
from tests.support.servers import Service

SIDES = {"preference": "Stated preferences", "question": "Questions"}
PATIENCE_SECONDS = 900


def call(api: httpx.Client, method: str, route: str, **options: Any) -> Json:
    response = api.request(method, route, **options)
    require(response.is_success, f"{route} answered {response.status_code}: {response.text[:300]}")
    return response.json()


def learn(api: httpx.Client, texts: list[str]) -> list[Json]:
    """The source of each text once it has ended. Each has an account to itself, so that none is a repeat."""
    handed = {}
    for text in texts:
        body = {"account": (account := uuid.uuid4().hex), "messages": [{"role": "user", "content": text}]}
        handed[account] = call(api, "POST", "/sources", json=body, headers={"Idempotency-Key": "1"})["id"]
    return [ended(api, account, id) for account, id in handed.items()]


def ended(api: httpx.Client, account: str, id: str) -> Json:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (source := call(api, "GET", f"/sources/{id}", params={"account": account}))["status"] == "pending":
        require(time.monotonic() < deadline, f"a source stayed pending ({source['reason']})")
        time.sleep(0.2)
    return source


def row(name: str, sources: list[Json]) -> tuple[object, ...]:
    learned = sum(source["counts"]["held"] > 0 for source in sources)
    discarded = Counter(each["reason"] for s in sources for each in s["outcomes"] if each["outcome"] == "discarded")
    reasons = ", ".join(f"{count} {reason}" for reason, count in discarded.most_common()) or "0"
    dead = sum(source["status"] == "dead" for source in sources)
    return name, len(sources), f"{learned} ({learned / len(sources):.1%})", reasons, dead


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefeval", type=Path, help="explicit_preference of amazon-science/PrefEval, as one list")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth item")
    options = parser.parse_args()
    try:
        items = json.loads(options.prefeval.read_bytes())[:: options.every]
        texts = {side: [item[side] for item in items] for side in SIDES}
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read the data ({type(error).__name__}: {error})")
    require(items, "the file has no items")

    model = {name: value for name, value in os.environ.items() if name.startswith("KEEPWELL_LLM_")}
    with temporary_folder() as home, Service(home, model) as service:
        headers = {"Authorization": f"Bearer {service.create_key('bench', 'read,write,govern')}"}
        with httpx.Client(base_url=f"{service.url}/api/v1", headers=headers, timeout=60, trust_env=False) as api:
            call(api, "PATCH", "/namespace", json={"learning": "shadow"})
            sources = {side: learn(api, texts[side]) for side in SIDES}
    print("Proposer:", ", ".join({source["proposer"] for each in sources.values() for source in each} - {None}))
    heading = ("PrefEval", "Messages", "With a candidate", "Proposals discarded", "Dead")
    print_table(heading, [row(name, sources[side]) for side, name in SIDES.items()])


if __name__ == "__main__":
    main()
