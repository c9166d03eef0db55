import io
import json
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge_assistant import Memory
from edge_assistant.errors import InputError
from edge_assistant.transfer import json_items
from edge_assistant.transfer.importing import import_file
from edge_assistant.transfer.ledger import list_imports, undo_import
from edge_assistant.transfer.report import Report

SAMPLES = Path(__file__).parents[3] / "shared" / "data" / "exports"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="The sample exports are not beside the checkout.")


def said(memory, role=None):
    return [m.text for m in memory.store.chats.where("role = coalesce(?, role) ORDER BY id", role)]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return file.getvalue()


@needs_samples
def test_chatgpt_follows_the_true_branch_and_keeps_dates(memory):
    report = import_file(memory, SAMPLES / "chatgpt_librechat" / "chatgpt-tree.json")
    assert said(memory, "user") == ["hi there", "hi again", "tell me a joke"]
    assert len(said(memory, "assistant")) == 3
    assert memory.store.chats.where("true")[0].said_at == datetime.fromtimestamp(1714585031.150442, UTC)
    assert memory.chats()[0].title == "Assist user with summary"
    assert "Skipped 5 messages: on a branch" in report.describe()


@needs_samples
@pytest.mark.parametrize(
    ("name", "messages"),
    [
        ("chatgpt_librechat/chatgpt-export.json", 10),
        ("chatgpt_single/seoul-weather-early-october.json", 2),
        ("chatgpt_single/csv-data-analysis-insights.json", 2),
        ("claude/conversations.json", 2),
    ],
)
def test_only_the_visible_conversation_is_imported_and_only_once(memory, records, name, messages):
    assert import_file(memory, SAMPLES / name).messages == messages
    assert not any(hidden in text for text in said(memory) for hidden in ("mclick", "†", "respond warmly"))
    before = records(memory)
    assert import_file(memory, SAMPLES / name).describe().startswith("Nothing new")
    assert records(memory) == before


@needs_samples
def test_mem0_gives_the_users_own_memories_with_their_dates(memory):
    report = import_file(memory, SAMPLES / "mem0" / "mem0_raw_dump.json")
    facts = memory.store.facts.where("true ORDER BY time")
    assert len(facts) == 2
    assert "name" in facts[0].text
    assert facts[0].said_at == datetime(2026, 8, 4, 10, 39, 26, 532655, UTC)
    assert "said by the assistant" in report.describe()


def test_claude_follows_the_last_branch(memory, write):
    turns = [("a", None, "human", "Hi"), ("b", "a", "assistant", "One"), ("c", "a", "assistant", "Two")]
    messages = [dict(zip(("uuid", "parent_message_uuid", "sender", "text"), turn, strict=True)) for turn in turns]
    import_file(memory, write("conversations.json", [{"uuid": "x", "chat_messages": messages}]))
    assert said(memory) == ["Hi", "Two"]


def test_a_sharded_zip_teaches_only_the_users_words(memory, write, conversation):
    members = {
        "export/conversations-001.json": [conversation("b", "Thanks!", "I have a sister called Maud.")],
        "export/conversations-000.json": [conversation("a", "I live in Leeds.", "Nice.")],
        "export/shared_conversations.json": [conversation("c", "Unread")],
    }
    report = import_file(memory, write("export.zip", zipped(members)))
    assert (report.chats, report.messages, report.facts) == (2, 4, 1)
    (fact,) = memory.facts()
    assert "Leeds" in fact.text
    assert fact.said_at.timestamp() == 1_600_000_001


def test_a_later_export_adds_only_what_is_new_and_nothing_forgotten(memory, write, conversation):
    texts = ["I live in Leeds.", "Nice.", "Hello again", "Hello."]
    import_file(memory, write("first.json", [conversation("a", *texts[:3])]))
    memory.forget(memory.facts()[0].id)
    report = import_file(memory, write("second.json", [conversation("a", *texts)]))
    assert (report.chats, report.messages, memory.facts()) == (0, 1, [])
    assert said(memory)[-2:] == texts[2:]
    assert "Leeds" not in str(said(memory))


def test_odd_conversations_are_skipped_or_read(memory, write, conversation):
    spoken = conversation("a", "")
    spoken["mapping"]["1"]["message"]["content"]["parts"] = [{"asset_pointer": "x"}, {"text": "Said aloud"}]
    looped = conversation("b", "Looped", "Yes")
    looped["mapping"]["1"]["parent"] = "2"
    endless = conversation("c", "No current node", time=1e300) | {"current_node": None, "title": 7}
    entries = [spoken, looped, endless, conversation("d", "x" * 200_001), {"mapping": [1]}, None]
    lines = import_file(memory, write("odd.json", entries)).describe()
    assert said(memory, "user") == ["Said aloud", "Looped", "No current node"]
    assert "1 message: longer than" in lines
    assert "2 items: damaged" in lines


def test_a_stopped_import_lets_chat_go_on_and_resumes(memory, home, write, conversation, monkeypatch):
    monkeypatch.setattr("edge_assistant.memory.learning._BATCH", 2)
    file = write("export.json", [conversation(n, f"Question {n}?", "Answer.") for n in range(1, 5)])

    def stop(done, total):
        if memory.store.db.value("SELECT count(*) FROM messages WHERE learned"):
            with Memory.open(home) as chatting:
                chatting.observe("Hello")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_file(memory, file, progress=stop)
    assert [one.unfinished for one in list_imports(memory)] == [2]
    import_file(memory, file)
    assert [(one.messages, one.unfinished) for one in list_imports(memory)] == [(8, 0)]


def test_batches_learn_what_single_messages_do_in_fewer_commits(memory, other, write, conversation, monkeypatch):
    texts = ["I live in Leeds.", "What is a monad?", "Thanks!", "I live in York.", "I live in York.", "Thanks!"]
    texts += ["My password is hunter2!x9.", "I keep bees and I play the oboe.", "Why is the sky blue?"]
    entries = [conversation(n, text, time=1_600_000_000 - n) for n, text in enumerate(reversed(texts), 1)]
    file, outcomes, commits = write("export.json", entries), [], []
    for folder, size in ((memory, 32), (other, 1)):
        monkeypatch.setattr("edge_assistant.memory.learning._BATCH", size)
        import_file(folder, file)
        queries = ["SELECT text, message_id, replaced_by FROM facts", "SELECT id, hidden, learned FROM messages"]
        queries += [f"SELECT * FROM {table}" for table in ("mentions", "fact_entries", "passage_entries")]
        outcomes.append([[tuple(row) for row in folder.store.db.rows(sql)] for sql in queries])
        commits.append(int.from_bytes(folder.store.db.path.read_bytes()[24:28]))  # SQLite's count of changes.
    assert outcomes[0] == outcomes[1]
    assert [fact.text for fact in memory.facts() if "live" in fact.text] == ["I live in York."]
    assert commits[0] <= commits[1] - 4


def test_undoing_erases_every_byte_and_allows_importing_again(memory, home, write, conversation):
    own = memory.add("I keep bees.")
    file = write("export.json", [conversation("a", "I live in Zorblatt.", "Zorblatt is nice.", title="Zorblatt")])
    report = import_file(memory, file)
    memory.store.facts.replace(own.id, memory.facts()[0].id)
    memory.store.chats.add_message(memory.chats()[0].id, "user", "Hello", datetime.now(UTC))
    undone = undo_import(memory, report.import_id)
    assert (undone.messages, undone.facts) == (2, 1)
    assert (memory.facts(), said(memory), list_imports(memory)) == ([own], ["Hello"], [])
    assert not any(b"zorblat" in path.read_bytes().lower() for path in home.iterdir())
    assert import_file(memory, file).messages == 2


def test_undoing_keeps_a_fact_that_the_user_said_again(memory, write, conversation):
    report = import_file(memory, write("export.json", [conversation("a", "I live in Leeds.")]))
    memory.observe("I live in Leeds.")
    undo_import(memory, report.import_id)
    (fact,) = memory.facts()
    assert [message.id for message in memory.store.chats.where("true")] == [fact.message_id]


BAD = {
    "nested.json": (lambda good: b"[" * 1_000_000, "nested"),
    "cut.json": (lambda good: b"[" + good + b"," + good[:40], "not whole"),
    "string.json": (lambda good: b'["' + b"a" * (3 << 20), "too large"),
    "values.json": (lambda good: b"[[" + b"{}," * 20_000, "too large"),
    "digits.json": (lambda good: good.replace(b"1600000000", b"9" * 5000), "too long"),
    "MyActivity.html": (lambda good: b"<html>", "choose JSON"),
    "takeout.zip": (lambda good: zipped({"Takeout/My Activity/Gemini Apps/MyActivity.html": b"x"}), "choose JSON"),
    "memories.json": (lambda good: [{"conversations_memory": "Sam likes tea."}], "its own summary"),
    "manifest.json": (
        lambda good: {"data_files": [{"category": "conversations", "filename": "c-7.zip"}]},
        "Fetch c-7.zip",
    ),
    "inner.zip": (
        lambda good: zipped({"Conversations.zip": zipped({"conversations.json": b" " * (8 << 20)})}),
        "would unpack",
    ),
    "other.json": (lambda good: b'{"name": "package"}', "holds no"),
    "empty.json": (lambda good: b"[]", "holds no"),
    "users.json": (lambda good: [{"memory": "Likes tea", "user_id": user} for user in "ab"], "several users"),
    "bomb.zip": (lambda good: zipped({"conversations.json": b" " * (8 << 20)}), "would unpack"),
    "bzip2.zip": (lambda good: zipped({"conversations.json": good}, zipfile.ZIP_BZIP2), "compression"),
    "cut.zip": (lambda good: zipped({"conversations.json": good})[:-30], "damaged"),
    "photos.zip": (lambda good: zipped({"cat.jpg": b"x"}), "no conversations.json"),
    "photo.jpg": (lambda good: b"\xff\xd8\xff", "cannot be imported"),
    "latin.txt": (lambda good: "I like cafés.".encode("latin-1"), "UTF-8"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files_are_refused_and_change_nothing(memory, records, write, conversation, monkeypatch, name):
    monkeypatch.setattr(json_items, "MAX_ENTRY", 1 << 20)
    monkeypatch.setattr(json_items, "MAX_VALUES", 10_000)
    make, message = BAD[name]
    with pytest.raises(InputError, match=message):
        import_file(memory, write(name, make(json.dumps(conversation("a", "Hello")).encode())))
    assert records(memory) == []


def nested(keys, leaves):
    return st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12)


@given(st.lists(nested(st.text(), st.none() | st.booleans() | st.integers() | st.text())), st.booleans())
def test_streamed_entries_equal_parsed_ones(entries, wrapped):
    file = io.BytesIO(json.dumps({"count": [1], "results": entries} if wrapped else entries).encode())
    assert list(json_items.items(file, Report(), lambda *_: None, 0)) == entries


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_no_value_in_a_conversation_crashes_the_import(memory, write, conversation, data):
    claude = {"uuid": "c", "name": "", "chat_messages": [{"sender": "human", "text": "Hi", "content": [{"text": ""}]}]}
    entry = data.draw(st.sampled_from([conversation("a", "Hi"), claude, {"id": 1, "memory": "Hi", "created_at": 1}]))
    parents = [entry]
    for parent in parents:
        parents += [v for v in (parent.values() if isinstance(parent, dict) else parent) if isinstance(v, dict | list)]
    parent = data.draw(st.sampled_from(parents))
    key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
    parent[key] = data.draw(nested(st.just("text"), st.sampled_from([None, True, -1, 1.5, 10**30, "", "x"])))
    with suppress(InputError):
        assert import_file(memory, write("export.json", [entry])).describe()
