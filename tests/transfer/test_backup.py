import csv
import json
import stat
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import pyrage
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge_assistant import Memory
from edge_assistant.errors import InputError
from edge_assistant.storage.imports import Arrivals
from edge_assistant.storage.records import Marks, Period
from edge_assistant.transfer.export import export_file
from edge_assistant.transfer.importing import import_file
from edge_assistant.transfer.ledger import list_imports, undo_import

THEN = datetime(2021, 3, 4, 23, 30, tzinfo=timezone(timedelta(hours=-7)))
texts = st.text(st.characters(codec="utf-8") | st.sampled_from('"\\\n\r\0\x85\u2028'), min_size=1, max_size=12)
zones = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
moments = st.datetimes(datetime(1980, 1, 1), datetime(2100, 1, 1), timezones=zones)  # noqa: DTZ001
places = st.integers(0, 5)
messages = st.tuples(st.none() | texts, st.sampled_from(["user", "assistant"]), texts, moments, st.none() | texts)
facts = st.tuples(texts, moments, places, st.booleans())


def say(memory, chat, text, fact=None, role="user"):
    """A learned message, without depending on what the summarizer makes of it."""
    message = memory.store.chats.add_message(chat, role, text, THEN)
    memory.store.db.rows("UPDATE messages SET learned = 1 WHERE id = ?", message.id)
    if fact:
        fact = memory.store.facts.add(fact, THEN, [], message.id)
        memory.store.facts.mention(message.id, fact.id)
    memory.learner.catch_up()
    return fact


def current(memory):
    return sorted(fact.text for fact in memory.facts())


def said(memory):
    return [message.text for message in memory.store.chats.where("true ORDER BY id")]


def rows(memory, table):
    local = dict.fromkeys(["import_id", "chat_id"])
    return [dict(row) | local for row in memory.store.db.rows(f"SELECT * FROM {table}")]


def test_a_backup_carries_every_table_that_is_not_derived(memory):
    """A table or column that is added to the schema must be added to the backup, and then here."""
    names = [name for (name,) in memory.store.db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")]
    widths = {name: len(memory.store.db.rows(f"PRAGMA table_info({name})")) for name in names}
    kept = {
        name: width
        for name, width in widths.items()
        if not name.startswith(("fact_", "passage_", "unread_", "sqlite", "_"))
    }
    assert kept == {
        "meta": 2,
        "imports": 6,
        "chats": 6,
        "messages": 14,
        "facts": 19,
        "mentions": 2,
        "forgotten": 1,
        "quotes": 2,
        "standing": 2,
        "dropped": 2,
    }


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(st.lists(messages, max_size=5), st.lists(facts, max_size=5), st.lists(st.tuples(places, places), max_size=5))
def test_a_restore_reproduces_every_record(records, backup, messages, facts, links):
    with TemporaryDirectory() as folder, Memory.open(Path(folder, "a")) as a, Memory.open(Path(folder, "b")) as b:
        store = a.store
        ids = [store.chats.add_message(*fields, previous=previous).id for *fields, previous in messages]
        for text, at, source, _ in facts:
            dates = [Period(text, date(2020, 1, 1), at.date())] * (source % 3)
            store.facts.add(text, at, dates, ids[source] if source < len(ids) else None)
        for old, new in links:
            store.facts.mention(old, new)
            if 0 < min(old, new) <= max(old, new) <= len(facts) and new not in [f.id for f in a.history(old)]:
                store.facts.replace(old, new)
        for id_, (*_, pinned) in enumerate(facts, 1):
            a.store.facts.pin(id_, pinned)
            a.store.facts.mark(id_, Marks("state", "home", facts[0][0], *(bool(id_ & bit) for bit in (1, 2, 4, 3))))
        for reply, quoted in links:
            if 0 < reply <= len(ids):
                store.chats.add_quotes(reply, [quoted])
                store.chats.add_standing(reply, [quoted])
                Arrivals(store.db).add_dropped(reply, messages[0][2])
        store.db.rows("UPDATE messages SET learned = 1, judged = 1, overruled = id % 2")
        store.db.rows("UPDATE messages SET hidden = iif(id % 3, '[]', '[[0, 1]]')")
        store.db.rows("UPDATE chats SET title = label WHERE id % 2")
        import_file(b, backup(a), learn=False)
        assert records(b) == records(a)
        for table in ("messages", "facts", "mentions", "standing", "quotes", "dropped"):
            assert rows(b, table) == rows(a, table)


def test_imports_and_markers_survive_a_restore_that_can_still_be_undone(memory, other, backup, records, write):
    import_file(memory, write("list.txt", "I keep bees.\nI play the oboe.\n"))
    memory.forget(memory.facts()[0].id)
    say(memory, "mine", "I live in Leeds.", "I live in Leeds.")
    file = backup(memory)
    report = import_file(other, file)
    assert records(other) == records(memory)
    assert other.search_facts("Which instrument do I play?")[0].text == "I play the oboe."
    assert other.search_messages("Leeds")[0].said_at == THEN
    assert import_file(other, file.with_name("list.txt")).facts == 0
    undo_import(other, report.import_id)
    assert (other.facts(), other.chats(), list_imports(other)) == ([], [], [])
    import_file(other, file)
    assert records(other) == records(memory)


def test_a_merge_keeps_both_sides_and_adds_nothing_twice(memory, other, backup, records):
    say(memory, "pets", "I keep bees.", "I keep bees.")
    say(other, "pets", "I play the oboe.", "I play the oboe.")
    file = backup(memory)
    import_file(other, file)
    assert current(other) == ["I keep bees.", "I play the oboe."]
    assert len(other.chats()) == 2
    before = records(other)
    assert import_file(other, file).import_id is None
    assert records(other) == before


def test_a_merge_brings_a_newer_version_and_undoing_it_brings_the_old_back(memory, other, backup):
    old = memory.add("I live in Leeds.")
    import_file(other, backup(memory))
    memory.edit(old.id, "I live in York.")
    report = import_file(other, backup(memory))
    assert current(other) == ["I live in York."]
    undo_import(other, report.import_id)
    assert current(other) == ["I live in Leeds."]


def test_a_merge_never_closes_a_loop_of_replacements(memory, other, backup):
    a, b = (memory.store.facts.add(text, THEN, []) for text in ("A.", "B."))
    import_file(other, backup(memory))
    other.store.facts.replace(b.id, a.id)
    c = memory.store.facts.add("C.", THEN, [])
    memory.store.facts.replace(a.id, c.id)
    memory.store.facts.replace(c.id, b.id)
    import_file(other, backup(memory))
    assert current(other) == ["A."]


def test_no_backup_brings_back_what_was_forgotten(memory, other, backup, records):
    fact = say(memory, "health", "My doctor is Zorblatt.", "My doctor is Zorblatt.")
    say(memory, "health", "Noted: Zorblatt.", role="assistant")
    older = backup(memory)
    import_file(other, older)
    say(other, "later", "Remember that my doctor is Zorblatt.")
    say(other, "later", "I will.", role="assistant")
    say(other, "later", "I keep bees.", "I keep bees.")
    other.store.db.rows("UPDATE chats SET title = 'My doctor is Zorblatt'")
    memory.forget(fact.id)
    import_file(memory, older)
    import_file(memory, backup(other))
    assert "Zorblatt" not in "".join(records(memory))
    assert (said(memory)[-1], current(memory)) == ("I keep bees.", ["I keep bees."])


def test_a_fact_that_both_folders_imported_is_kept_once_and_stays_forgotten(memory, other, backup, write):
    for folder in (memory, other):
        import_file(folder, write("list.txt", "2020-01-02: I keep bees.\n"))
    file = backup(other)
    import_file(memory, file)
    (fact,) = memory.facts()
    memory.forget(fact.id)
    import_file(memory, file)
    assert memory.facts() == []


def test_a_stopped_restore_carries_on(memory, other, backup, records, monkeypatch):
    fact = say(memory, "a", "I live in Leeds.", "I live in Leeds.")
    memory.pin(memory.edit(fact.id, "I live in York.").id)
    monkeypatch.setattr("edge_assistant.transfer.intake._HOLD", -1)
    file = backup(memory)

    def stop(done, total):
        if other.facts():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_file(other, file, progress=stop)
    assert current(other) == ["I live in Leeds."]
    import_file(other, file)
    assert records(other) == records(memory)
    assert len(list_imports(other)) == 1


def test_any_cut_or_changed_byte_is_found_before_anything_changes(memory, other, backup, records, write):
    say(memory, "a", "I live in Leeds.", "I live in Leeds.")
    whole = backup(memory).read_bytes()
    body = whole.index(b"\n")
    cut = [whole[:end] for end in range(len(whole) - 1) if end % 7 == 0 or whole[end - 1] == 10]
    changed = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(body, len(whole), 7)]
    for content in [*cut, *changed, whole + whole, whole[body:], whole + b"[" * 100_000]:
        with pytest.raises(InputError):
            import_file(other, write("bad.jsonl", content))
    assert (records(other), list_imports(other)) == ([], [])
    import_file(other, write("windows.jsonl", b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n") + b"\r\n"))
    assert records(other) == records(memory)


def test_a_newer_backup_is_refused(memory, write):
    with pytest.raises(InputError, match="Upgrade"):
        import_file(memory, write("new.jsonl", {"format": "edge-assistant-backup", "version": 3}))


def test_a_backup_is_consistent_while_another_connection_writes(memory, home, records):
    done = Event()

    def chat():
        with Memory.open(home) as writer:
            while not done.wait(0.005):
                with writer.store.db.transaction():
                    message = writer.store.chats.add_message(None, "assistant", "Hello.", THEN)
                    writer.store.facts.add("A fact.", THEN, [], message.id)

    thread = Thread(target=chat)
    thread.start()
    try:
        sizes = set()
        while len(sizes) < 10 and thread.is_alive():
            kinds = [json.loads(line)["type"] for line in records(memory)]
            assert kinds.count("chat") == kinds.count("message") == kinds.count("fact")
            sizes.add(len(kinds))
        assert len(sizes) == 10
    finally:
        done.set()
        thread.join()


def test_a_file_is_owner_only_whole_and_replaced_only_when_asked(memory, tmp_path):
    memory.add("I keep bees.")
    (folder := tmp_path / "out").mkdir()
    (path := folder / "backup.jsonl").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        export_file(memory, path)
    with pytest.raises(ZeroDivisionError):
        export_file(memory, path, overwrite=True, progress=lambda *_: 1 / 0)
    assert [file.read_text() for file in folder.iterdir()] == ["mine"]
    export_file(memory, path, overwrite=True)
    assert "bees" in path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["home/memory.db", "missing/backup.jsonl", "backup.jsonl.age", "backup"])
def test_a_wrong_target_is_refused(memory, tmp_path, name):
    with pytest.raises(InputError):
        export_file(memory, tmp_path / name, overwrite=True)


def test_an_encrypted_backup_is_an_age_file(memory, other, records, tmp_path):
    memory.add("I keep bees.")
    path = export_file(memory, tmp_path / "backup.jsonl.age", passphrase="open sesame").path
    assert b"bees" not in path.read_bytes()
    assert pyrage.passphrase.decrypt(path.read_bytes(), "open sesame").decode().splitlines()[1:] == records(memory)
    for wrong in (None, "wrong"):
        with pytest.raises(InputError, match="passphrase"):
            import_file(other, path, passphrase=wrong)
    import_file(other, path, passphrase="open sesame")
    assert records(other) == records(memory)


AWKWARD = ['=HYPERLINK("x")', "+44 is my code.", "-1, I said; twice.", "@zoe is me.", "'=a", "I like *C#* <b> a\\_b:"]


def test_no_cell_is_a_formula(memory, tmp_path):
    for text in AWKWARD:
        memory.store.facts.add(text, THEN, [])
    with export_file(memory, tmp_path / "facts.csv").path.open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    assert len(rows) == len(AWKWARD) + 1
    assert not any(cell.startswith(tuple("=+-@\t\r")) for row in rows for cell in row)


@pytest.mark.parametrize("name", ["facts.csv", "facts.md"])
def test_readable_facts_can_be_imported(memory, other, tmp_path, name):
    for text in AWKWARD:
        memory.store.facts.add(text, THEN.astimezone(UTC), [])
    path = export_file(memory, tmp_path / name).path
    import_file(other, path)
    assert [(f.text, f.said_at.date()) for f in other.facts()] == [(f.text, f.said_at.date()) for f in memory.facts()]


@pytest.mark.parametrize(("name", "line"), [("facts.csv", 2), ("facts.md", 3)])
def test_an_earlier_list_does_not_bring_back_a_forgotten_fact(memory, other, backup, tmp_path, name, line):
    fact = memory.add("I keep bees.")
    path = export_file(memory, tmp_path / name).path
    memory.forget(memory.edit(fact.id, "I keep wasps.").id)
    import_file(other, backup(memory))
    for folder in (memory, other):
        assert f"forgotten earlier (line {line})" in import_file(folder, path).describe()
        assert folder.facts() == []


def test_a_forgotten_fact_that_was_told_again_is_restored(memory, other, backup):
    memory.forget(memory.add("I keep bees.").id)
    import_file(other, backup(memory))
    memory.add("I keep bees.")
    import_file(other, backup(memory))
    assert current(other) == ["I keep bees."]
