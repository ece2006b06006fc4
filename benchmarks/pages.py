"""Times every page of the console and of the person's page over HTTP, interleaved with a recall on the same account.

One account is large, and the namespace has many more. Forty of them have a candidate and a dead job. The
pages that need an id or a form are reached as a browser would reach them. The first opening, with nothing cached, is
reported apart.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import django
import httpx
import numpy as np
from bs4 import BeautifulSoup

from benchmarks import sentences
from benchmarks.filler import fill
from benchmarks.harness import Client, print_machine, print_table, require, temporary_folder
from benchmarks.timing import WARM_UP, interleave, timed
from tests.support.servers import Service

NAMESPACE, ACCOUNT = "bench", "large"
CONSOLE = f"/console/ns/{NAMESPACE}/"
WITH_CANDIDATES = 40
PASSWORD = "only for this benchmark"
RECALL = "A recall"
PERSONS_PAGES = ("questions", "remembered", "past", "recent", "conversations", "messages", "earlier", "add", "settings")
Fields = dict[str, str]


def prepare(memories: int, accounts: int) -> None:
    """In a process of its own, on the service's database."""
    from django.db import connection, transaction

    from memory.access.accounts import Address, namespace_named
    from memory.access.locking import lock_for_writing
    from memory.access.policy import change_policy
    from memory.commits.actors import Actor
    from memory.jobs.queueing import finish
    from memory.learning.intake import NewSource, add_source
    from memory.models import Job, JobState

    namespace = namespace_named(NAMESPACE)
    change_policy(namespace, {"learning": "shadow", "merging": "off"}, "benchmark")
    fill(NAMESPACE, ACCOUNT, sentences.memories(memories))
    for number in range(accounts - 1):
        address = Address.of(namespace, f"person-{number}")
        with lock_for_writing(address, generation=1) as account:
            account.pending.audit("filler", "save", "saved")
        if number < WITH_CANDIDATES:
            said = NewSource.model_validate({"account": address.name, "messages": [{"role": "user", "content": "Hi"}]})
            with transaction.atomic():
                source = add_source(Actor(address, "filler"), "dead", said)
                finish(Job.objects.filter(id=source.job_id), JobState.DEAD, "Stopped by the benchmark.")
    connection.cursor().execute("VACUUM ANALYZE")


class Visitor:
    """Finds its way with httpx, and is timed on the same bare connection as the recall."""

    def __init__(self, service: Service, client: Client) -> None:
        self.browser = httpx.Client(base_url=service.url, follow_redirects=True, trust_env=False, timeout=300)
        self.connection = client.connection

    def hidden_fields(self, url: str) -> Fields:
        page = BeautifulSoup(self.browser.get(url).text, "html.parser")
        return {str(each["name"]): str(each.get("value", "")) for each in page.select("input[type=hidden]")}

    def enter(self, link: str, **typed: str) -> None:
        path = httpx.URL(link.strip()).path
        answer = self.browser.post(path, data=self.hidden_fields(path) | typed, follow_redirects=False)
        require(answer.has_redirect_location, "a link did not let the benchmark in")

    def opening(self, url: str, fields: Callable[[int], Fields] | None = None) -> Callable[[int], None]:
        cookies = "; ".join(f"{each.name}={each.value}" for each in self.browser.cookies.jar)
        headers = {"Cookie": cookies, "Content-Type": "application/x-www-form-urlencoded"}

        def open_page(turn: int) -> None:
            self.connection.request("POST" if fields else "GET", url, fields and urlencode(fields(turn)), headers)
            response = self.connection.getresponse()
            if fields and response.status == 302:
                response.read()
                self.connection.request("GET", response.headers["Location"], headers=headers)
                response = self.connection.getresponse()
            require(response.read() and response.status == 200, f"{url} answered {response.status}")

        return open_page


def pages(service: Service, client: Client, questions: list[str]) -> dict[str, Callable[[int], None]]:
    for number, text in enumerate(sentences.memories(2 * WITH_CANDIDATES)):
        said = text.replace(".", " again.")
        proposal = {"decision": "defer", "text": said, "kind": "fact", "quote": said}
        body = {"messages": [{"role": "user", "content": said}], "proposals": [proposal]}
        client.post("candidates", {"account": ACCOUNT if number % 2 else f"person-{number // 2}", **body}, said[:200])
    window = {"action": "save", "valid_from": "2020-01-01", "valid_until": "2021-01-01"}
    for number in range(WITH_CANDIDATES):
        client.post("commits", {"account": ACCOUNT, "text": f"Was on trip {number}", **window}, f"trip-{number}")
    report = client.post("erasures", {"account": "erased", "sealed": True}, "erase")["id"]
    memory = client.recall(ACCOUNT, questions[0])[0]["id"]

    staff, person = Visitor(service, client), Visitor(service, client)
    staff.enter(service.run("staff", "owner").stdout, username="owner", password1=PASSWORD, password2=PASSWORD)
    person.enter(client.post("portal-links", {"account": ACCOUNT})["url"])
    theirs, own = staff.hidden_fields(f"{CONSOLE}accounts"), person.hidden_fields("/me/settings")
    account = staff.browser.post(f"{CONSOLE}accounts", data=theirs | {"account": ACCOUNT}).url.path
    question = person.browser.get("/me/questions").text.partition("/me/questions/")[2][:36]
    trial = theirs | {"account": ACCOUNT, "mode": "hybrid", "run": "research"}
    menu = BeautifulSoup(staff.browser.get(f"{CONSOLE}keys").text, "html.parser").select("nav a")
    console = {
        **{link.get_text().lower(): staff.opening(str(link["href"])) for link in menu},
        "an account": staff.opening(account),
        "search": staff.opening(account, lambda turn: theirs | {"query": questions[turn]}),
        "older memories": staff.opening(f"{account}?page=100"),
        "a search with many matches": staff.opening(account, lambda _: theirs | {"query": "kay", "status": "active"}),
        "a filter that matches nothing": staff.opening(account, lambda _: theirs | {"status": "faded"}),
        "timeline": staff.opening(f"{account}timeline"),
        "timeline of every memory": staff.opening(f"{account}timeline?everything=on"),
        "a memory": staff.opening(f"{account}memories/{memory}/"),
        "forget": staff.opening(f"{account}memories/{memory}/forget"),
        "a query in the playground": staff.opening(
            f"{CONSOLE}playground", lambda turn: trial | {"query": questions[turn]}
        ),
        "erase": staff.opening(f"{account}erase"),
        "a report": staff.opening(f"{CONSOLE}erasures/{report}"),
    }
    topic = BeautifulSoup(person.browser.get("/me/").text, "html.parser").select(".topics a")[0]
    asked = (
        person.browser.post("/me/search", data=own | {"words": each}, follow_redirects=False) for each in questions
    )
    searches = [person.opening(answer.headers["Location"]) for answer in asked]
    persons = {
        "home": person.opening("/me/"),
        **{name: person.opening(f"/me/{name}") for name in PERSONS_PAGES},
        "a topic": person.opening(str(topic["href"])),
        "search": lambda turn: searches[turn](turn),
        "change": person.opening(f"/me/items/{memory}"),
        "reword": person.opening(f"/me/questions/{question}"),
        "forget": person.opening(f"/me/forget?item={memory}"),
        "erase": person.opening("/me/erase"),
    }
    sites = {"Console": console, "Person": persons}
    return {f"{site}: {name}": page for site, found in sites.items() for name, page in found.items()}


def measure(home: Path, memories: int, accounts: int, calls: int) -> None:
    questions = sentences.questions(WARM_UP + calls + 1)
    with Service(home) as service:
        key = service.create_key(NAMESPACE, "read,write,govern")
        filler = [
            sys.executable,
            "-m",
            "benchmarks.pages",
            "--fill",
            f"--memories={memories}",
            f"--accounts={accounts}",
        ]
        subprocess.run(filler, env=service.env | {"DJANGO_SETTINGS_MODULE": "config.settings"}, check=True)
        with closing(Client(service.port, key)) as client:
            operations = pages(service, client, questions)
            operations[RECALL] = lambda turn: require(client.recall(ACCOUNT, questions[turn]), "a recall found nothing")
            # The service has dropped the connection if it sat idle for that long.
            client.close()
            first = {name: timed(operation, -1) for name, operation in operations.items()}
            times = interleave(operations, calls)
    rows = []
    for name, samples in times.items():
        p50, p95 = np.percentile(samples, [50, 95])
        rows.append((name, f"{first[name]:.0f}", f"{p50:.1f}", f"{p95:.1f}", f"{p50 / np.median(times[RECALL]):.1f}"))
    size = f"{memories:,} memories, {accounts:,} accounts"
    print_table((size, "First, ms", "p50, ms", "p95, ms", "p50 against a recall"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000, help="in the large account")
    parser.add_argument("--accounts", type=int, default=10_000)
    parser.add_argument("--calls", type=int, default=50, help="timed openings of each page")
    parser.add_argument("--fill", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.calls < 1 or min(options.memories, options.accounts) <= WITH_CANDIDATES:
        parser.error(f"--calls must be at least 1, and --memories and --accounts more than {WITH_CANDIDATES}")
    if options.fill:
        django.setup()
        prepare(options.memories, options.accounts)
        return
    print_machine()
    with temporary_folder() as home:
        measure(home, options.memories, options.accounts, options.calls)


if __name__ == "__main__":
    main()
