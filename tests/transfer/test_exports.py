"""The particulars of each assistant's export."""

import io
import json
import re
import zipfile
from datetime import UTC, datetime

import pyrage
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge_assistant import InputError, finish_imports, import_file, list_imports
from edge_assistant.transfer import json_items
from edge_assistant.transfer.report import Report


def said(memory):
    return [message.text for message in memory.store.chats.where("true ORDER BY id")]


def save(memory, path):
    return import_file(memory, path, learn=False)


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return file.getvalue()


def marker(kind, *arguments):
    return "\ue200" + "\ue202".join([kind, *arguments]) + "\ue201"


def test_saving_runs_no_model_and_the_rest_can_follow(memory, write, conversation, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(memory, "learner", None)
        report = save(memory, write("export.json", [conversation("a", "I keep bees.", title="Bees")]))
    assert (report.messages, memory.facts(), list_imports(memory)[0].unfinished) == (1, [], 1)
    finish_imports(memory)
    assert ("bees" in memory.facts()[0].text, list_imports(memory)[0].unfinished) == (True, 0)


def test_chatgpts_widgets_keep_their_names(memory, write, conversation):
    town, lamp = marker("entity", '["city","Ghent","in Belgium"]'), marker("product_entity", '["turn0product1","Lumo"]')
    shelf = marker("products", '{"selections":[["turn0product2","Arc 2"],["turn0product3","Halo"]]}')
    reply = f"\ue203In {town}\ue204 buy {lamp}, or {shelf}. {marker('cite', 'turn0search1')}{marker('hologram')}"
    report = save(memory, write("export.json", [conversation("a", "Which lamp?", reply)]))
    assert said(memory)[1] == "In Ghent buy Lumo, or Arc 2, Halo."
    assert "1 block: of an unknown kind (hologram)" in report.describe()


def test_a_zip_within_a_zip(memory, write, conversation):
    inner = zipped({"conversations-000.json": [conversation("a", "Hello")]})
    save(memory, write("portal.zip", zipped({"Activity/Conversations_1.zip": inner, "Activity/Files_1.zip": b"x"})))
    assert said(memory) == ["Hello"]


@pytest.mark.parametrize("updated", [None, 1_500_000_000])
def test_an_undated_chat_replaces_no_newer_fact(memory, write, conversation, updated):
    memory.add("I live in York.", datetime(2019, 1, 1, tzinfo=UTC))
    entry = conversation("a", "I live in Leeds.") | {"create_time": None, "update_time": updated}
    entry["mapping"]["1"]["message"]["create_time"] = None
    report = import_file(memory, write("export.json", [entry]))
    assert [fact.text for fact in memory.facts()] == ["I live in York."]
    assert ("had no date" in report.describe()) == (updated is None)


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.lists(st.sampled_from(["\ud83d", "\udeb2", "\\", "ud83d", "é", "a"])).map("".join)), st.integers(6, 20)
)
def test_half_an_emoji_is_dropped_wherever_a_chunk_ends(monkeypatch, texts, size):
    monkeypatch.setattr(json_items, "_CHUNK", size)
    written = json.dumps(texts)
    expected = [re.sub("[\ud800-\udfff]", "", text) for text in json.loads(written)]
    assert list(json_items.items(io.BytesIO(written.encode()), Report(), lambda *_: None, 0)) == expected


def test_claudes_voice_notes_are_read_and_the_rest_is_reported(memory, write):
    blocks = [{"type": "voice_note", "text": "Spoken"}, {"type": "thinking"}, {"type": "scent"}]
    chats = [{"uuid": "x", "chat_messages": [{"sender": "human", "content": blocks}]}]
    lines = save(memory, write("claude.zip", zipped({"conversations.json": chats, "memories.json": []}))).describe()
    assert said(memory) == ["Spoken"]
    assert "1 block: of an unknown kind (scent)" in lines
    assert "Claude's memories" in lines


def mem0(text, updated=None):
    return {"results": [{"id": "7", "memory": text, "created_at": "2022-01-05T10:00:00Z", "updated_at": updated}]}


@pytest.mark.parametrize("order", [1, -1])
def test_a_changed_memory_replaces_its_earlier_version(memory, write, order):
    files = [write("old.json", mem0("Drives a Skoda")), write("new.json", mem0("Sold the car", "2025-06-01T10:00:00Z"))]
    assert [import_file(memory, file).facts for file in files[::order] * 2] == [1, 1, 0, 0]
    (fact,) = memory.facts()
    assert ("the car" in fact.text, fact.said_at.year, len(memory.history(fact.id))) == (True, 2025, 2)
    memory.forget(fact.id)
    assert [import_file(memory, file).facts for file in files] == [0, 0]


@pytest.mark.parametrize(
    ("page", "warns"), [({"count": 1, "next": None}, False), ({"count": 9}, True), ({"next": "2"}, True)]
)
def test_one_page_of_a_dump_is_named(memory, write, page, warns):
    assert ("one page" in import_file(memory, write("page.json", mem0("Keeps bees") | page)).describe()) == warns


@pytest.mark.parametrize("wrapped", [True, False])
def test_open_webui(memory, write, wrapped):
    thinking = '<details type="reasoning" done="true">\n<summary>Thought</summary>\nHmm.\n</details>\n'
    turns = [("a", None, "user", "Hi"), ("b", "a", "assistant", f"{thinking}One"), ("c", "a", "assistant", "Two")]
    keys = ("id", "parentId", "role", "content")
    messages = {turn[0]: dict(zip(keys, turn, strict=True), timestamp=1_700_000_000) for turn in turns}
    chat = {"title": "Greeting", "history": {"currentId": "b", "messages": messages}}
    file = write("chat-export.json", [{"id": "x", "chat": chat} if wrapped else chat])
    assert [save(memory, file).messages for _ in range(2)] == [2, 0]
    assert said(memory) == ["Hi", "One"]
    assert (memory.chats()[0].title, memory.chats()[0].started_at.timestamp()) == ("Greeting", 1_700_000_000)


def test_gemini(memory, write):
    def activity(title, time, html=None, header="Gemini Apps"):
        return {
            "header": header,
            "title": title,
            "time": f"2025-03-{time}:00Z",
            "safeHtmlItem": html and [{"html": html}],
        }

    log = [
        activity("Prompted Later", "09T08:00"),
        activity("Prompt: Encore", "01T10:05", "<p>Oui</p>"),
        activity("Used an Assistant feature", "01T10:02"),
        activity("Searched for tides", "01T10:01", header="Search"),
        activity("Prompted Tea: milk?", "01T10:00", "<p>Salt &amp; <b>sugar</b></p><ul><li>No</li></ul>"),
    ]
    save(memory, write("MyActivity.json", log[1:]))
    report = save(memory, write("takeout.zip", zipped({"Takeout/My Activity/Gemini Apps/MyActivity.json": log})))
    assert said(memory) == ["Tea: milk?", "Salt & **sugar**\n\n- No", "Encore", "Oui", "Later"]
    assert (len(memory.chats()), report.messages) == (2, 1)
    assert "other than a prompt" in report.describe()


def test_gemini_in_another_language(memory, write):
    entry = {"header": "Applications Gemini", "time": "2025-03-01T10:00:00Z", "safeHtmlItem": [{"html": "Oui"}]}
    save(memory, write("MonActivité.json", [entry | {"title": "Demandé Il pleut ?"}]))
    assert said(memory) == ["Demandé Il pleut ?", "Oui"]


def test_a_title_that_gives_a_secret_away_is_cleared(memory, write, conversation):
    entry = conversation("a", "My wifi password is Tulip-4471.", title="Password Tulip-4471")
    import_file(memory, write("export.json", [entry]))
    assert "4471" not in memory.chats()[0].title


def test_too_much_work_is_not_called_a_wrong_passphrase(memory, write):
    sealed = re.sub(rb" \d+\n", b" 30\n", pyrage.passphrase.encrypt(b"x", "sesame"), count=1)
    with pytest.raises(InputError, match="more work"):
        import_file(memory, write("backup.age", sealed), passphrase="sesame")
