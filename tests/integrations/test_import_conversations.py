import json
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from integrations.imports import conversations
from memory.access import accounts
from memory.access.accounts import Address
from memory.access.locking import lock
from memory.base.errors import Invalid
from memory.learning.expiry import LOST
from memory.learning.sources import let_go
from memory.models import Job, Source, SourceMessage, SourceStatus
from tests.integrations.import_files import (
    ADA,
    MAY,
    claude_conversation,
    claude_message,
    gpt_conversation,
    gpt_message,
    held,
    zipped,
)
from tests.memory.helpers import ref_of
from tests.memory.learning.conftest import learning  # noqa: F401
from tests.memory.learning.helpers import BEES, CELLO, candidates, kept_texts, work
from tests.support.agents import ok
from tests.support.runs import set_policy

pytestmark = pytest.mark.usefixtures("learning")
CLAUDES_ZIP = {
    "conversations.json": [claude_conversation("c", claude_message("1", "human", BEES))],
    "memories.json": [{"conversations_memory": "Runs a depot.", "account_uuid": "a-1"}],
    "users.json": [{"uuid": "a-1"}],
    "projects/p.json": {"docs": [{"content": "An upload"}]},
}


def chats(*each):
    return json.dumps(each)


def sources(agent):
    return Source.objects.filter(account=ref_of(agent)).order_by("id")


def switch(agent, **switches):
    ok(agent.request("PATCH", "/account", json={"account": agent.account, **switches}))


def test_an_old_conversation_is_learned_from_once_with_its_own_times(agent, bring):
    set_policy(agent, keep_conversations=True, keep_replies=True)
    file = chats(gpt_conversation("c", BEES, gpt_message("assistant", "I live in Rome.", at=MAY + timedelta(hours=1))))

    assert bring(agent, file, *ADA, "--dry-run").counts == {"added": 1}
    assert accounts.find(ref_of(agent)) is None
    done = bring(agent, file, *ADA)

    (source,) = sources(agent)
    assert "1/1" in done.progress
    assert source.expires_at > timezone.now() + timedelta(days=29)
    assert Job.objects.get(id=source.job_id).queue == "bulk"
    work(agent)
    assert [(each.text, each.role, each.trust, each.observed_at) for each in held(agent)] == [
        (BEES, None, "automatic", "2025-05-01T09:00:00Z"),
        (BEES, "user", "automatic", "2025-05-01T09:00:00Z"),
        ("I live in Rome.", "assistant", "automatic", "2025-05-01T10:00:00Z"),
    ]
    before = agent.get("/export").content
    assert bring(agent, file, *ADA).counts == bring(agent, file, *ADA, "--dry-run").counts == {"already there": 1}
    assert agent.get("/export").content == before


@pytest.mark.parametrize("leaf", [{}, {"current_node": None}])
def test_only_what_the_person_said_on_chatgpts_last_branch_is_taken(agent, bring, leaf):
    picture, aloud = {"content_type": "image_asset_pointer"}, {"content_type": "audio_transcription", "text": "Aloud"}
    conversation = gpt_conversation(
        "c",
        gpt_message("system", "System", at=None),
        gpt_message("user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        gpt_message("user", "Instructions", content_type="user_editable_context"),
        gpt_message("user", picture, "Beside a picture", content_type="multimodal_text", at=None),
        gpt_message("assistant", "To a tool", recipient="bio"),
        gpt_message("tool", "From a tool"),
        gpt_message("user", aloud, content_type="multimodal_text"),
        **leaf,
    )
    earlier = gpt_message("user", "Edited away", at=MAY - timedelta(minutes=1))
    conversation["mapping"]["other"] = {"parent": "c-6", "message": earlier}
    marked = [gpt_conversation(mark, mark, **{mark: True}) for mark in ("is_archived", "is_do_not_remember")]
    circle = gpt_conversation("o", "Round")
    circle["mapping"]["o-0"]["parent"] = "o-1"

    done = bring(agent, chats(conversation, *marked, circle), *ADA)

    assert (done.counts, done.failed) == ({"added": 1, "skipped": 2, "rejected": 1}, True)
    assert kept_texts(agent) == ["Beside a picture", "Aloud"]
    assert set(SourceMessage.objects.filter(account=ref_of(agent)).values_list("observed_at", flat=True)) == {MAY}


def test_only_what_the_person_said_on_claudes_last_branch_is_taken(agent, bring):
    blocks = [{"type": "tool_result", "text": "From a tool"}, {"type": "text", "text": "Second try"}]
    conversation = claude_conversation(
        "c",
        claude_message("1", "human", "First", content=[], attachments=[{"extracted_content": "An upload"}]),
        claude_message("2", "assistant", "Reply", parent_message_uuid="1"),
        claude_message("3", "human", "Edited away", parent_message_uuid="2"),
        claude_message("4", "human", "From a tool. Second try", parent_message_uuid="2", content=blocks),
    )

    bring(agent, chats(conversation), *ADA)

    assert kept_texts(agent) == ["First", "Second try"]


@pytest.mark.parametrize("is_nested", [False, True])
def test_chatgpts_zip_is_read_without_its_attachments(agent, bring, is_nested):
    file = zipped(
        {
            "out/conversations-000.json": [gpt_conversation("a", BEES, title="Cut \udc1d")],
            "out/conversations-001.json": [gpt_conversation("b", CELLO)],
            "out/conversations-002.json": [],
            "out/message_feedback.json": [{"id": "f", "user_id": "user-1", "content": "{}"}],
            "out/file-1-notes.md": "- An upload",
            "out/chat.html": "<p>",
            "__MACOSX/out/._conversations-000.json": b"\0\5",
        }
    )

    done = bring(agent, zipped({"Activity/chats.zip": file, "README.txt": "Hi"}) if is_nested else file, *ADA)

    assert done.counts == {"added": 2}
    assert (kept_texts(agent), agent.list()) == ([BEES, CELLO], [])


def test_a_namespace_that_does_not_learn_takes_no_conversation_and_says_so(agent, bring):
    set_policy(agent, learning="disabled")

    with pytest.raises(Invalid, match="does not learn"):
        bring(agent, chats(gpt_conversation("c", BEES)), *ADA, "--dry-run")
    with pytest.raises(CommandError, match="does not learn"):
        bring(agent, zipped(CLAUDES_ZIP), *ADA)
    assert (agent.list(), sources(agent).count()) == (["Runs a depot."], 0)

    set_policy(agent, learning="shadow")
    assert bring(agent, zipped(CLAUDES_ZIP), *ADA).counts == {"added": 1, "already there": 1}


def test_a_newer_export_adds_only_the_new_messages(agent, bring):
    bring(agent, chats(gpt_conversation("c", BEES)), *ADA)

    assert bring(agent, chats(gpt_conversation("c", BEES, CELLO)), *ADA).counts == {"added": 1}
    assert kept_texts(agent) == [BEES, CELLO]


def test_a_conversation_past_the_limits_of_a_source_becomes_several(agent, bring, monkeypatch):
    monkeypatch.setattr(conversations, "SOURCE_MESSAGES", 2)
    texts = [f"Message {n}" for n in range(5)]

    done = bring(agent, chats(gpt_conversation("c", *texts, "a" * 200_001)), *ADA)

    assert (kept_texts(agent), sources(agent).count()) == (texts, 3)
    assert "line 1, row 1: added: messages over 200,000 characters are left out: 1." in done.lines


def test_what_was_forgotten_does_not_return_and_older_messages_only_make_candidates(agent, bring):
    bring(agent, chats(gpt_conversation("a", BEES)), *ADA)
    work(agent)
    (bees,) = held(agent)
    agent.forget(bees.id)

    bring(agent, chats(gpt_conversation("fresh", BEES, CELLO)), *ADA)
    work(agent)

    assert (agent.list(), kept_texts(agent)) == ([], [CELLO])
    assert [(each.text, each.reason) for each in candidates(agent)] == [(CELLO, "before_a_forget")]


def test_a_muted_subject_is_not_kept(agent, bring):
    plan = ok(agent.post("/forget-plans", about="bees"))
    ok(agent.commit("forget_about", plan=plan.id, mute=True, about="bees"))

    done = bring(agent, chats(gpt_conversation("a", BEES), gpt_conversation("b", CELLO)), *ADA)

    assert (done.counts, kept_texts(agent)) == ({"added": 1, "skipped": 1}, [CELLO])


def test_what_was_said_during_a_pause_stays_out_and_an_import_during_one_bars_nothing(agent, bring):
    switch(agent, learning=True)
    switch(agent, learning=False)
    file = chats(gpt_conversation("c", BEES, gpt_message("user", CELLO, at=timezone.now())))
    assert bring(agent, file, *ADA).counts == {"skipped": 1}
    switch(agent, learning=True)

    bring(agent, file, *ADA)

    assert kept_texts(agent) == [BEES]


def test_a_conversation_does_not_undo_an_erasure(agent, bring):
    undated = gpt_conversation("u", gpt_message("user", CELLO, at=None), create_time=None)
    file = chats(gpt_conversation("c", BEES), undated)
    assert bring(agent, file, *ADA).counts == {"added": 2}
    ok(agent.post("/erasures", "gone", sealed=False))

    assert bring(agent, file, *ADA).counts == {"skipped": 2}
    assert not accounts.find(ref_of(agent)).has_key


def test_a_lost_source_is_brought_again_and_a_deleted_one_is_not(agent, bring):
    file = chats(gpt_conversation("a", BEES), gpt_conversation("b", CELLO))
    bring(agent, file, *ADA)
    lost, deleted = sources(agent)
    with lock(Address.named(agent.namespace, "ada")) as account:
        let_go(account, sources(agent).filter(id=lost.id), SourceStatus.DEAD, LOST)
    assert agent.request("DELETE", f"/sources/{deleted.id}", params={"account": "ada"}).is_success

    assert bring(agent, file, *ADA).counts == {"added": 1, "skipped": 1}
    assert bring(agent, file, *ADA).counts == {"already there": 1, "skipped": 1}
    assert kept_texts(agent) == [BEES]
