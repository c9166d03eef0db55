import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant import Memory
from edge_assistant.errors import StoreError
from edge_assistant.storage.database import Database
from edge_assistant.storage.schema import MIGRATIONS
from edge_assistant.storage.store import Store

SAID = "'2026-03-01T09:00:00+01:00', 1772352000"
# Rows as each format held them. A new format adds an entry, and changes none.
ROWS = {
    1: f"""
        INSERT INTO chats (id, uid, said_at, time, title) VALUES (1, 'c', {SAID}, 'Moving');
        INSERT INTO messages (id, uid, said_at, time, chat_id, role, text, learned)
            VALUES (1, 'm1', {SAID}, 1, 'user', 'I moved to York.', 1), (2, 'm2', {SAID}, 1, 'assistant', 'Nice.', 0);
        INSERT INTO facts (id, uid, said_at, time, text, message_id, replaced_by, pinned)
            VALUES (2, 'f2', {SAID}, 'I live in York.', 1, NULL, 1), (1, 'f1', {SAID}, 'I live in Leeds.', NULL, 2, 0);
        INSERT INTO mentions VALUES (1, 2);
    """
}


def build(home, version):
    home.mkdir()
    with closing(sqlite3.connect(home / "memory.db")) as db:
        db.executescript(";".join(statement for migration in MIGRATIONS[:version] for statement in migration))
        db.executescript(f"{ROWS[version]} PRAGMA user_version = {version}")


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_store_in_each_format_opens_whole(home, version):
    build(home, version)
    with Memory.open(home) as memory:
        [fact] = memory.search_facts("city", rerank=False)
        assert (fact.pinned, fact.said_at.isoformat()) == (True, "2026-03-01T09:00:00+01:00")
        assert [old.text for old in memory.history(fact.id)] == ["I live in Leeds.", "I live in York."]
        assert [(chat.title, chat.messages) for chat in memory.chats()] == [("Moving", 2)]
        assert memory.store.facts.mentioned_in(memory.search_messages("move", rerank=False)[0].id) == [fact]


def test_a_migration_keeps_a_copy_and_is_all_or_nothing(home, monkeypatch):
    build(home, 1)
    monkeypatch.setattr("edge_assistant.storage.database.MIGRATIONS", [*MIGRATIONS, ["DELETE FROM facts", "nonsense"]])
    with pytest.raises(StoreError):
        Database(home)
    for name in ("memory.db", "memory.format-1.db"):
        assert (home / name).stat().st_mode & 0o777 == 0o600
        with closing(sqlite3.connect(home / name)) as db:
            assert db.execute("SELECT count(*), user_version FROM facts, pragma_user_version").fetchone() == (2, 1)


def test_a_newer_format_is_refused_untouched(home):
    with closing(Database(home)) as db:
        db.rows(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = db.path.read_bytes()
    for read_only in (False, True):
        with pytest.raises(StoreError, match="newer release"):
            Database(home, read_only=read_only)
    assert db.path.read_bytes() == before


def test_read_only_creates_nothing(home):
    with closing(Store(home, read_only=True)) as store:
        assert store.facts.current() == []
    assert not home.exists()


def test_any_text_is_stored_whole_and_is_a_valid_query(home):
    with closing(Store(home)) as store:

        @given(st.text())
        def check(text):
            message = store.chats.add_message("chat", "user", text, datetime.now(UTC))
            assert store.chats.by_id([message.id]) == {message.id: message}
            assert store.passages.matching(text, 3) == {}

        check()
