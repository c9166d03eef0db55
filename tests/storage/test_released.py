"""The files in tests/released were written by commit 03f704b, and must never be written again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edge_assistant import Memory, StoreError, import_file
from edge_assistant.storage import schema

RELEASED = Path(__file__).parents[1] / "released"
CURRENT = [
    "I keep bees.",
    "My whippet is called Fennel.",
    "We moved to Ghent yesterday.",
    "I play Oboe instrument.",
    "I am allergic to penicillin.",
]


@pytest.fixture
def old_database(home):
    home.mkdir(mode=0o700)
    return Path(shutil.copyfile(RELEASED / "database-1.db", home / "memory.db"))


def assert_whole(memory):
    facts = {fact.text: fact for fact in memory.facts()}
    assert list(facts)[:5] == CURRENT
    assert [fact.text for fact in memory.pinned()] == ["I am allergic to penicillin."]
    moved = facts["We moved to Ghent yesterday."]
    assert (moved.said_at.isoformat(), str(moved.dates[0].first)) == ("2026-03-31T09:00:00+01:00", "2026-03-30")
    assert [fact.text for fact in memory.history(moved.id)] == ["I live in Tartu.", moved.text]
    messages = [message for chat in memory.chats() for message in memory.messages(chat.id)]
    assert len(messages) == 8
    assert [message.text for message in messages if message.secret] == ["My wifi password is Tulip-4471."]
    [reply] = [message for message in messages if message.role == "assistant"]
    assert [fact.text for fact in memory.store.facts.mentioned_in(reply.id)] == ["My whippet is called Fennel."]
    assert memory.search_facts("dog", 1)[0].text == "My whippet is called Fennel."
    assert "Tulip-4471" not in str([*memory.search_messages("wifi password"), *memory.chats()])


def test_database_1_opens_whole_and_its_unfinished_message_is_learned(old_database, home):
    with Memory.open(home) as memory:
        assert_whole(memory)
        assert "locker" in memory.facts()[-1].text


def test_backup_1_restores_whole(memory):
    import_file(memory, RELEASED / "backup-1.jsonl")
    assert_whole(memory)


def test_private_mode_reads_database_1_and_leaves_it_unchanged(old_database, home):
    with Memory.open(home, read_only=True) as memory:
        assert_whole(memory)
        with pytest.raises(StoreError, match="private"):
            memory.add("I keep goats.")
    assert list(home.iterdir()) == [old_database]
    assert old_database.read_bytes() == (RELEASED / "database-1.db").read_bytes()


def test_the_markers_of_forgotten_words_are_left_in_no_file(old_database, home):
    assert b"words:" in old_database.read_bytes()
    Memory.open(home, catch_up=False).close()
    assert not [path.name for path in home.iterdir() if b"words:" in path.read_bytes()]


def test_a_migration_keeps_a_copy_and_is_all_or_nothing(old_database, home, monkeypatch):
    monkeypatch.setattr(schema, "_FORMAT_2", [*schema._FORMAT_2, "DELETE FROM facts", "nonsense"])
    with pytest.raises(StoreError):
        Memory.open(home)
    for name in ("memory.db", "memory.format-1.db"):
        assert (home / name).stat().st_mode & 0o777 == 0o600
        with closing(sqlite3.connect(home / name)) as db:
            assert db.execute("SELECT count(*), user_version FROM facts, pragma_user_version").fetchone() == (6, 1)
