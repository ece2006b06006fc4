"""The drill itself: plant, find, forget, send again, run the jobs, erase and probe."""

import json
from dataclasses import dataclass, field
from typing import Any

from governance.signing import is_signed_by
from memory.job_kinds import CONSOLIDATE
from memory.jobs.queueing import enqueue
from memory.models import Account
from operations.drill.checks import Checks, NotReached, require
from operations.drill.doors import DOORS, Door, Send
from operations.drill.probes import Probes
from operations.drill.shredding import KeptCiphertext
from operations.drill.stage import Stage, body_of, random_word, wait_for
from operations.drill.webhooks import WebhookCheck

# An answer that shows that the request was understood, whether it was replayed or refused.
UNDERSTOOD = {200, 202, 302, 303, 409}
SHUT_OUT = {302, 303, 401, 403, 404, 409, 410}


@dataclass
class Canary:
    door: Door
    word: str
    send: Send
    memories: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        # Not the word itself: a run keeps the keys of its commits until the account is erased.
        return f"drill-{self.door.open.__name__}"


class Drill:
    def __init__(self, stage: Stage, checks: Checks) -> None:
        self.stage, self.that = stage, checks.that
        self.probes, self.webhooks = Probes(stage), WebhookCheck(stage)
        self.canaries: list[Canary] = []
        # The keys of the forgets' commits.
        self.forgets: list[str] = []
        self.report: dict[str, Any] | None = None

    def play(self) -> None:
        neighbours_word = random_word()
        with self.that("plant", "Another account is given a memory that must outlast the rest"):
            self.stage.commit("save", account=self.stage.neighbour, text=f"Stays {neighbours_word}")
        for door in DOORS:
            with self.that("plant", f"{door.name}: its canary is recalled and exported, for its own account alone"):
                self._plant(door)
        memories = [memory for canary in self.canaries for memory in canary.memories]
        kept = KeptCiphertext(self.stage.ref)
        with self.that("plant", "A memory that stays is linked to each canary"):
            anchor = self.stage.commit("save", text=f"Waits for the erasure of {self.stage.canary}")["memory"]
            # So that there is one to forget whichever doors were reached.
            own = self.stage.commit("save", text=f"Is to be shredded, {self.stage.canary}")["memory"]
            kept.keep([*memories, own], anchor)
            self.forgets.append(self.stage.commit("forget", memory=own)["key"])
            for memory in memories:
                self.stage.commit("link", memory=anchor, to=memory)
            require(self._links() == len(memories), "The export lacks a link.")
        for canary in self.canaries:
            with self.that("forget", f"{canary.door.name}: its canary is in no recall, list, history or export"):
                self._forget(canary)
        with self.that("forget", "Today's keys no longer open their ciphertext, as a backup would hold it") as check:
            check.detail = kept.check()
        with self.that("forget", "Each forget has a signed certificate, which holds no canary"):
            self._certificates()
        with self.that("forget", "The links are gone"):
            require(not self._links(), "The export holds one.")
        with self.that("forget", "A forget by description takes an earlier revision and a kept sentence too"):
            self._forget_by_description()
        self._send_again()
        self._probe("probe")
        self._erase()
        self._probe("probe after erasure")
        with self.that("afterwards", "The other account still has its memory"):
            require(self.stage.recall(neighbours_word, account=self.stage.neighbour), "It is not recalled.")
        with self.that("afterwards", "Webhooks are told of the forgets and the erasure, without the canary"):
            self.webhooks.check()

    def _plant(self, door: Door) -> None:
        stage = self.stage
        word = stage.canary + random_word()[-5:]
        canary = Canary(door, word, door.open(stage, f"I live in {word.title()}."))
        status = canary.send(canary.key)
        require(status < 400, f"The door answered {status}.")
        stage.run_jobs()
        for candidate in body_of(stage.get("candidates"))["results"]:
            stage.commit("confirm", candidate=candidate["id"])
        canary.memories = stage.recall(word, mode="keyword")
        if not canary.memories and door.name == "sources" and stage.options.call_model:
            raise NotReached("The language model made no memory of it.")
        require(canary.memories, "Recall by keyword does not find it.")
        self.canaries.append(canary)
        require(stage.recall(word, mode="vector"), "Recall by vector does not find it.")
        require(word in stage.export(), "The export lacks it.")
        require(not stage.recall(word, account=stage.neighbour), "Another account recalls it.")

    def _links(self) -> int:
        return sum(record["record"] == "link" for record in body_of(self.stage.get("export"))["records"])

    def _forget(self, canary: Canary) -> None:
        for memory in canary.memories:
            self.forgets.append(self.stage.commit("forget", memory=memory)["key"])
        self._require_gone(canary)

    def _certificates(self) -> None:
        require(self.forgets, "Nothing was forgotten.")
        for key in self.forgets:
            certificate = body_of(self.stage.get("certificates", key=key))
            require(certificate["status"] == "verified", "One says that the vault still has keys.")
            require(self._is_signed(certificate), "A signature does not hold.")
            require(self.stage.canary not in json.dumps(certificate).lower(), "One holds it.")

    def _is_signed(self, document: dict[str, Any]) -> bool:
        published = body_of(self.stage.request("GET", "/api/v1/signing-keys"))["results"]
        return any(is_signed_by(document, key["public_key"]) for key in published)

    def _forget_by_description(self) -> None:
        stage, word = self.stage, self.stage.canary + random_word()[-5:]
        stage.commit("save", text=f"Was married to {word}")
        contact = stage.commit("save", text=f"Emergency contact is {word}")["memory"]
        stage.commit("replace", memory=contact, revision=1, text="Emergency contact is a neighbour")
        body_of(stage.post("runs", mode="research", user_message=f"Good morning. I saw {word} today."))
        plan = body_of(stage.post("forget-plans", about=word))
        kinds = {item["type"] for item in plan["items"] if item["chosen"]}
        require(kinds == {"memory", "revision", "message"}, "The plan does not choose all three.")
        # The canaries are made of the same letters, and so are near in meaning.
        others = [item["id"] for item in plan["items"] if word not in item["text"]]
        stage.commit("forget_about", plan=plan["id"], spare=others)
        require(word not in stage.export(), "It is in the export.")
        require(stage.get(f"memories/{contact}").status_code == 200, "The corrected memory went too.")

    def _require_gone(self, canary: Canary) -> None:
        stage, word = self.stage, canary.word
        require(not stage.recall(word), "It is recalled.")
        require(word not in json.dumps(body_of(stage.get("memories"))).lower(), "It is listed.")
        for route in (f"memories/{memory}{part}" for memory in canary.memories for part in ("", "/revisions")):
            require((status := stage.get(route).status_code) == 404, f"GET {route} answered {status}, not 404.")
        require(word not in stage.export(), "It is in the export.")

    def _send_again(self) -> None:
        for canary in self.canaries:
            door = canary.door
            how = "under its own key and a new one" if door.unattended else "under its own key"
            with self.that("send again", f"{door.name}: sent again {how}, it stays forgotten"):
                for key in [canary.key, *[f"{canary.key}-new"] * door.unattended]:
                    require((status := canary.send(key)) in UNDERSTOOD, f"The door answered {status}.")
                self.stage.run_jobs()
                self._require_gone(canary)
        with self.that("jobs", "The account's jobs finish, and bring nothing back"):
            for account in Account.objects.filter(id=self.stage.ref):
                enqueue(CONSOLIDATE, account, waking=False)
            self.stage.run_jobs()
            export = self.stage.export()
            back = [canary.door.name for canary in self.canaries if canary.word in export]
            require(not back, f"The export holds the canary of: {', '.join(back)}.")

    def _erase(self) -> None:
        stage, probes = self.stage, self.probes
        with self.that("erase", "Until now the account has a memory, rows and a key"):
            require(stage.recall(stage.canary), "Nothing is recalled.")
            require(probes.tables_with_rows() and probes.has_key(), "The probes find no rows or no key.")
        with self.that("erase", "The erasure is verified, and its report holds no canary"):
            self.report = wait_for("the erasure's report", self._finished_report)
            require(self.report["status"] == "verified", f"Its status is {self.report['status']}.")
            require(stage.canary not in json.dumps(self.report).lower(), "The report holds it.")
        with self.that("erase", "The report is signed by a published key, and an altered copy is not"):
            report = self.report or {}
            require(self._is_signed(report), "The signature does not hold.")
            require(not self._is_signed(report | {"sealed": False}), "An altered copy passes.")
        with self.that("erase", "Every door refuses its canary now"):
            answers = {canary.door.name: canary.send(canary.key) for canary in self.canaries}
            # The forms answer a refusal by leading to a page that tells of it, so the rows below have the last word.
            taking = [f"{name} ({status})" for name, status in answers.items() if status not in SHUT_OUT]
            require(not taking, f"These did not: {', '.join(taking)}.")
        with self.that("erase", "The account takes no write, and gives no recall and no export"):
            writing = stage.post("commits", action="save", text=stage.canary)
            require(writing.status_code == 410, f"A save answered {writing.status_code}, not 410.")
            for response in (stage.post("recall", query=stage.canary), stage.get("export")):
                require(response.status_code == 410, f"A read answered {response.status_code}, not 410.")
        with self.that("erase", "No table has a row of the account, but for the declared stubs"):
            require(not (tables := probes.tables_with_rows()), f"These do: {', '.join(tables)}.")
        with self.that("erase", "The vault has no copy of the account's key"):
            require(not probes.has_key(), "It has one.")

    def _finished_report(self) -> dict[str, Any] | None:
        report: dict[str, Any] = body_of(self.stage.post("erasures", "drill", sealed=True, reference="drill"))
        return report if report["signature"] else None

    def _probe(self, step: str) -> None:
        for place, probe in {
            "any table": self.probes.tables,
            "the planner's statistics": self.probes.statistics,
            "the vault": self.probes.vault,
            "the home's files": self.probes.files,
        }.items():
            with self.that(step, f"No canary can be read in {place}") as check:
                check.detail = probe()
